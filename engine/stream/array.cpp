#include "engine/stream/array.hpp"

#include "engine/stream/pixel_mask.hpp"
#include "engine/stream/stored_array.hpp"
#include "engine/stream/unpacking.hpp"

#include <algorithm>
#include <numeric>

namespace h5prism::stream {
namespace {

using Kind = hdf5::Storage::Kind;

constexpr std::uint64_t kRunBytes = 64U << 10;   // Long enough that a system call costs little.
constexpr std::uint64_t kTileBytes = 256U << 10; // Half of a small L2 cache.
constexpr std::uint64_t kSlabBytes = 4U << 20;   // Each H5Dread has a large fixed cost.

/// The stored grid as a selection sees it. Under a step that does not divide the chunk, the borders recur
/// only every few chunks; if those are too many, one chunk in several is cut.
Tiling chunksWithin(const Selection& selection, const Extents& chunk) {
    Extents cell;
    Coordinates phase;
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
        const Range& range = selection[axis];
        if (range.dropped) continue;
        if (axis >= chunk.size()) {
            cell.push_back(range.count);
            phase.push_back(0);
            continue;
        }
        constexpr std::uint64_t kMostChunks = 8;
        const auto step = static_cast<std::uint64_t>(std::abs(range.step));
        const std::uint64_t period = chunk[axis] / std::gcd(chunk[axis], step);
        const std::uint64_t within = range.start % chunk[axis];
        const std::uint64_t inFirst = (range.step > 0 ? chunk[axis] - 1 - within : within) / step + 1;
        cell.push_back(step >= chunk[axis] ? 1 : std::min(period, chunk[axis] / step * kMostChunks));
        phase.push_back(cell.back() - inFirst % cell.back());
    }
    return {selectedExtents(selection), std::move(cell), std::move(phase)};
}

} // namespace

Array::Array(std::shared_ptr<const StoredArray> stored, Selection selection, const ValueForm& form)
    : stored_(std::move(stored)),
      unpacking_(std::make_shared<Unpacking>(stored_->storedType, stored_->packing, form)),
      selection_(std::move(selection)),
      extents_(selectedExtents(selection_)) {}

Array Array::open(const Source& source) { return open(hdf5::locate(source), source.raw); }

Array Array::open(const hdf5::Located& located, bool raw) {
    return {std::make_shared<const StoredArray>(located, raw, false), located.selection, {}};
}

Array Array::viaLibhdf5() const {
    return {std::make_shared<const StoredArray>(stored_->located, stored_->raw, true), selection_,
            unpacking_->form()};
}

DType Array::dtype() const { return unpacking_->dtype(); }

DType Array::valueType() const { return unpacking_->valueType(); }

std::uint64_t Array::bytes() const { return checkedProduct(elementCount(extents_), byteSize(dtype())); }

std::string Array::name() const {
    return stored_->located.source.text() + formatSlice(selection_, stored_->located.extents);
}

const std::vector<FileVersion>& Array::files() const { return stored_->files; }

std::string Array::valuesKey() const {
    return stored_->fieldKey.empty() ? "" : stored_->fieldKey + ' ' + unpacking_->key();
}

std::string Array::key() const {
    return stored_->fieldKey.empty() ? ""
                                     : valuesKey() + ' ' + formatSlice(selection_, stored_->located.extents);
}

std::vector<std::string> Array::notes(std::optional<std::uint64_t> missing) const {
    std::vector<std::string> notes = stored_->packing.explained(missing);
    if (isWideInteger(stored_->storedType) && !isInteger(dtype()))
        notes.emplace_back("64-bit integers are rounded to float64 here, which changes those beyond 2^53.");
    return notes;
}

bool Array::marksMissing() const { return stored_->packing.marksMissing(); }

MissingMark Array::missingMark() const {
    return marksMissing() && !unpacking_->form().isNeutral() ? MissingMark(unpacking_->missingBits())
                                                             : std::nullopt;
}

Array Array::withExactIntegers() const {
    return {stored_, selection_, {.missing = MissingAs::Mark, .part = unpacking_->form().part}};
}

Array Array::withNeutral(MissingAs neutral) const {
    return {stored_, selection_, {neutral, unpacking_->form().part}};
}

Array Array::withPart(ComplexPart part) const {
    ValueForm form = unpacking_->form();
    form.part = part;
    return {stored_, selection_, form};
}

std::optional<ConstTensor> Array::fixedMask(const Job& job) const {
    const PixelMask* const mask = stored_->mask.get();
    if (mask == nullptr || !mask->isFixed()) return std::nullopt;
    return mask->whole(job).view().sliced(lastRanges(selection_, mask->rank()));
}

Array Array::sliced(const Selection& selection) const {
    Array part = *this;
    part.selection_ = compose(selection_, selection);
    part.extents_ = selectedExtents(part.selection_);
    return part;
}

bool Array::isCompressed() const { return stored_->isFiltered(); }

std::uint64_t Array::readCostPerValue() const {
    constexpr std::uint64_t kPassedOverPerByte = 16;
    constexpr std::uint64_t kCallBytes = 4096; // Beyond this, a gap is jumped.
    const hdf5::Located& located = stored_->located;
    std::uint64_t read = located.type->size; // For each value that is taken.
    std::uint64_t gap = 1;
    for (std::size_t axis = located.space.extents.size(); axis-- > 0 && elementCount(extents_) != 0;) {
        const Range& range = selection_[axis];
        const std::uint64_t step = std::abs(range.step);
        if (stored_->isFiltered()) {
            const std::uint64_t chunk = stored_->chunk()[axis];
            read *= chunk / std::min(range.count, divideUp(chunk, step));
        } else if (range.count > 1) {
            read *= std::min(gap * step, kCallBytes);
            break;
        }
        gap *= located.space.extents[axis];
    }
    return std::max<std::uint64_t>(byteSize(dtype()), std::min(read, kCallBytes) / kPassedOverPerByte);
}

Tiling Array::grain() const {
    const Extents& chunk = stored_->chunk();
    const bool isOpaque = stored_->kind() == Kind::Opaque || (stored_->map && stored_->map->needsLibrary());
    // A field of a wide struct costs the whole struct to read.
    const std::uint64_t costBytes = std::max<std::uint64_t>(
        readCostPerValue(), stored_->located.type->size /
                                std::max<std::uint64_t>(elementCount(stored_->located.leaf.extents), 1));
    const std::uint64_t elements = (isOpaque ? kSlabBytes : kRunBytes) / costBytes;
    if (!chunk.empty() && (stored_->isFiltered() || stored_->chunkBytes() <= 2 * kTileBytes))
        return chunksWithin(selection_, chunk);
    const Extents block = chunk.empty() ? extents_ : chunksWithin(selection_, chunk).tileExtents();
    Extents run = tileInRows(block, elements).cell();
    for (std::size_t axis = 0; axis < run.size(); ++axis) {
        if (run[axis] < block[axis] && run[axis] > 1)
            run[axis] -= run[axis] % 2; // Kernels take rows in pairs.
    }
    return {extents_, std::move(run)};
}

Tiling Array::runs() const { return grain().joinedInRows(kRunBytes / readCostPerValue()); }

Tiling Array::tiles() const { return grain().joinedInRows(kTileBytes / readCostPerValue()); }

bool Array::isUnwritten(const Box& box) const {
    // A mask, or a scale for each channel, makes one stored value into many.
    if (stored_->mask || !stored_->packing.channelScales.empty()) return false;
    if (stored_->plain || stored_->located.padding || elementCount(box.extents) == 0) return false;
    const Selection selection = compose(selection_, selectBox(box));
    if (stored_->map) return stored_->map->cover(selection) == hdf5::VirtualMap::Cover::None;
    return stored_->storage.isUnwritten(stored_->cellsAround(selection));
}

void Array::requireReadable() const { stored_->requireSources(selection_); }

void Array::requireUnchanged() const { stored_->requireUnchanged(); }

} // namespace h5prism::stream
