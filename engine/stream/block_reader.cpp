#include "engine/stream/block_reader.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/hdf5/pack_numbers.hpp"
#include "engine/hdf5/values.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

using Kind = hdf5::Storage::Kind;

constexpr std::uint64_t kStretchBytes = 2U << 20;

/// Cuts a range where it passes from one block into the next.
std::vector<Range> splitAtBlocks(const Range& range, std::uint64_t block) {
    std::vector<Range> parts;
    for (std::uint64_t done = 0; done < range.count; done += parts.back().count) {
        const std::uint64_t start = range.at(done);
        const std::uint64_t ahead = range.step > 0 ? block - 1 - start % block : start % block;
        parts.push_back({start, std::min(ahead / std::abs(range.step) + 1, range.count - done), range.step,
                         range.dropped});
    }
    return parts;
}

Extents countsOf(const Selection& selection) {
    Extents counts(selection.size());
    std::ranges::transform(selection, counts.begin(), &Range::count);
    return counts;
}

} // namespace

BlockReader::BlockReader(const Array& array, const Job& job)
    : stored_(array.stored()), storage_(stored_.storage), type_(*stored_.located.leaf.type), job_(job) {
    const Extents& extents = stored_.located.space.extents;
    const std::uint64_t elementBytes = stored_.located.type->size;
    if (stored_.kind() == Kind::Opaque || elementCount(array.extents()) == 0) return;
    const bool chunked = stored_.kind() == Kind::Chunked;
    block_ = chunked ? storage_.chunk() : tileInRows(extents, kStretchBytes / elementBytes).cell();
    blockBytes_ = elementCount(block_) * elementBytes;

    const std::uint64_t capacity = hostCacheBytes(job);
    if (stored_.datasetKey.empty()) return;
    const std::uint64_t blocks = chunked
                                     ? std::min(elementCount(stored_.cellsAround(array.selection()).extents),
                                                elementCount(array.extents()))
                                     : Tiling(extents, block_).size();
    shelf_.emplace(stored_.datasetKey, blockBytes_, blocks, capacity);
    // Going through more than the cache holds would only push out what is there, and then itself.
    keeps_ = blocks <= capacity / 4 * 3 / blockBytes_;
}

Piece BlockReader::pieceOf(const Selection& selection, const Extents& block) const {
    const hdf5::Leaf& leaf = stored_.located.leaf;
    Piece piece{static_cast<std::int64_t>(leaf.offset), countsOf(selection), rowMajorStrides(block)};
    for (std::int64_t& stride : piece.strides)
        stride *= static_cast<std::int64_t>(stored_.located.type->size);
    piece.strides.insert(piece.strides.end(), leaf.strides.begin(), leaf.strides.end());
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
        const Range& range = selection[axis];
        piece.offset +=
            static_cast<std::int64_t>(axis < block.size() ? range.start % block[axis] : range.start) *
            piece.strides[axis];
        if (range.count > 1) piece.strides[axis] *= range.step;
    }
    return piece;
}

void BlockReader::forEachPart(const Selection& selection, const Extents& block, std::byte* target,
                              const Strides& targetStrides,
                              const std::function<void(const Part&)>& visit) const {
    std::vector<std::vector<Range>> cuts(block.size());
    Extents counts(block.size());
    for (std::size_t axis = 0; axis < block.size(); ++axis) {
        cuts[axis] = splitAtBlocks(selection[axis], block[axis]);
        counts[axis] = cuts[axis].size();
    }
    Part part{Coordinates(block.size()), selection};
    Coordinates at(block.size());
    do {
        job_.throwIfStopped();
        std::byte* partTarget = target;
        for (std::size_t axis = 0; axis < block.size(); ++axis) {
            const Range& range = part.selection[axis] = cuts[axis][at[axis]];
            part.cell[axis] = range.start / block[axis];
            partTarget += static_cast<std::int64_t>(range.start - selection[axis].start) / range.step *
                          targetStrides[axis];
        }
        part.piece = pieceOf(part.selection, block);
        part.piece.target = partTarget;
        part.piece.targetStrides = targetStrides;
        visit(part);
    } while (advance(at, counts));
}

void BlockReader::read(const Selection& selection, std::byte* target, const Strides& targetStrides) {
    switch (stored_.kind()) {
    case Kind::Contiguous: return readContiguous(selection, target, targetStrides);
    case Kind::Chunked:
        return forEachPart(selection, block_, target, targetStrides,
                           [this](const Part& part) { readPartOfChunk(part); });
    case Kind::Opaque: return readThroughLibrary(selection, target, targetStrides);
    }
}

void BlockReader::readContiguous(const Selection& selection, std::byte* target,
                                 const Strides& targetStrides) {
    Piece piece = pieceOf(selection, stored_.located.space.extents);
    piece.target = target;
    piece.targetStrides = targetStrides;
    const std::optional<std::uint64_t> offset = storage_.plainOffset({});
    if (!offset) return packFill(piece);
    // The system's page cache already keeps these bytes. A copy pays only if few of them are wanted at a
    // time.
    const StridedRead plan(type_, piece);
    if (!keeps_ || !plan.isWasteful()) return plan.run(storage_, *offset, scratch_);
    forEachPart(selection, block_, target, targetStrides,
                [this](const Part& part) { pack(load(part.cell), part.piece); });
}

void BlockReader::readPartOfChunk(const Part& part) {
    if (storage_.isUnwritten({part.cell, Extents(part.cell.size(), 1)})) return packFill(part.piece);
    if (const auto offset = storage_.plainOffset(part.cell))
        return StridedRead(type_, part.piece).run(storage_, *offset, scratch_);
    if (const std::byte* const chunk = load(part.cell)) return pack(chunk, part.piece);
    readThroughLibrary(part.selection, part.piece.target, part.piece.targetStrides);
}

void BlockReader::readThroughLibrary(const Selection& selection, std::byte* target,
                                     const Strides& targetStrides) {
    constexpr std::uint64_t kSlabBytes = 8U << 20; // No other thread can use libhdf5 during a slab.
    const Extents counts = countsOf(selection);
    Selection undropped = selection;
    for (Range& range : undropped) range.dropped = false;
    const std::uint64_t slabBytes = std::max(kSlabBytes, storage_.isFiltered() ? storage_.chunkBytes() : 0);
    const Tiling slabs = tileInRows(counts, slabBytes / type_.size);
    for (std::uint64_t index = 0; index < slabs.size(); ++index) {
        job_.throwIfStopped();
        const Box box = slabs[index];
        const Selection slab = compose(undropped, selectBox(box));
        if (!stored_.sources) hdf5::requireSources(stored_.located, slab);
        const hdf5::Values values = hdf5::readValues(stored_.located, slab);
        std::byte* to = target;
        for (std::size_t axis = 0; axis < counts.size(); ++axis)
            to += static_cast<std::int64_t>(box.origin[axis]) * targetStrides[axis];
        hdf5::packNumbers(*values.type, values.first, values.strides, box.extents, to, targetStrides);
    }
}

void BlockReader::pack(const std::byte* block, const Piece& piece) const {
    hdf5::packNumbers(type_, block + piece.offset, piece.strides, piece.extents, piece.target,
                      piece.targetStrides);
}

void BlockReader::packFill(Piece piece) const {
    piece.offset %= static_cast<std::int64_t>(stored_.located.type->size);
    std::fill_n(piece.strides.begin(), block_.size(), 0);
    pack(storage_.fill(), piece);
}

const std::byte* BlockReader::load(const Coordinates& cell) {
    if (loaded_ && loadedCell_ == cell) return loaded_.get();
    loadedCell_ = cell;
    loaded_ = shelf_ ? shelf_->find(cell) : nullptr;
    if (loaded_) return loaded_.get();

    if (blockBytes_ > hdf5::kMaxChunkBytes) {
        throw Error(Status::LimitExceeded, stored_.located.dataset.name() + " has chunks of " +
                                               formatBytes(blockBytes_) + "; the limit is " +
                                               formatBytes(hdf5::kMaxChunkBytes));
    }
    const std::span<std::byte> room =
        keeps_ ? shelf_->room() : std::span(ownBlock_.reserve(blockBytes_), blockBytes_);
    if (stored_.kind() == Kind::Contiguous) {
        const Extents& extents = stored_.located.space.extents;
        const Strides strides = rowMajorStrides(extents);
        const std::uint64_t elementBytes = stored_.located.type->size;
        std::uint64_t start = 0;
        for (std::size_t axis = 0; axis < cell.size(); ++axis)
            start += cell[axis] * block_[axis] * strides[axis];
        storage_.readBytes(*storage_.plainOffset({}) + start * elementBytes,
                           room.first(std::min(blockBytes_, (elementCount(extents) - start) * elementBytes)));
    } else if (!storage_.readChunk(cell, room, decoding_)) {
        return nullptr;
    }
    loaded_ =
        keeps_ ? shelf_->keep(cell) : std::shared_ptr<const std::byte>(std::shared_ptr<void>(), room.data());
    return loaded_.get();
}

std::optional<ConstTensor> BlockReader::inPlace(const Selection& selection) {
    if (stored_.kind() != Kind::Chunked || !storage_.isFiltered() || !hdf5::isNative(type_) ||
        !stored_.located.fields.empty())
        return std::nullopt;
    const Box cells = stored_.cellsAround(selection);
    if (elementCount(cells.extents) != 1 || selection.back().step != 1 || selection.back().dropped)
        return std::nullopt;
    const std::byte* const chunk = load(cells.origin);
    if (chunk == nullptr) return std::nullopt;
    const Piece piece = pieceOf(selection, block_);
    Strides strides;
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
        if (!selection[axis].dropped)
            strides.push_back(piece.strides[axis] / static_cast<std::int64_t>(type_.size));
    }
    return ConstTensor{{stored_.unpacking.dtype(), selectedExtents(selection), std::move(strides)},
                       chunk + piece.offset};
}

} // namespace h5prism::stream
