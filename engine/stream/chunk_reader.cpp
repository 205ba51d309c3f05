#include "engine/stream/chunk_reader.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/hdf5/values/pack_numbers.hpp"
#include "engine/hdf5/values/values.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

using Kind = hdf5::Storage::Kind;

constexpr std::uint64_t kStretchBytes = 2U << 20;
constexpr std::uint64_t kSmallChunkBytes = 16U << 10; // Read whole, and many at a time.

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

/// Whether the array is large, and takes much of the stretch of the dataset that it lies in.
bool isLargeAndDense(const Array& array) {
    constexpr std::uint64_t kLargeBytes = 32U << 20;
    const std::uint64_t elements = elementCount(array.extents());
    if (elements < kLargeBytes / array.stored()->located.type->size + 1) return false;
    const Strides strides = rowMajorStrides(array.stored()->located.extents);
    std::uint64_t span = 1;
    for (std::size_t axis = 0; axis < strides.size(); ++axis) {
        const Range& range = array.selection()[axis];
        span += (range.count - 1) * std::abs(range.step) * strides[axis];
    }
    return elements >= span / 4;
}

} // namespace

ChunkReader::ChunkReader(const Array& array, const Job& job, bool mayKeep)
    : stored_(*array.stored()),
      type_(*stored_.located.leaf.type),
      isNative_(hdf5::isNative(type_)),
      job_(job),
      bytes_(isLargeAndDense(array)) {
    if (stored_.kind() == Kind::Opaque || elementCount(array.extents()) == 0) return;
    if (stored_.kind() != Kind::Virtual) turnTo(stored_.storage, 0);

    const bool isContiguous = stored_.kind() == Kind::Contiguous;
    if (stored_.datasetKey.empty() || (!isContiguous && !stored_.isFiltered())) return;
    std::uint64_t blocks = elementCount(grid_);
    if (!isContiguous) {
        const std::uint64_t cellBytes = elementCount(stored_.chunk()) * stored_.located.type->size;
        blocks = std::min(elementCount(stored_.cellsAround(array.selection()).extents),
                          elementCount(array.extents())) *
                 divideUp(cellBytes, stored_.chunkBytes());
        if (stored_.map) blocks = std::min(blocks, stored_.map->chunks());
    }
    const std::uint64_t slotBytes = isContiguous ? blockBytes_ : stored_.chunkBytes();
    const std::uint64_t capacity = hostCacheBytes(job);
    shelf_.emplace(stored_.datasetKey, stored_.files, slotBytes, blocks, capacity);
    // Going through more than the cache holds would only push out what is there, and then itself.
    keeps_ = mayKeep && blocks <= capacity / 4 * 3 / slotBytes;
}

void ChunkReader::turnTo(const hdf5::Storage& storage, std::uint64_t source) {
    const std::uint64_t elementBytes = stored_.located.type->size;
    bytes_.turnTo(storage);
    source_ = source;
    block_ = storage.kind() == Kind::Chunked
                 ? storage.chunk()
                 : tileInRows(storage.extents(), kStretchBytes / elementBytes).cell();
    grid_.resize(block_.size());
    std::ranges::transform(storage.extents(), block_, grid_.begin(), divideUp);
    blockBytes_ = elementCount(block_) * elementBytes;
}

Piece ChunkReader::pieceOf(const Selection& selection, const Extents& block) const {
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

void ChunkReader::forEachPart(const Selection& selection, std::byte* target, const Strides& targetStrides,
                              const std::function<void(const Part&)>& visit) const {
    /// What one axis adds to a part. A part of a small chunk leaves no time for more than adding these up.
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

void ChunkReader::read(const Selection& selection, std::byte* target, const Strides& targetStrides) {
    if (stored_.kind() == Kind::Opaque) readThroughLibrary(selection, target, targetStrides);
    else if (stored_.located.padding) readPadded(selection, target, targetStrides);
    else if (stored_.kind() == Kind::Virtual) readVirtual(selection, target, targetStrides);
    else readBlocks(selection, target, targetStrides);
}

void ChunkReader::readPadded(const Selection& selection, std::byte* target, const Strides& targetStrides) {
    const hdf5::Padding& padding = *stored_.located.padding;
    const Selection part = padding.storedPart(selection);
    if (part != selection)
        pack(padding.fill.data(), {0, countsOf(selection), Strides(selection.size()), target, targetStrides});
    for (std::size_t axis = 0; axis < part.size(); ++axis) {
        if (part[axis].count == 0) return;
        if (part[axis].step < 0)
            target +=
                static_cast<std::int64_t>(selection[axis].count - part[axis].count) * targetStrides[axis];
    }
    readBlocks(part, target, targetStrides);
}

void ChunkReader::readBlocks(const Selection& selection, std::byte* target, const Strides& targetStrides) {
    if (bytes_.storage().kind() == Kind::Contiguous) readContiguous(selection, target, targetStrides);
    else forEachPart(selection, target, targetStrides, [this](const Part& part) { readPartOfChunk(part); });
}

void ChunkReader::readContiguous(const Selection& selection, std::byte* target,
                                 const Strides& targetStrides) {
    const hdf5::Storage& storage = bytes_.storage();
    if (!storage.offset()) return packFill(storage, selection, target, targetStrides);
    Piece piece = pieceOf(selection, storage.extents());
    piece.target = target;
    piece.targetStrides = targetStrides;
    // The system's page cache already keeps these bytes. A copy pays only if few of them are wanted at a
    // time.
    const StridedRead plan(type_, piece);
    if (!keeps_ || stored_.kind() == Kind::Virtual || !plan.isWasteful())
        return plan.run(bytes_, *storage.offset(), scratch_);
    forEachPart(selection, target, targetStrides,
                [this](const Part& part) { pack(load(part.cell), part.piece); });
}

void ChunkReader::readPartOfChunk(const Part& part) {
    const hdf5::Storage& storage = bytes_.storage();
    const hdf5::ChunkIndex* const index = storage.index();
    const hdf5::ChunkIndex::Entry* const entry = index != nullptr ? index->find(part.cell) : nullptr;
    const Piece& piece = part.piece;
    if (index != nullptr && entry == nullptr)
        return packFill(storage, part.selection, piece.target, piece.targetStrides);
    if (entry != nullptr && index->hasOffsets() && !storage.isFiltered() && entry->bytes == blockBytes_) {
        if (blockBytes_ <= kSmallChunkBytes)
            return pack(bytes_.readStored(*entry, part.following).data(), piece);
        return StridedRead(type_, piece).run(bytes_, entry->offset, scratch_);
    }
    const std::byte* const chunk =
        load(part.cell, part.following, isWholeChunk(part) ? piece.target : nullptr);
    if (chunk == nullptr) readThroughLibrary(part.selection, piece.target, piece.targetStrides);
    else if (chunk != piece.target) pack(chunk, piece);
}

bool ChunkReader::isWholeChunk(const Part& part) const {
    const Piece& piece = part.piece;
    std::uint64_t bytes = type_.size;
    for (std::size_t axis = 0; axis < piece.extents.size(); ++axis) {
        if (piece.extents[axis] > 1 && piece.strides[axis] != piece.targetStrides[axis]) return false;
        bytes *= piece.extents[axis];
    }
    return isNative_ && piece.offset == 0 && bytes == blockBytes_;
}

void ChunkReader::readVirtual(const Selection& selection, std::byte* target, const Strides& targetStrides) {
    using Cover = hdf5::VirtualMap::Cover;
    const Cover cover = stored_.map->cover(selection);
    if (cover == Cover::Unknown) return readThroughLibrary(selection, target, targetStrides);
    if (cover != Cover::Whole) packFill(stored_.storage, selection, target, targetStrides);
    const auto rank = std::ssize(stored_.storage.extents());
    stored_.map->forEachShare(selection, targetStrides, [&](hdf5::VirtualMap::Share share) {
        job_.throwIfStopped();
        turnTo(share.storage, share.source);
        share.selection.insert(share.selection.end(), selection.begin() + rank, selection.end());
        share.targetStrides.insert(share.targetStrides.end(), targetStrides.begin() + rank,
                                   targetStrides.end());
        readBlocks(share.selection, target + share.targetOffset, share.targetStrides);
    });
}

void ChunkReader::readThroughLibrary(const Selection& selection, std::byte* target,
                                     const Strides& targetStrides) {
    constexpr std::uint64_t kSlabBytes = 8U << 20; // No other thread can use libhdf5 during a slab.
    const Extents counts = countsOf(selection);
    Selection undropped = selection;
    for (Range& range : undropped) range.dropped = false;
    const std::uint64_t slabBytes = std::max(kSlabBytes, stored_.isFiltered() ? stored_.chunkBytes() : 0);
    const Tiling slabs = tileInRows(counts, slabBytes / type_.size);
    for (std::uint64_t index = 0; index < slabs.size(); ++index) {
        job_.throwIfStopped();
        const Box box = slabs[index];
        const Selection slab = compose(undropped, selectBox(box));
        stored_.requireReadable(slab);
        const hdf5::Values values = hdf5::readValues(stored_.located, slab);
        std::byte* to = target;
        for (std::size_t axis = 0; axis < counts.size(); ++axis)
            to += static_cast<std::int64_t>(box.origin[axis]) * targetStrides[axis];
        hdf5::packNumbers(*values.type, values.first, values.strides, box.extents, to, targetStrides);
    }
}

void ChunkReader::pack(const std::byte* block, const Piece& piece) const {
    const std::byte* const first = block + piece.offset;
    if (isNative_)
        copyStrided(piece.target, piece.targetStrides, first, piece.strides, piece.extents, type_.size);
    else hdf5::packNumbers(type_, first, piece.strides, piece.extents, piece.target, piece.targetStrides);
}

void ChunkReader::packFill(const hdf5::Storage& storage, const Selection& selection, std::byte* target,
                           const Strides& targetStrides) const {
    const std::size_t rank = storage.extents().size();
    Piece piece = pieceOf(selection, Extents(rank, 1));
    std::fill_n(piece.strides.begin(), rank, 0);
    piece.target = target;
    piece.targetStrides = targetStrides;
    pack(storage.fill(), piece);
}

const std::byte* ChunkReader::load(const Coordinates& cell, std::uint64_t following, std::byte* place) {
    const hdf5::Storage& storage = bytes_.storage();
    const ChunkShelf::Name name{source_, ravel(cell, grid_)};
    if (loaded_ && loadedName_ == name) return loaded_.get();
    loadedName_ = name;
    loaded_ = shelf_ ? shelf_->find(name) : nullptr;
    if (loaded_) return loaded_.get();

    if (blockBytes_ > hdf5::kMaxChunkBytes) {
        throw Error(Status::LimitExceeded, stored_.located.dataset.name() + " has chunks of " +
                                               formatBytes(blockBytes_) + "; the limit is " +
                                               formatBytes(hdf5::kMaxChunkBytes));
    }
    const std::span room(keeps_             ? shelf_->room()
                         : place != nullptr ? place
                                            : ownBlock_.reserve(blockBytes_),
                         blockBytes_);
    if (storage.kind() == Kind::Contiguous) {
        const std::uint64_t elementBytes = stored_.located.type->size;
        Coordinates origin(cell.size());
        std::ranges::transform(cell, block_, origin.begin(), std::multiplies());
        const std::uint64_t start = ravel(origin, storage.extents());
        bytes_.readBytes(
            *storage.offset() + start * elementBytes,
            room.first(std::min(blockBytes_, (elementCount(storage.extents()) - start) * elementBytes)));
    } else if (!bytes_.readChunk(cell, following, room)) {
        return nullptr;
    }
    if (keeps_) loaded_ = shelf_->keep(name);
    else if (place == nullptr) loaded_ = {std::shared_ptr<void>(), room.data()};
    return room.data();
}

std::optional<ConstTensor> ChunkReader::inPlace(const Selection& selection) {
    if (stored_.kind() != Kind::Chunked || !stored_.isFiltered() || !isNative_ ||
        !stored_.located.fields.empty() || stored_.located.padding)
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
    return ConstTensor{{stored_.storedType, selectedExtents(selection), std::move(strides)},
                       chunk + piece.offset};
}

} // namespace h5prism::stream
