#include "engine/datasets/tables/table_source.hpp"

#include "engine/core/calendar.hpp"
#include "engine/core/current_job.hpp"
#include "engine/core/error.hpp"
#include "engine/core/expression_text.hpp"
#include "engine/core/name_list.hpp"
#include "engine/core/query_text.hpp"
#include "engine/core/url.hpp"
#include "engine/datasets/browse/browse.hpp"
#include "engine/datasets/open_array.hpp"
#include "engine/datasets/tables/frame.hpp"
#include "engine/datasets/tables/query.hpp"
#include "engine/datasets/tables/sparse_array.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/children.hpp"
#include "engine/hdf5/objects/slices.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace h5prism::datasets {
namespace {

/// A table source, once it is open.
struct Opened {
    /// Without its slices.
    Source source;
    std::shared_ptr<const Records> whole{};
    Selection selection{};
    /// What the values come from: the group, or the table before it is filtered and sorted.
    Source basis{};
    /// Set for a sparse matrix or a pandas table, and empty for filtered or sorted rows.
    std::optional<hdf5::GroupArray> group{};
    std::optional<hdf5::PandasColumn> column{};

    [[nodiscard]] std::shared_ptr<const Records> records() const { return picked(whole, {}, selection); }
};

/// A query opens its table once for each column that it names, and that table may be a query itself. So what
/// is opened is remembered until the outermost call ends, or the cost would multiply with each level.
class Opening {
public:
    Opening() : outer_(current) {
        constexpr std::size_t kMostDepth = 32;
        depth_ = outer_ != nullptr ? outer_->depth_ + 1 : 0;
        if (depth_ > kMostDepth)
            throw Error(Status::LimitExceeded, "[where] and [sort] are nested too deeply");
        current = this;
    }
    Opening(const Opening&) = delete;
    Opening& operator=(const Opening&) = delete;
    ~Opening() { current = outer_; }

    [[nodiscard]] Opening& outermost() { return outer_ != nullptr ? outer_->outermost() : *this; }

    std::map<std::string, PickedRows> rows;
    std::map<std::pair<std::string, bool>, std::optional<Opened>> sources;

private:
    static inline thread_local Opening* current = nullptr;

    Opening* outer_;
    std::size_t depth_ = 0;
};

/// An object whose name ends like a filter or an order, such as "x[sort a]", is taken as that object.
std::optional<QueriedSource> queryIn(const Source& source) {
    const auto isName = [&] {
        try {
            const std::string rest = hdf5::resolve(source).rest;
            return !splitAtQuery({source.file, '/' + rest});
        } catch (const Error&) {
            return false;
        }
    };
    const bool mayHaveOne =
        source.path.find("[where ") != std::string::npos || source.path.find("[sort ") != std::string::npos;
    return mayHaveOne && !isName() ? splitAtQuery(source) : std::nullopt;
}

std::optional<hdf5::GroupArray> groupIn(const Source& source, bool wholeToo = true) {
    return source.isExpression() || isNpyFile(withoutQuery(source.file))
               ? std::nullopt
               : hdf5::findGroupArray(source, wholeToo);
}

/// How much of `rest` names fields of this type.
std::size_t lengthOfFields(const TypeNode& type, std::string_view rest) {
    if (!rest.starts_with('/')) return 0;
    const TypeNode* const field = type.innermost().leadingField(rest.substr(1));
    if (field == nullptr) return std::min(rest.find('['), rest.size()); // Opening it tells what is wrong.
    return 1 + field->name.size() + lengthOfFields(*field, rest.substr(1 + field->name.size()));
}

Opened openQuery(const Source& source, const QueriedSource& split, bool asNumbers, Opening& known) {
    const std::string key = withQuery(split.table, split.query).text();
    if (!known.rows.contains(key))
        known.rows.emplace(key, pickRows(split.table, split.query, CurrentJob::get()));
    PickedRows rows = known.rows.at(key);
    const std::size_t length =
        split.rest.starts_with('/') ? lengthOfFields(*openRecords(split.table)->type, split.rest) : 0;
    const std::string fields = split.rest.substr(0, length);
    Opened opened{withQuery(split.table, split.query)};
    opened.source.path += fields;
    opened.basis = fields.empty() ? split.table : withField(split.table, fields);
    const std::shared_ptr<const Records> all =
        asNumbers ? recordsOf(stream::Array::open(opened.basis)) : openRecords(opened.basis);
    Extents extents = all->extents;
    extents.at(0) = rows.list->size();
    rows.name = opened.source.text();
    opened.whole = picked(all, rows, selectAll(extents));
    opened.selection = hdf5::parseSlices(source, split.rest.substr(length), extents);
    return opened;
}

Opened openGroup(hdf5::GroupArray group) {
    Opened opened{.source = group.source, .basis = group.source};
    std::string_view rest = group.rest;
    if (group.matrix) {
        opened.whole = recordsOf(sparseArray(*group.matrix, group.source.text()));
    } else if (!rest.starts_with('/')) {
        opened.whole = frameRecords(group, nullptr);
    } else if (const hdf5::PandasColumn* const column = hdf5::leadingColumn(*group.table, rest)) {
        opened.whole = frameRecords(group, column);
        opened.column = *column;
        opened.source.path = hdf5::joinPath(group.source.path, column->name);
        rest.remove_prefix(1 + column->name.size());
    } else {
        throw Error(Status::NoSuchName,
                    fmt::format("{} has no column or member '{}'; its columns are {}", group.source.text(),
                                rest.substr(1, rest.find('[') - 1),
                                shortList(group.table->columns, &hdf5::PandasColumn::name, kMostChoices)));
    }
    opened.selection = hdf5::parseSlices(opened.source, rest, opened.whole->extents);
    opened.group = std::move(group);
    return opened;
}

std::optional<Opened> open(const Source& source, bool asNumbers = false) {
    Opening opening;
    Opening& known = opening.outermost();
    const std::pair key(source.text(), asNumbers);
    if (const auto found = known.sources.find(key); found != known.sources.end()) return found->second;
    std::optional<Opened> opened;
    if (const std::optional<QueriedSource> split = queryIn(source))
        opened = openQuery(source, *split, asNumbers, known);
    else if (std::optional<hdf5::GroupArray> group = groupIn(source)) opened = openGroup(std::move(*group));
    return known.sources[key] = std::move(opened);
}

std::string calendarOf(const std::string& units) {
    return TimeUnits::parse(units, kPandasCalendar) ? kPandasCalendar : "";
}

/// An index of numbers or dates gives a pandas column its coordinates.
void explainColumn(const Opened& opened, Meaning& meaning) {
    const hdf5::PandasTable& table = *opened.group->table;
    if (opened.source.raw) return;
    meaning.units = unitsOf(table, *opened.column);
    meaning.calendar = calendarOf(meaning.units);
    const hdf5::PandasColumn& index = table.columns.front();
    if (table.indexLevels != 1 || meaning.axes.empty() || index.name == opened.column->name) return;
    const std::optional<DType> dtype = frameRecords(*opened.group, &index)->type->dtype;
    if (!dtype || isComplex(*dtype)) return;
    AxisInfo& axis = meaning.axes.front();
    axis.label = axis.name = index.name;
    axis.units = unitsOf(table, index);
    axis.calendar = calendarOf(axis.units);
    axis.scale = opened.basis;
    axis.scale->path =
        hdf5::joinPath(opened.basis.path, index.name) + formatSlice(opened.selection, {table.rows});
}

/// Describes a sparse matrix, a pandas table or one of its columns, starting from the group that stores it.
ObjectInfo describeGroup(const Opened& opened, const Job& job) {
    Source stored = opened.basis;
    stored.raw = true;
    ObjectInfo info = describe(stored, job);
    const hdf5::GroupArray& group = *opened.group;
    info.kind = opened.column ? ObjectKind::Field : ObjectKind::Dataset;
    info.type = *opened.whole->type;
    info.dtype = info.type->dtype;
    info.childCount = info.type->isStruct() ? info.type->children.size() : 0;
    info.isEncoded = true;
    info.notes = opened.whole->notes;
    info.meaning = {.axes = std::vector<AxisInfo>(selectedExtents(opened.selection).size()),
                    .matlabClass = info.meaning.matlabClass};
    if (opened.column) explainColumn(opened, info.meaning);
    info.facts = {{"Kind", opened.column  ? "column"
                           : group.matrix ? "matrix"
                                          : "table"},
                  {"Layout", group.matrix ? group.matrix->layout : group.table->layout}};
    if (group.matrix && group.matrix->values)
        info.facts.push_back({"Stored values", std::to_string(group.matrix->values->extents[0])});
    return info;
}

ObjectInfo describeQuery(const Opened& opened, const Job& job) {
    Source basis = opened.basis;
    // Without a slice, a raw source would be described as a group and not as a table.
    if (groupIn(basis)) basis = basis.sliced("[:]");
    ObjectInfo info = describe(basis, job);
    const Meaning meaning = info.meaning;
    info.meaning = {meaning.label, meaning.units, meaning.calendar,
                    std::vector<AxisInfo>(selectedExtents(opened.selection).size())};
    info.storage.reset();
    info.facts = {{"Kind", "rows of " + opened.basis.path},
                  {"Rows", fmt::format("{} of {}", opened.whole->extents[0], info.extents[0])}};
    return info;
}

} // namespace

bool isTableArray(const Source& source) {
    if (queryIn(source)) return true;
    const std::optional<hdf5::GroupArray> group = groupIn(source, !source.raw);
    return group && (group->matrix || !group->rest.empty());
}

bool holdMoreThanMatrices(const Source& a, const Source& b, const Job& job) {
    bool hasMore = false;
    for (const Source* const source : {&a, &b}) {
        const std::optional<hdf5::GroupArray> group = groupIn(*source);
        if (!group || !group->matrix || !group->rest.empty()) return false;
        hasMore |= hdf5::listChildren(group->group, job)->size() > (group->matrix->values ? 3U : 1U);
    }
    return hasMore;
}

std::optional<stream::Array> openTableArray(const Source& source) {
    const std::optional<Opened> opened = open(source, true);
    return opened ? std::optional(arrayOf(opened->whole).sliced(opened->selection)) : std::nullopt;
}

std::shared_ptr<const Records> openTableRecords(const Source& source) {
    const std::optional<Opened> opened = open(source);
    return opened ? opened->records() : nullptr;
}

std::optional<ObjectInfo> describeTable(const Source& source, const Job& job) {
    const CurrentJob current(job);
    const std::optional<Opened> opened = source.raw && !isTableArray(source) ? std::nullopt : open(source);
    if (!opened) return std::nullopt;
    ObjectInfo info = opened->group ? describeGroup(*opened, job) : describeQuery(*opened, job);
    info.source = opened->source;
    info.fullExtents = opened->whole->extents;
    info.selection = opened->selection;
    info.extents = selectedExtents(opened->selection);
    return info;
}

std::shared_ptr<const Records> openRecords(const Source& source) {
    if (std::shared_ptr<const Records> records = openTableRecords(source)) return records;
    return isInHdf5(source) ? storedRecords(source) : recordsOf(stream::Array::open(source));
}

Source withField(const Source& source, const std::string& field) {
    const auto joined = [&](Source whole, const Selection& selection, const Extents& extents) {
        whole.path = hdf5::joinPath(whole.path, field.substr(1)) + formatSlice(selection, extents);
        return whole;
    };
    if (const std::optional<Opened> opened = open(source))
        return joined(opened->source, opened->selection, opened->whole->extents);
    const hdf5::Located located = hdf5::locate(source);
    return joined(located.source, located.selection, located.extents);
}

std::vector<Entry> listColumns(const Source& source, const hdf5::Object& group) {
    std::shared_ptr<const Records> records;
    hdf5::readOrSkip({}, [&] {
        const hdf5::GroupArray place{
            .source = source, .group = group, .table = hdf5::readPandasTable(source, group)};
        if (place.table) records = frameRecords(place, nullptr);
    });
    if (!records) return {};
    std::vector<Entry> entries;
    for (const TypeNode& column : records->type->children) {
        if (column.name.find('/') == std::string::npos && column.name != "." &&
            hdf5::findLink(group, column.name))
            continue;
        entries.push_back({.name = column.name,
                           .kind = ObjectKind::Field,
                           .detailed = true,
                           .shape = records->extents,
                           .type = typeName(column),
                           .isText = column.isText()});
    }
    return entries;
}

} // namespace h5prism::datasets
