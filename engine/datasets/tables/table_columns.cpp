#include "engine/datasets/tables/table_columns.hpp"

#include "engine/core/calendar.hpp"
#include "engine/core/current_job.hpp"
#include "engine/core/name_list.hpp"
#include "engine/core/query_text.hpp"
#include "engine/datasets/browse/browse.hpp"
#include "engine/datasets/computed_origin.hpp"
#include "engine/datasets/expression/expression.hpp"
#include "engine/datasets/tables/table_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

namespace h5prism::datasets {
namespace {

/// For each text of a column, whether it stands in some relation to a given one. They compare by their bytes.
class TextComparison final : public Records {
public:
    TextComparison(std::shared_ptr<const Records> texts, std::string_view sign, std::string other)
        : texts_(std::move(texts)),
          other_(std::move(other)),
          holds_{sign.starts_with('<') || sign == "!=", sign.ends_with('=') && sign != "!=",
                 sign.starts_with('>') || sign == "!="} {
        name = fmt::format("{} {} '{}'", texts_->name, sign, other_);
        type = std::make_shared<TypeNode>(booleanType(DType::UInt8));
        extents = texts_->extents;
        if (texts_->mark) mark = kMissing;
        inputs = texts_->inputs;
        operation = fmt::format("({}) {} {}:{}", texts_->operation, sign, other_.size(), other_);
        rowsPerRead = texts_->rowsPerRead;
        bytesPerValue = texts_->bytesPerValue + 1;
        isScattered = texts_->isScattered;
    }

    [[nodiscard]] hdf5::Values read(const Box& box, const Job& job) const override {
        const auto results = std::make_shared<std::vector<std::uint8_t>>(box.extents[0]);
        const Tiling tiles = texts_->tiles().within(box);
        for (std::uint64_t index = 0; index < tiles.size(); ++index) {
            const Box tile = tiles[index];
            const hdf5::Values texts = texts_->read(placeWithin(box, tile), job);
            const std::byte* element = texts.first;
            for (std::uint8_t& result : std::span(*results).subspan(tile.origin[0], tile.extents[0])) {
                const std::optional<std::string_view> text = textAt(*texts_, element);
                const int order = text ? text->compare(other_) : 0;
                result = text ? holds_[order < 0 ? 0 : order == 0 ? 1 : 2] : kMissing;
                element += texts.strides[0];
            }
        }
        return {owner,  type.get(), box.extents, {1}, reinterpret_cast<const std::byte*>(results->data()),
                results};
    }

private:
    static constexpr std::uint8_t kMissing = 255;

    std::shared_ptr<const Records> texts_;
    std::string other_;
    /// For a text that comes before the other, is equal to it, and comes after it.
    std::array<bool, 3> holds_;
};

stream::Array compareWithMember(const std::string& name, const TypeNode& type, const stream::Array& numbers,
                                std::string_view sign, const std::string& text) {
    const auto member = std::ranges::find(type.members, text, &EnumMember::name);
    if (member == type.members.end()) {
        throw Error(Status::InvalidArgument,
                    fmt::format("The column {} has no category '{}'; it has {}", name, text,
                                shortList(type.members, &EnumMember::name, kMostChoices)));
    }
    const Int128 value =
        type.number.isSigned ? Int128{member->value} : static_cast<std::uint64_t>(member->value);
    return expression::formula(fmt::format("x {} {}", sign, value), {{"x", numbers}});
}

stream::Array compareWithDate(const TimeUnits& units, const stream::Array& numbers, std::string_view sign,
                              const std::string& text) {
    const std::optional<TimeUnits> date =
        TimeUnits::parse("seconds since " + text, calendarName(units.calendar));
    if (!date)
        throw Error(Status::InvalidArgument, "'" + text + "' is not a date; write one as '2024-01-31 12:00'");
    const Instant since = date->epoch - units.epoch;
    const Instant beyond = (since % units.nanoseconds + units.nanoseconds) % units.nanoseconds;
    const Instant count = (since - beyond) / units.nanoseconds;
    std::string formula = fmt::format("x {} {}", sign, count);
    if (!isInteger(numbers.valueType())) {
        formula = fmt::format("x {} {}", sign,
                              static_cast<double>(static_cast<long double>(since) / units.nanoseconds));
    } else if (beyond != 0) {
        // The date lies between two counts, so that none equals it.
        formula = sign == "=="   ? "x != x"
                  : sign == "!=" ? "x == x"
                                 : fmt::format("x {} {}", sign[0] == '>' ? ">" : "<=", count);
    }
    return expression::formula(formula, {{"x", numbers}});
}

stream::Array compareWithText(const std::string& name, const Source& column, std::string_view sign,
                              const std::string& text) {
    const std::shared_ptr<const Records> records = openRecords(column);
    if (const std::shared_ptr<const Records> codes = records->codes())
        return compareWithMember(name, *codes->type, arrayOf(codes), sign, text);
    if (records->type->isText()) return arrayOf(std::make_shared<TextComparison>(records, sign, text));
    if (records->type->kind == TypeClass::Enum)
        return compareWithMember(name, *records->type, stream::Array::open(column), sign, text);
    const Meaning meaning = describe(column, CurrentJob::get()).meaning;
    if (!meaning.calendar.empty())
        return compareWithDate(*TimeUnits::parse(meaning.units, meaning.calendar),
                               stream::Array::open(column), sign, text);
    throw Error(Status::UnsupportedDatatype,
                fmt::format("The column {} holds {}, which cannot be compared with text", name,
                            meaning.units.empty() ? typeName(*records->type) + " values" : meaning.units));
}

} // namespace

TableColumns::TableColumns(Source table)
    : table_(std::move(table)), records_(openRecords(table_)), columns_(columnsOf(*records_->type)) {
    const std::size_t rank = records_->extents.size();
    if (rank == 1 || (rank == 2 && !records_->type->isStruct())) return;
    throw Error(Status::UnsupportedRank,
                fmt::format("{} has the shape {}. Rows can be filtered and sorted only in data with one "
                            "axis, or with two if it does not hold structs; slice it first",
                            records_->name, formatExtents(records_->extents)));
}

std::optional<Source> TableColumns::find(const std::string& name) const {
    if (records_->extents.size() == 2) {
        std::uint64_t index = 0;
        const char* const end = name.data() + name.size();
        const auto [last, error] = std::from_chars(name.data() + (name.starts_with('c') ? 1 : 0), end, index);
        if (error != std::errc() || last != end || index >= records_->extents[1]) return std::nullopt;
        return table_.sliced(fmt::format("[:,{}]", index));
    }
    if (!records_->type->isStruct()) return name == "value" ? std::optional(table_) : std::nullopt;
    const auto column = std::ranges::find(columns_, name, &Column::name);
    if (column == columns_.end()) return std::nullopt;
    const ColumnField field = fieldOf(*records_->type, *column);
    return withField(table_, field.path)
        .sliced(field.item.empty() ? "" : fmt::format("[:,{}]", fmt::join(field.item, ",")));
}

std::string TableColumns::listOfNames() const {
    if (records_->extents.size() == 2)
        return fmt::format("c0 to c{}", static_cast<std::int64_t>(records_->extents[1]) - 1);
    const auto nameOf = [](const Column& column) {
        return column.name.empty() ? "value" : quotedColumn(column.name);
    };
    return shortList(columns_, nameOf, kMostChoices);
}

Source TableColumns::named(const std::string& name) const {
    if (std::optional<Source> column = find(name)) return std::move(*column);
    throw Error(Status::NoSuchField,
                fmt::format("The table has no column '{}'; it has {}", name, listOfNames()));
}

stream::Array TableColumns::evaluate(const std::string& condition) const {
    expression::Options options{.isCondition = true};
    options.lookUp = [this](const std::string& name) -> std::optional<stream::Array> {
        const std::optional<Source> column = find(name);
        if (column && openRecords(*column)->type->isText()) {
            throw Error(
                Status::UnsupportedDatatype,
                fmt::format("The column {0} holds text; compare it with quoted text, as in {0} == 'abc'",
                            quotedColumn(name)));
        }
        return column ? std::optional(stream::Array::open(*column)) : std::nullopt;
    };
    options.compareWithText = [this](const std::string& name, std::string_view sign,
                                     const std::string& text) {
        return compareWithText(quotedColumn(name), named(name), sign, text);
    };
    options.knownNames = "; the columns are " + listOfNames();
    Source source = table_;
    source.path = '=' + condition;
    const stream::Array keep = expression::open(source, options).withExactIntegers();
    if (!isBoolean(keep))
        throw Error(
            Status::InvalidExpression,
            fmt::format("'{0}' is not a condition; write a comparison, such as '{0} > 0'", condition));
    if (keep.extents() != Extents{records_->extents[0]}) {
        throw Error(
            Status::InvalidExpression,
            fmt::format("The condition has the shape {}, but must have a value for each of the {} rows",
                        formatExtents(keep.extents()), records_->extents[0]));
    }
    return byteSize(keep.dtype()) == 1 ? keep
                                       : expression::formula("x == 1", {{"x", keep}}).withExactIntegers();
}

} // namespace h5prism::datasets
