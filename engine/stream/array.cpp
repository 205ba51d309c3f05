#include "engine/stream/array.hpp"

#include "engine/core/error.hpp"
#include "engine/stream/memory_array.hpp"
#include "engine/stream/pixel_mask.hpp"
#include "engine/stream/stored_array.hpp"
#include "engine/stream/unpacking.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

Array inMemoryWith(const ConstTensor& tensor, std::shared_ptr<const void> owner, const MissingMark& missing,
                   std::vector<std::string> notes = {}) {
    if (missing &&
        (isComplex(tensor.dtype()) || (!isInteger(tensor.dtype()) && byteSize(tensor.dtype()) < 4)))
        throw Error(Status::InvalidArgument, "Only integers, float32 and float64 can mark missing values");
    const auto origin = std::make_shared<MemoryArray>(tensor, std::move(owner));
    origin->mark = missing;
    origin->packing.notes = std::move(notes);
    return Array(origin);
}

} // namespace

Array::Array(std::shared_ptr<const Origin> origin, Selection selection, const ValueForm& form)
    : origin_(std::move(origin)),
      unpacking_(std::make_shared<Unpacking>(origin_->storedType, origin_->packing, form, origin_->mark)),
      selection_(std::move(selection)),
      extents_(selectedExtents(selection_)) {}

Array::Array(const std::shared_ptr<const Origin>& origin) : Array(origin, selectAll(origin->extents), {}) {}

Array Array::open(const Source& source) { return open(hdf5::locate(source), source.raw); }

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

Array Array::viaLibhdf5() const {
    const StoredArray* const dataset = stored();
    if (dataset == nullptr) return *this;
    return {std::make_shared<const StoredArray>(dataset->located, dataset->raw, true), selection_,
            unpacking_->form()};
}

DType Array::dtype() const { return unpacking_->dtype(); }

DType Array::valueType() const { return unpacking_->valueType(); }

std::uint64_t Array::bytes() const { return checkedProduct(elementCount(extents_), byteSize(dtype())); }

std::string Array::name() const { return origin_->name() + formatSlice(selection_, origin_->extents); }

std::string Array::valuesKey() const {
    return origin_->key.empty() ? "" : origin_->key + ' ' + unpacking_->key();
}

std::string Array::key() const {
    return origin_->key.empty() ? "" : valuesKey() + ' ' + formatSlice(selection_, origin_->extents);
}

std::vector<std::string> Array::notes(std::optional<std::uint64_t> missing) const {
    std::vector<std::string> notes = origin_->packing.explained(missing);
    if (isWideInteger(origin_->storedType) && !isInteger(dtype()))
        notes.emplace_back("64-bit integers are rounded to float64 here, which changes those beyond 2^53.");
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

Array Array::withNeutral(MissingAs neutral) const {
    return {origin_, selection_, {neutral, unpacking_->form().part}};
}

Array Array::withPart(ComplexPart part) const {
    ValueForm form = unpacking_->form();
    form.part = part;
    return {origin_, selection_, form};
}

std::optional<ConstTensor> Array::fixedMask(const Job& job) const {
    const PixelMask* const mask = origin_->mask.get();
    if (mask == nullptr || !mask->isFixed()) return std::nullopt;
    return mask->whole(job).view().sliced(lastRanges(selection_, mask->rank()));
}

Array Array::sliced(const Selection& selection) const {
    Array slice = *this;
    slice.selection_ = compose(selection_, selection);
    slice.extents_ = selectedExtents(slice.selection_);
    return slice;
}

std::optional<ConstTensor> Array::inMemory() const {
    if (!origin_->tensor || unpacking_->changesBytes()) return std::nullopt;
    return origin_->tensor->sliced(selection_);
}

bool Array::isCompressed() const { return origin_->costs.isCompressed; }

std::uint64_t Array::readCostPerValue() const {
    return std::max<std::uint64_t>(byteSize(dtype()), origin_->wastedBytesPerValue(selection_));
}

Tiling Array::chunks() const { return origin_->chunks(selection_, readCostPerValue()); }

Tiling Array::chunksJoinedTo(std::uint64_t bytes) const {
    return chunks().joinedInRows(std::max(bytes / readCostPerValue(), origin_->costs.valuesPerParallelRead));
}

Tiling Array::smallestTiles() const { return chunksJoinedTo(kSmallestTileBytes); }

Tiling Array::tiles() const { return chunksJoinedTo(kTileBytes); }

bool Array::isUnwritten(const Box& box) const {
    // A mask, or a scale for each channel, makes one stored value into many.
    if (origin_->mask || !origin_->packing.channelScales.empty()) return false;
    return elementCount(box.extents) != 0 && origin_->isUnwritten(compose(selection_, selectBox(box)));
}

bool Array::isUniform(const Box& box) const {
    const auto ofElement =
        std::ranges::count(lastRanges(selection_, origin_->elementAxes), false, &Range::dropped);
    return std::all_of(box.extents.end() - ofElement, box.extents.end(),
                       [](std::uint64_t extent) { return extent == 1; }) &&
           isUnwritten(box);
}

} // namespace h5prism::stream
