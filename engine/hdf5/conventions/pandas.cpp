#include "engine/hdf5/conventions/pandas.hpp"

#include "engine/core/calendar.hpp"
#include "engine/core/error.hpp"
#include "engine/hdf5/conventions/group_arrays.hpp"
#include "engine/hdf5/conventions/pickle.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/storage/sources.hpp"
#include "engine/hdf5/values/stored_number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <strings.h>

namespace h5prism::hdf5 {
namespace {

using Names = std::vector<std::string>;

constexpr std::uint64_t kMostColumns = 100'000;
constexpr std::size_t kLongestName = 1000;
constexpr std::uint64_t kMostLevels = 64;

void require(bool holds, const std::string& place, const char* problem) {
    if (!holds)
        throw Error(Status::Damaged, fmt::format("{} is not as pandas writes it: {}", place, problem));
}

/// The parts of a label with several levels are joined as the names of nested fields are.
void addLevel(std::string& name, std::string_view level) {
    if (level.empty() || name.size() > kLongestName) return;
    name.append(name.empty() ? "" : "/").append(level.substr(0, kLongestName));
}

/// Empty for None, and for what is neither text, a number, a date nor a tuple of these.
std::string labelOf(const Pickle& pickle, Pickle::Id label) {
    const std::span<const Pickle::Id> all =
        pickle.kind(label) == Pickle::Kind::List ? pickle.items(label) : std::span(&label, 1);
    std::string name;
    for (const Pickle::Id level : all.first(std::min<std::size_t>(all.size(), kMostLevels))) {
        if (pickle.kind(level) == Pickle::Kind::Text) addLevel(name, pickle.text(level));
        else addLevel(name, pickle.printed(level).value_or(""));
    }
    return name;
}

Names labelsOf(const Pickle& pickle, Pickle::Id list) {
    Names names;
    const std::span<const Pickle::Id> labels = pickle.items(list);
    for (const Pickle::Id label : labels.first(std::min<std::size_t>(labels.size(), kMostColumns)))
        names.push_back(labelOf(pickle, label));
    return names;
}

/// PyTables pickles an attribute that is neither a number nor a text. Null if it is absent or no pickle.
std::unique_ptr<Pickle> pickledAttribute(const Object& object, const std::string& name) try {
    std::string text = textOf(object, name);
    // PyTables writes pickles of several lines, except that of None. Requiring a line break keeps a name such
    // as "Max." from being read as a pickle.
    const bool isPickle = text == "N." || (text.ends_with('.') && text.find('\n') != std::string::npos);
    return isPickle ? std::make_unique<Pickle>(std::move(text)) : nullptr;
} catch (const Error&) {
    return nullptr;
}

Names listAttribute(const Object& object, const std::string& name) {
    const std::unique_ptr<Pickle> list = pickledAttribute(object, name);
    return list ? labelsOf(*list, list->root()) : Names();
}

std::string labelAttribute(const Object& object, const std::string& name) {
    if (const std::unique_ptr<Pickle> label = pickledAttribute(object, name))
        return labelOf(*label, label->root());
    const std::vector<long double> numbers = numbersOf(object, name);
    return numbers.empty() ? textOf(object, name) : fmt::format("{}", static_cast<double>(numbers[0]));
}

std::uint64_t countAttribute(const Object& object, const std::string& name, std::uint64_t most) {
    const std::vector<long double> numbers = numbersOf(object, name);
    require(numbers.size() == 1 && numbers[0] >= 0 && numbers[0] <= most, object.name() + '@' + name,
            "it is not a count");
    return static_cast<std::uint64_t>(numbers[0]);
}

/// The type of periods with this pickled frequency. Days and shorter periods are numbered just as dates are.
std::string periodType(const Pickle& pickle, Pickle::Id frequency) {
    const std::span<const Pickle::Id> call = pickle.items(frequency);
    for (const auto& [name, dtype] : {std::pair("YearEnd", "period[Y]"),
                                      {"QuarterEnd", "period[Q]"},
                                      {"MonthEnd", "period[M]"},
                                      {"Day", "datetime64[D]"},
                                      {"Hour", "datetime64[h]"},
                                      {"Minute", "datetime64[m]"},
                                      {"Second", "datetime64[s]"}}) {
        if (!call.empty() && pickle.text(call.front()) == name) return dtype;
    }
    return "period";
}

/// An empty array is stored as one placeholder, with its shape in an attribute.
bool standsForEmpty(const Located& array) { return hasAttribute(array.dataset, "shape"); }

/// Sorts columns by the place of their name in `order`. Those that share a name take its places in turn, and
/// those that `order` lacks come last.
void putInOrder(std::span<PandasColumn> columns, const Names& order) {
    std::multimap<std::string_view, std::size_t> places;
    for (const std::string& name : order) places.emplace(name, places.size());
    std::multimap<std::size_t, PandasColumn> placed;
    for (PandasColumn& column : columns) {
        const auto found = places.lower_bound(column.name);
        const bool isListed = found != places.end() && found->first == column.name;
        placed.emplace(isListed ? places.extract(found).mapped() : order.size(), std::move(column));
    }
    std::ranges::transform(placed, columns.begin(), [](auto& each) { return std::move(each.second); });
}

/// Makes the names unique. The first column with a name keeps it, even if the index has that name too. The
/// others get names that no real column has.
void nameApart(std::vector<PandasColumn>& columns, std::size_t indexLevels) {
    std::set<std::string> taken{""};
    std::vector<std::size_t> unnamed;
    for (std::size_t turn = 0; turn < columns.size(); ++turn) {
        const std::size_t at = (turn + indexLevels) % columns.size();
        if (!taken.insert(columns[at].name).second) unnamed.push_back(at);
    }
    std::map<std::string, std::size_t> uses;
    for (const std::size_t at : unnamed) {
        std::string& name = columns[at].name;
        const std::string stem = name.empty() ? fmt::format("column_{}", at) : name;
        for (name = stem; !taken.insert(name).second;) name = fmt::format("{}_{}", stem, ++uses[stem]);
    }
}

/// Gathers a table's blocks and columns, and checks that they fit together.
class Builder {
public:
    Builder(const Source& source, const Object& group, std::string layout)
        : source_(source), group_(group), table_{std::move(layout)} {}

    PandasTable fixedFormat(bool isFrame) && {
        const std::vector<PandasBlock> levels = indexLevels(isFrame ? "axis1" : "index");
        table_.rows = levels.front().rows();
        table_.indexLevels = levels.size();
        for (const PandasBlock& level : levels) {
            const std::string name =
                labelAttribute((level.labels ? *level.labels : level).values.dataset, "name");
            const std::string usual =
                levels.size() == 1 ? "index" : fmt::format("level_{}", table_.columns.size());
            add(level, {name.empty() ? usual : name});
        }
        if (!isFrame) {
            const std::string name = labelAttribute(group_, "name");
            add(fixedBlock("values"), {name.empty() ? "values" : name});
            return finish({});
        }
        for (std::uint64_t at = 0, count = countAttribute(group_, "nblocks", kMostColumns); at < count; ++at)
            add(fixedBlock(fmt::format("block{}_values", at)), indexLabels(fmt::format("block{}_items", at)));
        return finish(indexLabels("axis0"));
    }

    PandasTable tableFormat() && {
        const Located rows = member("table");
        require(rows.extents.size() == 1 && rows.type->isStruct(), rows.name(), "it is not a table");
        table_.rows = rows.extents[0];
        // The levels of a MultiIndex are stored as columns, and the index then only counts the rows.
        Names order = listAttribute(group_, "levels");
        table_.indexLevels = order.empty() ? 1 : 0;
        info_ = pickledAttribute(group_, "info");
        for (const TypeNode& field : rows.type->children) {
            if (field.name != "index") {
                add(tableBlock(rows, field.name), listAttribute(rows.dataset, field.name + "_kind"));
            } else if (order.empty()) {
                const std::optional<Pickle::Id> name = infoOn("index", "index_name");
                const std::string label = name ? labelOf(*info_, *name) : "";
                add(tableBlock(rows, field.name), {label.empty() ? "index" : label});
            }
        }
        const std::size_t levels = std::max<std::size_t>(order.size(), 1);
        if (const auto axes = pickledAttribute(group_, "non_index_axes")) {
            // It lists pairs of an axis and its labels.
            const std::span<const Pickle::Id> pairs = axes->items(axes->root());
            if (pairs.size() == 1 && axes->items(pairs[0]).size() == 2)
                std::ranges::move(labelsOf(*axes, axes->items(pairs[0])[1]), std::back_inserter(order));
        }
        PandasTable table = finish(order);
        table.indexLevels = levels;
        return table;
    }

private:
    [[nodiscard]] Located member(const std::string& name) const { return locateMember(source_, name); }

    [[nodiscard]] PandasBlock fixedBlock(const std::string& name) const {
        PandasBlock block{member(name)};
        const Object& dataset = block.values.dataset;
        const TypeNode& type = *block.values.type;
        const std::size_t rank = block.values.extents.size();
        require(rank == 1 || rank == 2, block.values.name(), "it has neither one axis nor two");
        block.isPickled = type.kind == TypeClass::Sequence && type.children.front().size == 1;
        const bool isTransposed = numbersOf(dataset, "transposed") == std::vector{1.0L};
        block.rowAxis = (rank == 2 || block.isPickled) && !isTransposed ? 1 : 0;
        block.dtype = textOf(dataset, hasAttribute(dataset, "kind") ? "kind" : "value_type");
        if (const auto frequency = block.dtype == "integer" ? pickledAttribute(dataset, "freq") : nullptr;
            frequency && textOf(dataset, "index_class") == "period")
            block.dtype = periodType(*frequency, frequency->root());
        if (hasAttribute(dataset, "tz")) block.zone = labelAttribute(dataset, "tz");
        return block;
    }

    /// A MultiIndex has codes and labels for each of its levels.
    [[nodiscard]] std::vector<PandasBlock> indexLevels(const std::string& key) const {
        std::vector<PandasBlock> levels;
        if (textOf(group_, key + "_variety") != "multi") {
            levels.push_back(indexBlock(key));
            return levels;
        }
        const std::uint64_t count = countAttribute(group_, key + "_nlevels", kMostLevels);
        require(count > 0, group_.name(), "an index has no levels");
        for (std::uint64_t at = 0; at < count; ++at) {
            levels.push_back(fixedBlock(fmt::format("{}_label{}", key, at)));
            levels.back().labels =
                std::make_shared<PandasBlock>(indexBlock(fmt::format("{}_level{}", key, at)));
        }
        return levels;
    }

    [[nodiscard]] PandasBlock indexBlock(const std::string& name) const {
        PandasBlock block = fixedBlock(name);
        require(block.values.extents.size() == 1, block.values.name(), "an index has two axes");
        block.rowAxis = 0;
        return block;
    }

    /// The labels in an index of columns.
    [[nodiscard]] static Names labelsIn(const PandasBlock& block) {
        Names names;
        if (block.isPickled) {
            const std::shared_ptr<const PickledTexts> labels = readPickledTexts(block.values);
            require(labels->texts.size() <= kMostColumns, block.values.name(), "it names too many columns");
            for (const std::string_view text : labels->texts) addLevel(names.emplace_back(), text);
            return names;
        }
        if (block.rows() == 0) return names;
        require(block.rows() <= kMostColumns, block.values.name(), "it names too many columns");
        requireSources(block.values, block.values.selection);
        const Values labels = readValues(block.values, block.values.selection);
        const TypeNode& type = *labels.type;
        require(type.isText() || type.dtype, block.values.name(), "its labels are neither text nor numbers");
        const std::optional<TimeUnits> time =
            TimeUnits::parse(pandasUnits(block.dtype), "proleptic_gregorian");
        const Names coded = block.labels ? labelsIn(*block.labels) : Names();
        for (std::uint64_t at = 0; at < labels.size(); ++at) {
            std::string& name = names.emplace_back();
            const long double number = type.isText() ? -1 : realAt(type, labels.at(at));
            if (block.labels) name = number >= 0 && number < coded.size() ? coded[std::lround(number)] : "";
            else if (type.isText()) addLevel(name, stringAt(type, labels.at(at)));
            else name = time ? time->format(number) : formatStored(type, labels.at(at));
        }
        return names;
    }

    [[nodiscard]] Names indexLabels(const std::string& key) const {
        Names names;
        for (const PandasBlock& level : indexLevels(key)) {
            const Names parts = labelsIn(level);
            names.resize(parts.size());
            for (std::size_t at = 0; at < parts.size(); ++at) addLevel(names[at], parts[at]);
        }
        return names;
    }

    /// Looks up one fact about a field in a table's "info" attribute, which may be null.
    [[nodiscard]] static std::optional<Pickle::Id> factIn(const Pickle* info, const std::string& field,
                                                          std::string_view key) {
        const std::optional<Pickle::Id> facts = info ? info->find(info->root(), field) : std::nullopt;
        const std::optional<Pickle::Id> fact = facts ? info->find(*facts, key) : std::nullopt;
        return fact && !info->isMissing(*fact) ? fact : std::nullopt;
    }

    [[nodiscard]] std::optional<Pickle::Id> infoOn(const std::string& field, std::string_view key) const {
        return factIn(info_.get(), field, key);
    }

    [[nodiscard]] PandasBlock tableBlock(const Located& rows, const std::string& field) const {
        PandasBlock block{member("table/" + field)};
        block.dtype = textOf(rows.dataset, field + (field == "index" ? "_kind" : "_dtype"));
        if (const auto frequency = infoOn(field, "freq"); frequency && block.dtype == "integer")
            block.dtype = periodType(*info_, *frequency);
        if (const auto zone = infoOn(field, "tz")) block.zone = labelOf(*info_, *zone);
        if (field != "index")
            block.missingText = hasAttribute(group_, "nan_rep") ? textOf(group_, "nan_rep") : "nan";
        if (textOf(rows.dataset, field + "_meta") != "category") return block;
        // The categories are a Series of their own, unless every value is missing.
        block.isCategory = true;
        const std::optional<Link> any = findLink(group_, "meta");
        if (!any || !findLink(openPath(group_, "meta"), field)) return block;
        PandasBlock labels{member("meta/" + field + "/meta/table/values")};
        labels.dtype = textOf(labels.values.dataset, "values_dtype");
        const auto info = pickledAttribute(openPath(group_, "meta/" + field + "/meta"), "info");
        if (const auto zone = factIn(info.get(), "values", "tz")) labels.zone = labelOf(*info, *zone);
        block.labels = std::make_shared<PandasBlock>(std::move(labels));
        return block;
    }

    void add(PandasBlock block, Names names) {
        const Extents& extents = block.values.extents;
        const std::string place = block.values.name();
        const bool isSized = !block.isPickled && !standsForEmpty(block.values);
        block.width = !isSized ? names.size() : extents.size() == 2 ? extents[1 - block.rowAxis] : 1;
        require(extents.size() <= 2 && (block.isPickled || block.rows() == table_.rows), place,
                "its length differs from that of the index");
        require(block.width <= kMostColumns - table_.columns.size(), place, "it has too many columns");
        const TypeNode& type = *block.values.leaf.type;
        require(block.isPickled || type.dtype || type.kind == TypeClass::String, place,
                "its type is unknown");
        require(!block.labels || (type.dtype && isInteger(*type.dtype)), place, "its codes are not integers");
        if (names.size() != block.width) names.assign(block.width, "");
        if ((block.labels ? *block.labels : block).dtype.starts_with("period") && !names.empty())
            table_.notes.push_back(fmt::format(
                "As numbers, the periods in '{}' count from the first of 1970, which is 0.", names.front()));
        for (std::uint64_t item = 0; item < block.width; ++item)
            table_.columns.push_back({std::move(names[item]), table_.blocks.size(), item});
        table_.blocks.push_back(std::move(block));
    }

    /// Puts the columns after the index in the order of these names, and gives each a name of its own.
    PandasTable finish(const Names& order) {
        const std::size_t levels = std::min(table_.indexLevels, table_.columns.size());
        putInOrder(std::span(table_.columns).subspan(levels), order);
        nameApart(table_.columns, levels);
        const std::string encoding = labelAttribute(group_, "encoding");
        if (!encoding.empty() && strncasecmp(encoding.c_str(), "utf", 3) != 0 && encoding != "ascii")
            table_.notes.push_back(fmt::format("Text is stored as {}, but is shown as UTF-8.", encoding));
        return std::move(table_);
    }

    const Source& source_;
    const Object& group_;
    PandasTable table_;
    std::unique_ptr<Pickle> info_;
};

} // namespace

std::uint64_t PandasBlock::rows() const {
    if (isPickled) return readPickledTexts(values)->texts.size() / std::max<std::uint64_t>(width, 1);
    return standsForEmpty(values) ? 0 : values.extents.at(rowAxis);
}

std::string numpyTimeType(std::string_view dtype) {
    const std::size_t open = dtype.find('[');
    const std::string_view kind = dtype.substr(0, open);
    if (kind != "datetime64" && kind != "timedelta64") return {};
    // Old versions knew only nanoseconds, and named no unit. A time zone may follow the unit.
    const std::string_view unit =
        open == std::string_view::npos ? "ns" : dtype.substr(open + 1, dtype.find_first_of(",]") - open - 1);
    return fmt::format("{}[{}]", kind, unit);
}

std::string pandasUnits(std::string_view dtype) {
    if (dtype == "date") return "days since 0000-12-31";
    const std::string type = numpyTimeType(dtype);
    for (const auto& [unit, word] : {std::pair("[ns]", "nanoseconds"),
                                     {"[us]", "microseconds"},
                                     {"[ms]", "milliseconds"},
                                     {"[s]", "seconds"},
                                     {"[m]", "minutes"},
                                     {"[h]", "hours"},
                                     {"[D]", "days"}}) {
        if (type.ends_with(unit))
            return std::string(word) + (type.starts_with("date") ? " since 1970-01-01" : "");
    }
    return {};
}

std::optional<PandasTable> readPandasTable(const Source& source, const Object& group) {
    const std::string type = textOf(group, "pandas_type");
    if (type == "frame") return Builder(source, group, "pandas DataFrame, fixed format").fixedFormat(true);
    if (type == "series") return Builder(source, group, "pandas Series, fixed format").fixedFormat(false);
    if (type == "frame_table") return Builder(source, group, "pandas DataFrame, table format").tableFormat();
    if (type == "series_table") return Builder(source, group, "pandas Series, table format").tableFormat();
    return std::nullopt;
}

} // namespace h5prism::hdf5
