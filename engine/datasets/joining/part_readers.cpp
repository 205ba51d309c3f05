#include "engine/datasets/joining/part_readers.hpp"

#include "engine/core/strided_copy.hpp"
#include "engine/datasets/convert/missing_marks.hpp"
#include "engine/datasets/joining/closed_array.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/pixel_mask.hpp"
#include "engine/stream/unpacking.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

using stream::Array;

class StoredPartReader final : public stream::Origin::Reader {
public:
    StoredPartReader(const Array& part, const Selection& expected, const Job& job, stream::Visits visits)
        : whole_(part.selection()),
          expected_(part.sliced(expected)),
          reader_(part.origin().reader(expected_, job, visits)) {}

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        Strides strides(whole_.size());
        for (std::size_t axis = 0, own = 0; axis < strides.size(); ++axis)
            strides[axis] = whole_[axis].dropped ? 0 : targetStrides[own++];
        reader_->read(compose(whole_, selection), target, strides);
    }
    std::optional<ConstTensor> inPlace(const Selection& selection) override {
        return reader_->inPlace(compose(whole_, selection));
    }

private:
    Selection whole_;
    Array expected_;
    std::unique_ptr<Reader> reader_;
};

Array valuesFor(const JoinedPart& part, const CommonType& common) {
    return stream::withNeutral(withOwnMask(part.array),
                               isInteger(common.dtype) ? stream::MissingAs::Mark : stream::MissingAs::Nan);
}

bool changesMark(const Array& values, const CommonType& common) {
    const MissingMark own = isInteger(common.dtype) ? values.missingMark() : std::nullopt;
    return own && (own != common.mark || values.dtype() != common.dtype);
}

bool needsNoChange(const JoinedPart& part, const Array& values, const CommonType& common) {
    return values.dtype() == common.dtype && !changesMark(values, common) && !part.ownTime;
}

class UnpackedPartReader final : public stream::Origin::Reader {
public:
    UnpackedPartReader(const JoinedPart& part, const CommonType& common, const TimeUnits& time,
                       const Selection& expected, const Job& job, stream::Visits visits)
        : values_(valuesFor(part, common)),
          isVerbatim_(needsNoChange(part, values_, common)),
          from_(part.ownTime),
          to_(time),
          common_(common),
          reader_(values_, expected, job, visits) {
        // The readers of this part come and go, and each would decode its mask again.
        Job keeping = job.quiet();
        keeping.settings.keepResident = true;
        static_cast<void>(stream::fixedMaskOf(values_, keeping));
    }

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        if (isVerbatim_) return reader_.read(selection, target, targetStrides);

        const ConstTensor& values = reader_.view(selection);
        const auto layout = TensorDescriptor::rowMajor(common_.dtype, values.extents());
        const Tensor dense{layout, scratch_.reserve(layout.spanBytes())};
        ops::convert(dense, values);
        if (changesMark(values_, common_)) changeMark(dense, *values_.missingMark());
        if (from_) changeTimeUnits({static_cast<double*>(dense.data), layout.size()});
        copyStrided(target, targetStrides, scratch_.data(), byteStrides(layout), layout.extents(),
                    byteSize(common_.dtype));
    }
    std::optional<ConstTensor> inPlace(const Selection& /*selection*/) override { return std::nullopt; }

private:
    /// The common type has 4 or 8 bytes wherever a mark changes.
    void changeMark(const Tensor& dense, std::uint64_t own) const {
        const long double number = numberAt(values_.dtype(), reinterpret_cast<const std::byte*>(&own));
        const std::uint64_t old = Element(number, common_.dtype).bits();
        const auto replace = [&]<class Bits>(Bits* first) {
            std::replace(first, first + dense.descriptor.size(), static_cast<Bits>(old),
                         static_cast<Bits>(*common_.mark));
        };
        if (byteSize(common_.dtype) == 4) replace(static_cast<std::uint32_t*>(dense.data));
        else replace(static_cast<std::uint64_t*>(dense.data));
    }

    void changeTimeUnits(std::span<double> values) const {
        const auto shift = static_cast<long double>(from_->epoch - to_.epoch);
        for (double& value : values) {
            if (std::isfinite(value))
                value = static_cast<double>((static_cast<long double>(value) * from_->nanoseconds + shift) /
                                            to_.nanoseconds);
        }
    }

    Array values_;
    bool isVerbatim_;
    std::optional<TimeUnits> from_;
    TimeUnits to_;
    CommonType common_;
    SelectionReader reader_;
    HostBytes scratch_;
};

/// The narrowest integer that holds all of these, or else float64.
DType integerHolding(std::span<const DType> types) {
    std::size_t bytes = 1;
    const bool isSigned = !std::ranges::all_of(types, isUnsigned);
    for (const DType dtype : types)
        bytes = std::max(bytes, byteSize(dtype) * (isSigned && isUnsigned(dtype) ? 2 : 1));
    for (const DType dtype : allDTypes().subspan(1)) {
        if (isInteger(dtype) && !isComplex(dtype) && byteSize(dtype) == bytes &&
            isUnsigned(dtype) != isSigned)
            return dtype;
    }
    return DType::Float64;
}

} // namespace

bool arePackedAlike(std::span<const JoinedPart> parts, std::size_t firstFreeAxis) {
    const stream::Origin& model = parts[0].array.origin();
    const std::string packing = parts[0].array.withExactIntegers().unpacking().key();
    return std::ranges::all_of(parts, [&](const JoinedPart& part) {
        const stream::Origin& origin = part.array.origin();
        if (part.ownTime || part.array.unpacking().form().part || !origin.packing.channelScales.empty() ||
            origin.storedType != model.storedType || origin.mark != model.mark ||
            part.array.withExactIntegers().unpacking().key() != packing)
            return false;
        if (!origin.mask || !model.mask) return !origin.mask && !model.mask;
        // The mask must cover the last axes of the joined array just as it does those of each part.
        const std::size_t rank = origin.mask->rank();
        return origin.mask->isFixed() && !origin.mask->key().empty() &&
               origin.mask->key() == model.mask->key() &&
               firstFreeAxis + rank <= part.array.extents().size() &&
               stream::lastRanges(part.array.selection(), rank) ==
                   stream::lastRanges(selectAll(origin.extents), rank);
    });
}

CommonType commonTypeOf(std::span<const JoinedPart> parts) {
    std::vector<DType> types;
    const MissingMark firstMark = parts[0].array.withExactIntegers().missingMark();
    bool marksMissing = false;
    bool marksAlike = true;
    bool changesTime = false;
    for (const JoinedPart& part : parts) {
        const Array exact = part.array.withExactIntegers();
        types.push_back(exact.dtype());
        marksMissing |= exact.marksMissing();
        marksAlike &= exact.missingMark() == firstMark;
        changesTime |= part.ownTime.has_value();
    }
    if (!changesTime && marksAlike && std::ranges::count(types, types[0]) == std::ssize(types))
        return {types[0], firstMark};
    const bool areNarrow = !changesTime && std::ranges::all_of(types, fitsFloat32);
    if (!changesTime && std::ranges::any_of(types, isComplex))
        return {areNarrow ? DType::Complex64 : DType::Complex128};

    DType dtype = areNarrow ? DType::Float32 : DType::Float64;
    if (!changesTime && std::ranges::all_of(types, isInteger)) dtype = integerHolding(types);
    if (!marksMissing) return {dtype};
    if (!isInteger(dtype)) return {dtype, dtype == DType::Float32 ? kMissingFloatBits : kMissingDoubleBits};
    // One part's mark may be another's value, so the common mark needs a wider type.
    if (byteSize(dtype) < 4) return {DType::Int32, std::uint64_t{1} << 31};
    return {dtype == DType::UInt64 ? dtype : DType::Int64, stream::kMissingWideInteger};
}

std::optional<Array> valuesAsJoined(const JoinedPart& part, const CommonType& common) {
    Array values = valuesFor(part, common);
    return needsNoChange(part, values, common) ? std::optional(std::move(values)) : std::nullopt;
}

std::unique_ptr<stream::Origin::Reader> storedPartReader(const Array& part, const Selection& expected,
                                                         const Job& job, stream::Visits visits) {
    return std::make_unique<StoredPartReader>(part, expected, job, visits);
}

std::unique_ptr<stream::Origin::Reader> unpackedPartReader(const JoinedPart& part, const CommonType& common,
                                                           const TimeUnits& time, const Selection& expected,
                                                           const Job& job, stream::Visits visits) {
    return std::make_unique<UnpackedPartReader>(part, common, time, expected, job, visits);
}

} // namespace h5prism::datasets
