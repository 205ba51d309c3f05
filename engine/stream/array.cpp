#include "engine/stream/array.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/memory_array.hpp"
#include "engine/stream/pixel_mask.hpp"
#include "engine/stream/stored_array.hpp"
#include "engine/stream/unpacking.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

/// The caller's mark as the bits of one element. A negative integer may come with its sign extended.
std::uint64_t checkedMark(std::uint64_t mark, DType dtype) {
    if (isComplex(dtype) || (!isInteger(dtype) && byteSize(dtype) < 4))
        throw Error(Status::InvalidArgument, "Only integers, float32 and float64 can mark missing values");
    const std::uint64_t allBits = ~std::uint64_t{0} >> (64 - 8 * byteSize(dtype));
    const auto number = static_cast<std::int64_t>(mark);
    if (isInteger(dtype)) {
        if (mark <= allBits || (!isUnsigned(dtype) && ~mark <= allBits / 2)) return mark & allBits;
        throw Error(Status::InvalidArgument, "The mark for missing values, " + std::to_string(number) +
                                                 ", does not fit " + std::string(dtypeName(dtype)));
    }
    // A value such as -999 in place of its bits would mark nothing. As bits, such numbers are subnormal or an
    // unusual NaN, which no data uses as its mark.
    const std::int64_t limit = std::int64_t{1} << (dtype == DType::Float32 ? 23 : 48);
    if (mark == 0 || (mark <= allBits && (number >= limit || number <= -limit))) return mark;
    throw Error(Status::InvalidArgument, "The mark for missing floats must be the bits of the element, as "
                                         "std::bit_cast gives them, and not its value " +
                                             std::to_string(number));
}

Array inMemoryWith(const ConstTensor& tensor, std::shared_ptr<const void> owner, const MissingMark& missing,
                   std::vector<std::string> notes = {}) {
    const auto origin = std::make_shared<MemoryArray>(tensor, std::move(owner));
    if (missing) origin->mark = checkedMark(*missing, tensor.dtype());
    origin->packing.notes = std::move(notes);
    return Array(origin);
}

Tiling chunksJoinedTo(const Array& array, std::uint64_t bytes) {
    return array.chunks().joinedInRows(
        std::max(bytes / readCostPerValue(array), array.origin().costs.valuesPerParallelRead));
}

} // namespace

Array::Array(std::shared_ptr<const Origin> origin, Selection selection, const ValueForm& form)
    : origin_(std::move(origin)),
      unpacking_(std::make_shared<Unpacking>(origin_->storedType, origin_->packing, form, origin_->mark)),
      selection_(std::move(selection)),
      extents_(selectedExtents(selection_)) {}

Array::Array(const std::shared_ptr<const Origin>& origin) : Array(origin, selectAll(origin->extents), {}) {}

Array Array::open(const hdf5::Located& located, bool raw) {
    return {std::make_shared<const StoredArray>(located, raw, false), located.selection, {}};
}

Array Array::of(const ConstTensor& tensor, const MissingMark& missing) {
    return inMemoryWith(tensor, nullptr, missing);
}

Array Array::of(HostTensor tensor, const MissingMark& missing, std::vector<std::string> notes) {
    const auto owned = std::make_shared<const HostTensor>(std::move(tensor));
    return inMemoryWith(owned->view(), owned, missing, std::move(notes));
}

Array Array::ofVector(const ConstTensor& tensor, std::uint64_t count, std::shared_ptr<const void> owner,
                      const MissingMark& missing) {
    if (count == tensor.descriptor.size()) return inMemoryWith(tensor, std::move(owner), missing);
    throw Error(Status::TensorMismatch, "A vector of " + std::to_string(count) +
                                            " values cannot have the shape " +
                                            formatExtents(tensor.extents()));
}

const StoredArray* Array::stored() const { return dynamic_cast<const StoredArray*>(origin_.get()); }

DType Array::dtype() const { return unpacking_->dtype(); }

DType Array::valueType() const { return unpacking_->valueType(); }

std::uint64_t Array::bytes() const { return checkedProduct(elementCount(extents_), byteSize(dtype())); }

std::string Array::name() const { return origin_->name() + formatSlice(selection_, origin_->extents); }

std::vector<std::string> Array::notes(std::optional<std::uint64_t> missing) const {
    std::vector<std::string> notes = origin_->packing.explained(missing);
    if (isWideInteger(origin_->storedType) && !isInteger(dtype()))
        notes.emplace_back(
            "64-bit integers are rounded to float64 here, which can change those beyond 2^53.");
    return notes;
}

bool Array::marksMissing() const { return unpacking_->marksMissing(); }

MissingMark Array::missingMark() const {
    return marksMissing() && !unpacking_->form().isNeutral() ? MissingMark(unpacking_->missingBits())
                                                             : std::nullopt;
}

Array Array::withExactIntegers() const {
    return {origin_, selection_, {.missing = MissingAs::Mark, .part = unpacking_->form().part}};
}

Array Array::withPart(ComplexPart part) const {
    ValueForm form = unpacking_->form();
    form.part = part;
    return {origin_, selection_, form};
}

Array Array::sliced(const Selection& selection) const {
    Array slice = *this;
    slice.selection_ = compose(selection_, selection);
    slice.extents_ = selectedExtents(slice.selection_);
    return slice;
}

Tiling Array::chunks() const { return origin_->chunks(selection_, readCostPerValue(*this)); }

Tiling Array::tiles() const { return chunksJoinedTo(*this, kTileBytes); }

std::string keyOf(const Array& array) {
    return array.origin().key.empty()
               ? ""
               : valuesKeyOf(array) + ' ' + formatSlice(array.selection(), array.origin().extents);
}

std::string valuesKeyOf(const Array& array) {
    return array.origin().key.empty() ? "" : array.origin().key + ' ' + array.unpacking().key();
}

Array withNeutral(const Array& array, MissingAs neutral) {
    return {array.sharedOrigin(), array.selection(), {neutral, array.unpacking().form().part}};
}

std::optional<ConstTensor> fixedMaskOf(const Array& array, const Job& job) {
    const PixelMask* const mask = array.origin().mask.get();
    if (mask == nullptr || !mask->isFixed()) return std::nullopt;
    // The mask is locked while it is read, and a job that holds the memory may be waiting for that lock.
    const NeverWait whileLocked;
    return mask->whole(job).view().sliced(lastRanges(array.selection(), mask->rank()));
}

Array viaLibhdf5(const Array& array) {
    const StoredArray* const dataset = array.stored();
    if (dataset == nullptr) return array;
    return {std::make_shared<const StoredArray>(dataset->located, dataset->raw, true), array.selection(),
            array.unpacking().form()};
}

std::optional<ConstTensor> valuesInMemory(const Array& array) {
    if (!array.origin().tensor || array.unpacking().changesBytes()) return std::nullopt;
    return array.origin().tensor->sliced(array.selection());
}

bool isCompressed(const Array& array) { return array.origin().costs.isCompressed; }

bool hasCostlyChunks(const Array& array) {
    const Origin::Costs& costs = array.origin().costs;
    return costs.isCompressed || costs.computesWholeChunks || costs.valuesPerParallelRead != 0;
}

bool takesComplexPart(const Array& array) {
    return isComplex(array.origin().storedType) && !isComplex(array.dtype());
}

std::uint64_t readCostPerValue(const Array& array) {
    return std::max<std::uint64_t>(byteSize(array.dtype()),
                                   array.origin().wastedBytesPerValue(array.selection()));
}

Tiling smallestTiles(const Array& array) { return chunksJoinedTo(array, kSmallestTileBytes); }

bool isUnwritten(const Array& array, const Box& box) {
    // A mask, or a scale for each channel, makes one stored value into many.
    if (array.origin().mask || !array.origin().packing.channelScales.empty()) return false;
    return elementCount(box.extents) != 0 &&
           array.origin().isUnwritten(compose(array.selection(), selectBox(box)));
}

bool isUniform(const Array& array, const Box& box) {
    const auto ofElement =
        std::ranges::count(lastRanges(array.selection(), array.origin().elementAxes), false, &Range::dropped);
    return std::all_of(box.extents.end() - ofElement, box.extents.end(),
                       [](std::uint64_t extent) { return extent == 1; }) &&
           isUnwritten(array, box);
}

} // namespace h5prism::stream
