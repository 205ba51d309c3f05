#include "engine/datasets/tables/frame_block.hpp"

#include "engine/core/current_job.hpp"
#include "engine/core/error.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/datasets/convert/missing_marks.hpp"
#include "engine/datasets/measure/stored_rows.hpp"
#include "engine/datasets/tables/frame.hpp"
#include "engine/hdf5/values/stored_number.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace h5prism::datasets {
namespace {

/// NumPy's "not a time". It also marks a missing category among integers.
constexpr std::uint64_t kNotATime = std::uint64_t{1} << 63;
constexpr std::uint64_t kMostLabels = 1U << 26;

const TypeNode kText{.kind = TypeClass::VariableString, .size = sizeof(const char*), .utf8 = true};

stream::Array openStored(const hdf5::Located& values) {
    return values.leaf.type->dtype ? stream::Array::open(values, true) : bytesOfElements(values);
}

/// "12:00:00", with as many digits of a fraction as it has.
std::string clockText(std::int64_t nanosecond) {
    return formatTimeOfDay({.nanosecond = nanosecond}) + (nanosecond % (60 * kSecond) == 0 ? ":00" : "");
}

/// pandas numbers years, quarters and months so that 0 is the first one of 1970. `dtype` is "period[Y]" or
/// the like.
std::string periodText(std::string_view dtype, Int128 count) {
    const int inYear = dtype == "period[M]" ? 12 : dtype == "period[Q]" ? 4 : 1;
    const auto part = static_cast<int>((count % inYear + inYear) % inYear);
    const Int128 year = 1970 + (count - part) / inYear;
    if (inYear == 1) return fmt::format("{}", year);
    return inYear == 4 ? fmt::format("{}Q{}", year, part + 1) : fmt::format("{}-{:02}", year, part + 1);
}

} // namespace

FrameBlock::FrameBlock(hdf5::PandasBlock block, std::uint64_t rows, const Range& items, Form form)
    : stored(openStored(block.values)), block_(std::move(block)), rows_(rows), items_(items), form_(form) {
    if (form == Form::Stored) {
        block_ = {block_.values, block_.rowAxis, block_.width, block_.isPickled};
    }
    if (block_.labels || block_.isCategory) {
        describeLabels();
    } else if (block_.values.leaf.type->dtype) {
        describeNumbers();
    } else {
        type = kText;
        mark = 0;
    }
}

void FrameBlock::describeNumbers() {
    const DType dtype = stored.dtype();
    const TypeNode& declared = *block_.values.leaf.type;
    // PyTables stores truth values as fields of 8 bits.
    const bool isTruth = byteSize(dtype) == 1 && (declared.kind == TypeClass::Bitfield ||
                                                  declared.isBoolean() || block_.dtype == "bool");
    type = isTruth ? booleanType(dtype) : hostType(dtype);
    const std::string units = hdf5::pandasUnits(block_.dtype);
    isPlain = !isTruth && rows_ != 0;
    if ((units.empty() && !block_.dtype.starts_with("period[")) || type.kind != TypeClass::Integer) return;
    isPlain = false;
    type.kind = TypeClass::Time;
    if (dtype == DType::Int64) {
        mark = kNotATime;
        type.tag = hdf5::numpyTimeType(block_.dtype);
    }
    if (units.empty()) return;
    time_ = TimeUnits::parse(units, kPandasCalendar);
    if (!time_) durationUnit_ = TimeUnits::parse(units + " since 1970-01-01", kPandasCalendar)->nanoseconds;
}

void FrameBlock::describeLabels() {
    if (block_.labels) {
        const std::uint64_t count = block_.labels->rows();
        if (count > kMostLabels) {
            throw Error(Status::LimitExceeded, fmt::format("{} has {} labels, and the limit is {}",
                                                           block_.labels->values.name(), count, kMostLabels));
        }
        labelBlock_ = std::make_shared<FrameBlock>(*block_.labels, count, Range{0, 1}, Form::Shown);
    }
    // Every kind of label takes 8 bytes, and has a value to spare for a missing one.
    const TypeNode& own = labelBlock_ ? labelBlock_->type : kText;
    if (own.dtype && isComplex(*own.dtype))
        throw Error(Status::UnsupportedDatatype, block_.values.name() + " has complex numbers as its labels");
    type = !own.dtype                   ? kText
           : own.isBoolean()            ? booleanType(DType::Int64)
           : !isInteger(*own.dtype)     ? hostType(DType::Float64)
           : own.dtype == DType::UInt64 ? hostType(DType::UInt64)
                                        : hostType(DType::Int64);
    mark = !own.dtype ? 0 : isInteger(*own.dtype) ? kNotATime : kMissingDoubleBits;
    if (own.kind == TypeClass::Time) {
        type.kind = TypeClass::Time;
        type.tag = own.tag;
        time_ = labelBlock_->time_;
        durationUnit_ = labelBlock_->durationUnit_;
        block_.zone = labelBlock_->block_.zone;
        block_.dtype = labelBlock_->block_.dtype;
    }
    if (form_ != Form::Codes) return;

    TypeNode codes = hostType(DType::Int64);
    codes.kind = TypeClass::Enum;
    const hdf5::ValueText text(block_.values.dataset, hdf5::ValueText::kWhole, CurrentJob::get());
    for (const std::uint64_t& label : labels(CurrentJob::get()).values)
        codes.members.push_back(
            {cell(text, reinterpret_cast<const std::byte*>(&label)).text, std::ssize(codes.members)});
    type = std::move(codes);
    mark = UINT64_MAX;
}

const FrameBlock::Labels& FrameBlock::labels(const Job& job) const {
    const std::scoped_lock lock(mutex_);
    if (labels_) return *labels_;
    Labels made{std::vector<std::uint64_t>(labelBlock_ ? labelBlock_->rows_ : 0), {}};
    if (made.values.empty()) return labels_.emplace();
    labelBlock_->read({0, made.values.size()}, reinterpret_cast<std::byte*>(made.values.data()), 8,
                      made.storage, job);
    const TypeNode& own = labelBlock_->type;
    for (std::uint64_t& label : made.values) {
        if (!own.dtype) break;
        const auto* const bytes = reinterpret_cast<const std::byte*>(&label);
        label = isInteger(*own.dtype)
                    ? static_cast<std::uint64_t>(hdf5::integerAt(own, bytes))
                    : std::bit_cast<std::uint64_t>(static_cast<double>(numberAt(*own.dtype, bytes)));
    }
    return labels_.emplace(std::move(made));
}

// The axes of the result are the rows, the columns and, for text, the bytes of each value.
ConstTensor FrameBlock::view(stream::TileReader& reader, const Range& rows) const {
    const bool hasItems = block_.values.extents.size() == 2;
    Box box = wholeBox(stored.extents());
    box.origin[block_.rowAxis] = rows.start;
    box.extents[block_.rowAxis] = rows.count;
    if (hasItems) {
        box.origin[1 - block_.rowAxis] = items_.start;
        box.extents[1 - block_.rowAxis] = items_.count;
    }
    const ConstTensor values = reader.read(box);
    Strides strides = values.strides();
    if (!hasItems) {
        box.extents.insert(box.extents.begin() + 1, 1);
        strides.insert(strides.begin() + 1, 1);
    }
    std::swap(box.extents[0], box.extents[block_.rowAxis]);
    std::swap(strides[0], strides[block_.rowAxis]);
    return {{values.dtype(), std::move(box.extents), std::move(strides)}, values.data};
}

void FrameBlock::read(const Range& rows, std::byte* to, std::int64_t rowBytes, Storage& storage,
                      const Job& job) const {
    const Extents extents{rows.count, items_.count};
    const Strides strides{rowBytes, static_cast<std::int64_t>(type.size)};
    const bool isCoded = block_.labels || block_.isCategory;
    if (!isCoded && type.dtype) {
        stream::TileReader reader(stored, job);
        const ConstTensor values = view(reader, rows);
        return copyStrided(to, strides, static_cast<const std::byte*>(values.data),
                           byteStrides(values.descriptor), extents, type.size);
    }
    HostTensor words(DType::UInt64, extents);
    if (isCoded) readCoded(rows, words.values<std::uint64_t>().data(), job);
    else if (block_.isPickled) readPickled(rows, words.values<std::uint64_t>().data(), storage);
    else readTexts(rows, words.values<std::uint64_t>().data(), storage, job);
    copyStrided(to, strides, words.bytes().data(), hdf5::packedStrides(extents, 8), extents, 8);
}

void FrameBlock::readTexts(const Range& rows, std::uint64_t* addresses, Storage& storage,
                           const Job& job) const {
    const TypeNode& declared = *block_.values.leaf.type;
    stream::TileReader reader(stored, job);
    const ConstTensor bytes = view(reader, rows);
    const auto texts = std::make_shared<HostBytes>(rows.count * items_.count * (declared.size + 1));
    storage.push_back(texts);
    char* next = reinterpret_cast<char*>(texts->data());
    for (std::uint64_t row = 0; row < rows.count; ++row) {
        for (std::uint64_t item = 0; item < items_.count; ++item) {
            const std::uint64_t offset = row * bytes.strides()[0] + item * bytes.strides()[1];
            const std::string_view text =
                hdf5::stringAt(declared, static_cast<const std::byte*>(bytes.data) + offset);
            *addresses++ = text == block_.missingText ? 0 : std::bit_cast<std::uint64_t>(next);
            next += text.copy(next, text.size());
            *next++ = '\0';
        }
    }
}

void FrameBlock::readPickled(const Range& rows, std::uint64_t* addresses, Storage& storage) const {
    const std::scoped_lock lock(mutex_);
    if (!pickled_) pickled_ = hdf5::readPickledTexts(block_.values);
    if (pickled_->texts.size() != rows_ * block_.width) {
        throw Error(Status::Damaged,
                    fmt::format("{} holds {} values, but its table needs {}", block_.values.name(),
                                pickled_->texts.size(), rows_ * block_.width));
    }
    storage.push_back(pickled_);
    for (std::uint64_t row = rows.start; row < rows.start + rows.count; ++row) {
        for (std::uint64_t item = items_.start; item < items_.start + items_.count; ++item) {
            const std::uint64_t at = block_.rowAxis == 0 ? row * block_.width + item : item * rows_ + row;
            *addresses++ = std::bit_cast<std::uint64_t>(pickled_->texts[at].data());
        }
    }
}

void FrameBlock::readCoded(const Range& rows, std::uint64_t* values, const Job& job) const {
    stream::TileReader reader(stored, job);
    widenIntegers(view(reader, rows), values);
    const std::vector<std::uint64_t>& known = labels(job).values;
    for (std::uint64_t& value : std::span(values, rows.count * items_.count)) {
        if (value >= known.size() && value != UINT64_MAX) {
            throw Error(Status::Damaged,
                        fmt::format("{} holds the code {}, but has {} labels", block_.values.name(),
                                    static_cast<std::int64_t>(value), known.size()));
        }
        if (form_ != Form::Codes) value = value == UINT64_MAX ? *mark : known[value];
    }
}

Cell FrameBlock::cell(const hdf5::ValueText& text, const std::byte* value) const {
    if (isMarked(mark, value, type.size)) return {.kind = CellKind::Missing};
    if (type.kind != TypeClass::Time) return text.cell(type, value);
    const Int128 count = hdf5::integerAt(type, value);
    if (block_.dtype.starts_with("period[")) return {periodText(block_.dtype, count)};
    if (!time_) {
        const Int128 length = (count < 0 ? -count : count) * durationUnit_;
        return {fmt::format("{}{} days {}", count < 0 ? "-" : "", static_cast<std::int64_t>(length / kDay),
                            clockText(static_cast<std::int64_t>(length % kDay)))};
    }
    if (!time_->instantOf(static_cast<long double>(count))) return text.cell(type, value);
    const Date date = dateOf(time_->epoch + count * time_->nanoseconds, time_->calendar);
    const std::string day = formatDay(date, time_->calendar);
    if (time_->nanoseconds == kDay) return {day};
    return {day + ' ' + clockText(date.nanosecond) + (block_.zone ? " UTC" : "")};
}

} // namespace h5prism::datasets
