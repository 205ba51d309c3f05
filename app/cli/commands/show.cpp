#include "app/cli/advice.hpp"
#include "app/cli/commands.hpp"
#include "engine/core/calendar.hpp"
#include "engine/core/error.hpp"
#include "engine/protocol/browse.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr std::uint64_t kShownRows = 10;
constexpr std::uint64_t kShownColumns = 8;
constexpr std::uint64_t kShownFields = 256;
/// A struct with more columns than this is printed with one line for each column.
constexpr std::size_t kFieldsAcross = 8;

bool hasValues(const ObjectInfo& info) {
    return info.kind == ObjectKind::Dataset || info.kind == ObjectKind::Field;
}

/// Chooses the values to preview. Rows follow the last axis but one and columns the last; for structs, rows
/// follow the last axis.
TableWindow firstValues(const ObjectInfo& info) {
    const std::size_t rank = info.extents.size();
    const bool isStruct = info.type->innermost().isStruct();
    TableWindow window{
        .rows = kShownRows, .columns = isStruct ? kShownFields : kShownColumns, .textBytes = 200};
    if (rank > 0) window.rowAxis = rank - 1;
    if (rank > 1 && !isStruct) window.columnAxis = (*window.rowAxis)--;
    if (std::ranges::count(info.extents, 1U) == std::ssize(info.extents)) window.textBytes = 1 << 20;
    return window;
}

Json realJson(std::string_view text) {
    if (text.starts_with('+')) text.remove_prefix(1);
    return text.ends_with("nan") || text.ends_with("inf") ? Json(text) : Json::literal(std::string(text));
}

Json toJson(const Cell& cell) {
    const std::string_view text = cell.text;
    if (cell.kind == CellKind::Text) return text;
    if (cell.kind == CellKind::Number) return realJson(text);
    if (cell.kind != CellKind::Complex) return {};
    std::size_t sign = text.find_last_of("+-");
    if (text[sign - 1] == 'e') sign = text.find_last_of("+-", sign - 1);
    return std::vector{realJson(text.substr(0, sign)), realJson(text.substr(sign, text.size() - sign - 1))};
}

template <class T, class Convert>
Json toArray(const std::vector<T>& items, const Convert& convert) {
    Json array = Json::array();
    for (const T& item : items) array.push(convert(item));
    return array;
}

Json typeJson(const TypeNode& type) {
    Json object =
        Json::object({{"dtype", typeName(type)}, {"size", type.size}, {"details", typeDetails(type)}});
    if (!type.name.empty()) object.set("name", type.name).set("offset", type.offset);
    const TypeNode& item =
        type.kind == TypeClass::Sequence ? type.children.front().innermost() : type.innermost();
    if (item.kind == TypeClass::Compound) object.set("fields", toArray(item.children, typeJson));
    return object;
}

Json attributeJson(const AttributeInfo& attribute) {
    Json object =
        Json::object({{"name", attribute.name}, {"dtype", attribute.type}, {"shape", attribute.shape}});
    if (!attribute.problem.empty()) return object.set("problem", attribute.problem);
    if (!attribute.shape) return object.set("value", {});
    const std::uint64_t count = elementCount(*attribute.shape);
    const std::vector<Cell> cells = count == 1 ? std::vector{attribute.value} : attribute.elements;
    object.set("value", attribute.shape->empty()
                            ? toJson(attribute.value)
                            : toArray(cells, [](const Cell& cell) { return toJson(cell); }));
    if (cells.size() < count || std::ranges::any_of(cells, &Cell::cut)) object.set("cut", true);
    return object;
}

Json storageJson(const StorageInfo& storage) {
    const auto filterJson = [](const FilterInfo& filter) {
        return Json::object({{"id", filter.id},
                             {"name", filter.name},
                             {"parameters", filter.parameters},
                             {"available", filter.available}});
    };
    const auto sourceJson = [](const DataSource& source) {
        return Json::object({{"file", source.file},
                             {"path", source.path},
                             {"missing", !source.problem.empty()},
                             {"outside", source.outside}});
    };
    return Json::object({{"layout", storage.layout},
                         {"chunks", storage.chunk.empty() ? Json() : Json(storage.chunk)},
                         {"max_shape", storage.maxExtents},
                         {"filters", toArray(storage.filters, filterJson)},
                         {"bytes", Json::literal(fmt::format("{:.0f}", storage.logicalBytes))},
                         {"stored_bytes", Json::literal(fmt::format("{:.0f}", storage.storedBytes))},
                         {"ratio", storage.ratio},
                         {"sources", toArray(storage.sources, sourceJson)}});
}

Json pathJson(const std::optional<Source>& source) { return source ? Json(source->path) : Json(); }

Json axisJson(const AxisInfo& axis) {
    Json object =
        Json::object({{"label", axis.label}, {"units", axis.units}, {"scale", pathJson(axis.scale)}});
    if (axis.bins) object.set(axis.bins->areEdges ? "edges" : "bounds", axis.bins->path);
    if (axis.errors) object.set("errors", axis.errors->path);
    if (!axis.calendar.empty()) object.set("calendar", axis.calendar);
    if (!axis.firstDate.empty()) object.set("first_date", axis.firstDate);
    if (!axis.lastDate.empty()) object.set("last_date", axis.lastDate);
    if (axis.positiveDown) object.set("positive", "down");
    return object;
}

Json auxiliaryJson(const AuxiliarySignal& signal) {
    return Json::object({{"path", signal.source.path},
                         {"label", signal.label},
                         {"units", signal.units},
                         {"errors", pathJson(signal.errors)}});
}

/// Empty unless the cell is a number that counts from a date.
std::string dateText(const ObjectInfo& info, const Cell& cell) {
    if (info.meaning.calendar.empty() || cell.kind != CellKind::Number) return {};
    const char* const text = cell.text.c_str();
    const long double value = info.dtype == DType::Float32   ? std::strtof(text, nullptr)
                              : info.dtype == DType::Float64 ? std::strtod(text, nullptr)
                                                             : std::strtold(text, nullptr);
    const std::optional<TimeUnits> units = TimeUnits::parse(info.meaning.units, info.meaning.calendar);
    return units ? units->format(value) : "";
}

template <class Convert>
Json rowsJson(const TablePage& page, const Convert& convert) {
    Json rows = Json::array();
    for (auto cell = page.cells.begin(); cell != page.cells.end();) {
        Json row = Json::array();
        for (std::size_t column = 0; column < page.columnNames.size(); ++column) row.push(convert(*cell++));
        rows.push(row);
    }
    return rows;
}

std::vector<std::string> problemsOf(const TablePage& page) {
    std::vector<std::string> texts;
    texts.reserve(page.problems.size());
    for (const TableProblem& problem : page.problems)
        texts.push_back(withAdvice(problem.message, problem.remedy));
    return texts;
}

Json previewJson(const ObjectInfo& info, const TablePage& page) {
    Json preview = Json::object({{"columns", page.columnNames},
                                 {"rows", rowsJson(page, [](const Cell& cell) { return toJson(cell); })},
                                 {"problems", problemsOf(page)}});
    if (!page.rowIndices.empty()) preview.set("indices", page.rowIndices);
    if (info.meaning.calendar.empty()) return preview;
    return preview.set("dates", rowsJson(page, [&](const Cell& cell) {
                           const std::string date = dateText(info, cell);
                           return date.empty() ? Json() : Json(date);
                       }));
}

Json toJson(const ObjectInfo& info, const TablePage& page) {
    Json object = Json::object({{"path", info.source.path},
                                {"kind", objectKindName(info.kind)},
                                {"location", info.location.text()}});
    const Meaning& meaning = info.meaning;
    if (info.kind == ObjectKind::Group) object.set("members", info.childCount);
    if (info.type) object.set("dtype", typeName(info.type->innermost())).set("type", typeJson(*info.type));
    if (hasValues(info)) {
        object.set("shape", info.isNull ? Json() : Json(info.extents));
        if (info.storage) object.set("storage", storageJson(*info.storage));
        object.set("units", meaning.units).set("axes", toArray(meaning.axes, axisJson));
        object.set("preview", previewJson(info, page));
    }
    if (!meaning.calendar.empty()) object.set("calendar", meaning.calendar);
    if (meaning.errors) object.set("errors", meaning.errors->path);
    if (!meaning.auxiliary.empty())
        object.set("auxiliary_signals", toArray(meaning.auxiliary, auxiliaryJson));
    if (!meaning.matlabClass.empty()) object.set("matlab_class", meaning.matlabClass);
    if (meaning.text) object.set("text", meaning.text->text);
    if (meaning.defaultPlot)
        object.set("default_plot", meaning.defaultPlot->isExpression() ? meaning.defaultPlot->text()
                                                                       : meaning.defaultPlot->path);
    return object.set("attributes", toArray(info.attributes, attributeJson)).set("notes", info.notes);
}

void addFieldRows(const TypeNode& type, const std::string& indent, Rows& rows) {
    for (const TypeNode& child : type.children) {
        if (type.kind != TypeClass::Compound) {
            addFieldRows(child, indent, rows);
            continue;
        }
        rows.push_back({indent + child.name, typeName(child), fmt::format("offset {}", child.offset),
                        typeDetails(child)});
        addFieldRows(child, indent + "  ", rows);
    }
}

/// Keeps the line breaks of a text that has several lines.
std::string indentedLines(std::string_view text) {
    std::string lines;
    do {
        const std::string_view line = text.substr(0, text.find('\n'));
        lines += "  " + printable(line) + "\n";
        text.remove_prefix(std::min(line.size() + 1, text.size()));
    } while (!text.empty());
    return lines;
}

std::string cellText(const ObjectInfo& info, const Cell& cell) {
    if (const std::string date = dateText(info, cell); !date.empty()) return cell.text + " (" + date + ")";
    if (cell.kind == CellKind::Missing) return "--";
    if (cell.kind == CellKind::Hole) return "??";
    return cell.text.empty() ? "\"\"" : cell.text;
}

std::string valuesText(const ObjectInfo& info, const TableWindow& window, const TablePage& page) {
    if (info.meaning.text) return "Text\n" + indentedLines(info.meaning.text->text);
    if (page.cells.empty()) return {};
    const bool isStruct = info.type->innermost().isStruct();
    if (info.extents.empty() && !isStruct)
        return "Value\n" + indentedLines(cellText(info, page.cells.front()));

    const std::size_t width = page.columnNames.size();
    Rows rows{{""}};
    rows[0].insert(rows[0].end(), page.columnNames.begin(), page.columnNames.end());
    const bool sideways = isStruct && (width > kFieldsAcross || page.totalRows == 1);
    const std::uint64_t shownRows = sideways ? std::min<std::uint64_t>(page.rows, 4) : page.rows;
    for (std::uint64_t row = 0; row < shownRows; ++row) {
        rows.push_back(
            {window.rowAxis ? std::to_string(page.rowIndices.empty() ? row : page.rowIndices[row]) : ""});
        for (std::size_t column = 0; column < width; ++column)
            rows.back().push_back(cellText(info, page.cells[row * width + column]));
    }
    for (std::size_t row = 0; row < rows.size() && width < page.totalColumns; ++row)
        rows[row].emplace_back("...");
    if (shownRows < page.totalRows) rows.push_back({"..."});
    if (sideways) {
        Rows turned(rows[0].size(), std::vector<std::string>(rows.size()));
        for (std::size_t row = 0; row < rows.size(); ++row) {
            for (std::size_t column = 0; column < rows[row].size(); ++column)
                turned[column][row] = rows[row][column];
        }
        rows = std::move(turned);
    }
    if (window.rowAxis ? !window.columnAxis && !isStruct : sideways)
        rows.erase(rows.begin()); // A single column of values needs no heading.
    std::string place;
    for (std::size_t axis = 0; axis < window.rowAxis.value_or(0); ++axis) place += "0, ";
    const std::string heading = place.empty() ? "Values" : "Values at [" + place + "...]";
    const std::string table = formatTable(rows, "  ");
    const bool isPlane = window.columnAxis && info.dtype == DType::Float64 && info.meaning.calendar.empty();
    if (!isPlane || table.size() <= kLineWidth * rows.size()) return heading + "\n" + table;
    for (std::size_t index = 0; index < page.cells.size(); ++index) {
        if (const Cell& cell = page.cells[index]; cell.kind == CellKind::Number)
            rows.at(1 + index / width).at(1 + index % width) =
                fmt::format("{:.{}g}", std::strtold(cell.text.c_str(), nullptr), kBriefDigits);
    }
    return fmt::format("{}, shown to {} digits\n{}", heading, kBriefDigits, formatTable(rows, "  "));
}

std::string toText(const ObjectInfo& info, const TableWindow& window, const TablePage& page) {
    Rows facts, fields, attributes;
    for (const Fact& fact : info.facts) {
        // With its file, an expression can be pasted into a command.
        const bool isFormula = fact.kind == FactKind::DefaultPlot && info.meaning.defaultPlot->isExpression();
        facts.push_back({fact.label, isFormula ? info.meaning.defaultPlot->text() : fact.value});
    }
    if (info.type) addFieldRows(*info.type, "", fields);
    for (const AttributeInfo& attribute : info.attributes) {
        const bool isScalar = attribute.shape && attribute.shape->empty();
        attributes.push_back(
            {attribute.name,
             attribute.type +
                 (isScalar || !attribute.problem.empty() ? "" : ", " + formatShape(attribute.shape)),
             attribute.problem.empty() ? attribute.value.text : attribute.problem});
    }
    std::string text = printable(info.source.text()) + "\n" + formatTable(facts, "  ");
    if (!fields.empty()) text += "Fields\n" + formatTable(fields, "  ");
    if (!attributes.empty()) text += "Attributes\n" + formatTable(attributes, "  ");
    if (hasValues(info)) text += valuesText(info, window, page);
    for (const std::string& problem : problemsOf(page)) text += "?? " + printable(problem) + "\n";
    return text;
}

Exit show(Session& session, const protocol::DescribeRequest& request) {
    const ObjectInfo info = session.run(request);
    TableWindow window;
    TablePage page;
    std::optional<Error> failure;
    const auto damaged = std::ranges::find_if(
        info.attributes, [](const AttributeInfo& attribute) { return !attribute.problem.empty(); });
    if (damaged != info.attributes.end()) failure.emplace(Status::Damaged, damaged->problem);
    try {
        if (hasValues(info) && !info.meaning.isMatlabObject)
            page = session.run(protocol::TableRequest{request.source, window = firstValues(info)});
    } catch (const Error& error) {
        failure = error;
    }
    // Text output prints what could be read before it reports a failure. JSON holds only one or the other.
    if (!session.json()) Session::printText(toText(info, window, page));
    if (failure) throw Error(*failure);
    if (session.json()) Session::printJson(toJson(info, page));
    return Exit::Done;
}

const Command kShow(show);

} // namespace
} // namespace h5prism::cli
