#include "engine/stream/chunk_walk.hpp"

#include "engine/stream/array.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

using Kind = hdf5::Storage::Kind;

/// Contiguous data is cached in blocks of about this size.
constexpr std::uint64_t kContiguousBlockBytes = 2U << 20;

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

} // namespace

Extents ChunkWalk::countsOf(const Selection& selection) {
    Extents counts(selection.size());
    std::ranges::transform(selection, counts.begin(), &Range::count);
    return counts;
}

ChunkWalk::ChunkWalk(const Array& array, const Job& job) : stored_(*array.stored()), job_(job) {
    const bool hasOwnBytes = stored_.kind() != Kind::Opaque && stored_.kind() != Kind::Virtual;
    if (hasOwnBytes && elementCount(array.extents()) != 0) turnTo(stored_.storage, 0);
}

void ChunkWalk::turnTo(const hdf5::Storage& storage, std::uint64_t source) {
    const std::uint64_t elementBytes = stored_.located.type->size;
    storage_ = &storage;
    source_ = source;
    block_ = storage.kind() == Kind::Chunked
                 ? storage.chunk()
                 : tileInRows(storage.extents(), kContiguousBlockBytes / elementBytes).cell();
    grid_.resize(block_.size());
    std::ranges::transform(storage.extents(), block_, grid_.begin(), divideUp);
    blockBytes_ = elementCount(block_) * elementBytes;
}

Piece ChunkWalk::pieceOf(const Selection& selection, const Extents& block) const {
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

void ChunkWalk::forEachPart(const Selection& selection, std::byte* target, const Strides& targetStrides,
                            const std::function<void(const Part&)>& visit) const {
    /// What one axis adds to a part. It is worked out beforehand, because small chunks make very many parts.
    struct Cut {
        Range range;
        std::uint64_t cell;
        std::int64_t offset;
        std::int64_t targetOffset;
    };
    const std::size_t rank = block_.size();
    Part part{Coordinates(rank), selection};
    for (Range& range : std::span(part.selection).first(rank)) range = {0, 1};
    part.piece = pieceOf(part.selection, block_);
    part.piece.targetStrides = targetStrides;
    const std::int64_t leafOffset = part.piece.offset;

    std::vector<std::vector<Cut>> cuts(rank);
    Extents counts(rank);
    std::uint64_t run = 1; // Parts in a row whose cells follow one another in the grid.
    bool runGoesOn = true;
    for (std::size_t axis = rank; axis-- > 0;) {
        const Range& whole = selection[axis];
        std::int64_t& stride = part.piece.strides[axis];
        std::int64_t done = 0;
        for (const Range& range : splitAtBlocks(whole, block_[axis])) {
            cuts[axis].push_back({range, range.start / block_[axis],
                                  static_cast<std::int64_t>(range.start % block_[axis]) * stride,
                                  done * targetStrides[axis]});
            done += static_cast<std::int64_t>(range.count);
        }
        counts[axis] = cuts[axis].size();
        if (whole.count > counts[axis]) stride *= whole.step;
        runGoesOn = runGoesOn && cuts[axis].back().cell - cuts[axis].front().cell + 1 == counts[axis];
        run *= runGoesOn ? counts[axis] : 1;
        runGoesOn = runGoesOn && counts[axis] == grid_[axis];
    }

    Coordinates at(rank);
    do {
        job_.throwIfStopped();
        part.piece.offset = leafOffset;
        part.piece.target = target;
        part.following = (part.following == 0 ? run : part.following) - 1;
        for (std::size_t axis = 0; axis < rank; ++axis) {
            const Cut& cut = cuts[axis][at[axis]];
            part.cell[axis] = cut.cell;
            part.selection[axis] = cut.range;
            part.piece.extents[axis] = cut.range.count;
            part.piece.offset += cut.offset;
            part.piece.target += cut.targetOffset;
        }
        visit(part);
    } while (advance(at, counts));
}

void ChunkWalk::walk(const Selection& selection, std::byte* target, const Strides& targetStrides) {
    if (stored_.kind() == Kind::Opaque) takeThroughLibrary(selection, target, targetStrides);
    else if (stored_.located.padding) walkPadded(selection, target, targetStrides);
    else if (stored_.kind() == Kind::Virtual) walkVirtual(selection, target, targetStrides);
    else walkBlocks(selection, target, targetStrides);
}

void ChunkWalk::walkPadded(const Selection& selection, std::byte* target, const Strides& targetStrides) {
    const hdf5::Padding& padding = *stored_.located.padding;
    const Selection part = padding.storedPart(selection);
    if (part != selection)
        takeFill(padding.fill.data(),
                 {0, countsOf(selection), Strides(selection.size()), target, targetStrides}, true);
    for (std::size_t axis = 0; axis < part.size(); ++axis) {
        if (part[axis].count == 0) return;
        if (part[axis].step < 0)
            target +=
                static_cast<std::int64_t>(selection[axis].count - part[axis].count) * targetStrides[axis];
    }
    walkBlocks(part, target, targetStrides);
}

void ChunkWalk::walkBlocks(const Selection& selection, std::byte* target, const Strides& targetStrides) {
    const auto takeUnwritten = [this](const Selection& some, std::byte* to, const Strides& toStrides) {
        takeFill(storage_->fill(), pieceOfFill(*storage_, some, to, toStrides), false);
    };
    if (storage_->kind() == Kind::Contiguous) {
        if (!storage_->offset()) return takeUnwritten(selection, target, targetStrides);
        Piece piece = pieceOf(selection, storage_->extents());
        piece.target = target;
        piece.targetStrides = targetStrides;
        return takeContiguous(selection, piece);
    }
    const hdf5::ChunkIndex* const index = storage_->index();
    forEachPart(selection, target, targetStrides, [&](const Part& part) {
        const hdf5::ChunkIndex::Entry* const entry = index != nullptr ? index->find(part.cell) : nullptr;
        if (index != nullptr && entry == nullptr)
            takeUnwritten(part.selection, part.piece.target, targetStrides);
        else takeChunk(part, entry);
    });
}

void ChunkWalk::walkVirtual(const Selection& selection, std::byte* target, const Strides& targetStrides) {
    using Cover = hdf5::VirtualMap::Cover;
    const Cover cover = stored_.map->cover(selection);
    if (cover == Cover::Unknown) return takeThroughLibrary(selection, target, targetStrides);
    if (cover != Cover::Whole)
        takeFill(stored_.storage.fill(), pieceOfFill(stored_.storage, selection, target, targetStrides),
                 true);
    const auto rank = std::ssize(stored_.storage.extents());
    stored_.map->forEachSourceRead(selection, targetStrides, [&](hdf5::VirtualMap::SourceRead read) {
        job_.throwIfStopped();
        turnTo(read.storage, read.source);
        read.selection.insert(read.selection.end(), selection.begin() + rank, selection.end());
        read.targetStrides.insert(read.targetStrides.end(), targetStrides.begin() + rank,
                                  targetStrides.end());
        walkBlocks(read.selection, target + read.targetOffset, read.targetStrides);
    });
}

Piece ChunkWalk::pieceOfFill(const hdf5::Storage& storage, const Selection& selection, std::byte* target,
                             const Strides& targetStrides) const {
    const std::size_t rank = storage.extents().size();
    Piece piece = pieceOf(selection, Extents(rank, 1));
    std::fill_n(piece.strides.begin(), rank, 0);
    piece.target = target;
    piece.targetStrides = targetStrides;
    return piece;
}

} // namespace h5prism::stream
