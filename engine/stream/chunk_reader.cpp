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

constexpr std::uint64_t kSmallChunkBytes = 16U << 10; // Read whole, and many at a time.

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

ChunkReader::ChunkReader(const Array& array, const Job& job, Visits visits)
    : ChunkWalk(array, job), isNative_(hdf5::isNative(type())), bytes_(isLargeAndDense(array)) {
    if (dataset().kind() == Kind::Opaque || elementCount(array.extents()) == 0) return;
    if (visits == Visits::InBands) {
        open_.emplace();
        return;
    }
    const bool isContiguous = dataset().kind() == Kind::Contiguous;
    if (dataset().datasetKey.empty() || (!isContiguous && !dataset().isFiltered())) return;
    const std::uint64_t blocks = isContiguous ? elementCount(grid()) : dataset().chunksMet(array.selection());
    const std::uint64_t slotBytes = isContiguous ? blockBytes() : dataset().chunkBytes();
    const std::uint64_t capacity = hostCacheBytes(job);
    shelf_.emplace(dataset().datasetKey, dataset().files, slotBytes, blocks, capacity);
    // Going through more than the cache holds would only push out what is there, and then itself.
    keeps_ = (visits == Visits::Many || hdf5::isSlow(dataset().pipeline())) &&
             blocks <= capacity / 4 * 3 / slotBytes;
}

void ChunkReader::read(const Selection& selection, std::byte* target, const Strides& targetStrides) {
    if (open_) open_->startTile();
    walk(selection, target, targetStrides);
}

hdf5::StorageReader& ChunkReader::bytes() {
    bytes_.turnTo(storage());
    return bytes_;
}

void ChunkReader::takeContiguous(const Selection& selection, const Piece& piece) {
    // The system's page cache already keeps these bytes. A copy pays only if few of them are wanted at a
    // time.
    const StridedRead plan(type(), piece);
    if (!keeps_ || dataset().kind() == Kind::Virtual || !plan.isWasteful())
        return plan.run(storedAt(*storage().offset()), scratch_);
    forEachPart(selection, piece.target, piece.targetStrides,
                [this](const Part& part) { pack(load(part.cell), part.piece); });
}

void ChunkReader::takeChunk(const Part& part, const hdf5::ChunkIndex::Entry* entry) {
    const Piece& piece = part.piece;
    if (entry != nullptr && storage().index()->hasOffsets() && !storage().isFiltered() &&
        entry->bytes == blockBytes()) {
        if (blockBytes() <= kSmallChunkBytes)
            return pack(bytes().readStored(*entry, part.following).data(), piece);
        return StridedRead(type(), piece).run(storedAt(entry->offset), scratch_);
    }
    if (open_ && takeBand(part, entry)) return;
    const std::byte* const chunk =
        load(part.cell, part.following, isWholeChunk(part) ? piece.target : nullptr);
    if (chunk == nullptr) takeThroughLibrary(part.selection, piece.target, piece.targetStrides);
    else if (chunk != piece.target) pack(chunk, piece);
}

bool ChunkReader::takeBand(const Part& part, const hdf5::ChunkIndex::Entry* entry) {
    if (blockBytes() > hdf5::kMaxChunkBytes) return false;
    OpenChunks::Chunk* const chunk =
        open_->open(bytes(), {source(), ravel(part.cell, grid())}, part.cell, entry);
    if (chunk == nullptr) return false;
    StridedRead(type(), part.piece)
        .run([&](std::uint64_t offset, std::span<std::byte> to) { chunk->read(bytes_, offset, to); },
             scratch_);
    return true;
}

StridedRead::ReadBytes ChunkReader::storedAt(std::uint64_t start) {
    return [&reader = bytes(), start](std::uint64_t offset, std::span<std::byte> to) {
        reader.readBytes(start + offset, to);
    };
}

bool ChunkReader::isWholeChunk(const Part& part) const {
    const Piece& piece = part.piece;
    std::uint64_t bytes = type().size;
    for (std::size_t axis = 0; axis < piece.extents.size(); ++axis) {
        if (piece.extents[axis] > 1 && piece.strides[axis] != piece.targetStrides[axis]) return false;
        bytes *= piece.extents[axis];
    }
    return isNative_ && piece.offset == 0 && bytes == blockBytes();
}

void ChunkReader::takeThroughLibrary(const Selection& selection, std::byte* target,
                                     const Strides& targetStrides) {
    constexpr std::uint64_t kSlabBytes = 8U << 20; // No other thread can use libhdf5 during a slab.
    const Extents counts = countsOf(selection);
    Selection undropped = selection;
    for (Range& range : undropped) range.dropped = false;
    const std::uint64_t slabBytes = std::max(kSlabBytes, dataset().isFiltered() ? dataset().chunkBytes() : 0);
    const Tiling slabs = tileInRows(counts, slabBytes / type().size);
    for (std::uint64_t index = 0; index < slabs.size(); ++index) {
        job().throwIfStopped();
        const Box box = slabs[index];
        const Selection slab = compose(undropped, selectBox(box));
        dataset().requireReadable(slab);
        const hdf5::Values values = hdf5::readValues(dataset().located, slab);
        std::byte* to = target;
        for (std::size_t axis = 0; axis < counts.size(); ++axis)
            to += static_cast<std::int64_t>(box.origin[axis]) * targetStrides[axis];
        hdf5::packNumbers(*values.type, values.first, values.strides, box.extents, to, targetStrides);
    }
}

void ChunkReader::pack(const std::byte* block, const Piece& piece) const {
    const std::byte* const first = block + piece.offset;
    if (isNative_)
        copyStrided(piece.target, piece.targetStrides, first, piece.strides, piece.extents, type().size);
    else hdf5::packNumbers(type(), first, piece.strides, piece.extents, piece.target, piece.targetStrides);
}

void ChunkReader::takeFill(const std::byte* element, const Piece& piece, bool /*isBackground*/) {
    pack(element, piece);
}

const std::byte* ChunkReader::load(const Coordinates& cell, std::uint64_t following, std::byte* place) {
    const hdf5::Storage& storage = this->storage();
    const ChunkShelf::Name name{source(), ravel(cell, grid())};
    if (loaded_ && loadedName_ == name) return loaded_.get();
    loadedName_ = name;
    loaded_ = shelf_ ? shelf_->find(name) : nullptr;
    if (loaded_) return loaded_.get();

    if (blockBytes() > hdf5::kMaxChunkBytes) {
        throw Error(Status::LimitExceeded, dataset().located.dataset.name() + " has chunks of " +
                                               formatBytes(blockBytes()) + "; the limit is " +
                                               formatBytes(hdf5::kMaxChunkBytes));
    }
    const std::span room(keeps_             ? shelf_->room()
                         : place != nullptr ? place
                                            : ownBlock_.reserve(blockBytes()),
                         blockBytes());
    if (storage.kind() == Kind::Contiguous) {
        const std::uint64_t elementBytes = dataset().located.type->size;
        Coordinates origin(cell.size());
        std::ranges::transform(cell, block(), origin.begin(), std::multiplies());
        const std::uint64_t start = ravel(origin, storage.extents());
        bytes().readBytes(
            *storage.offset() + start * elementBytes,
            room.first(std::min(blockBytes(), (elementCount(storage.extents()) - start) * elementBytes)));
    } else if (!bytes().readChunk(cell, following, room)) {
        return nullptr;
    }
    if (keeps_) loaded_ = shelf_->keep(name);
    else if (place == nullptr) loaded_ = {std::shared_ptr<void>(), room.data()};
    return room.data();
}

std::optional<ConstTensor> ChunkReader::inPlace(const Selection& selection) {
    if (open_ || dataset().kind() != Kind::Chunked || !dataset().isFiltered() || !isNative_ ||
        !dataset().located.fields.empty() || dataset().located.padding)
        return std::nullopt;
    const Box cells = dataset().cellsAround(selection);
    if (elementCount(cells.extents) != 1 || selection.back().step != 1 || selection.back().dropped)
        return std::nullopt;
    const std::byte* const chunk = load(cells.origin);
    if (chunk == nullptr) return std::nullopt;
    const Piece piece = pieceOf(selection, block());
    Strides strides;
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
        if (!selection[axis].dropped)
            strides.push_back(piece.strides[axis] / static_cast<std::int64_t>(type().size));
    }
    return ConstTensor{{dataset().storedType, selectedExtents(selection), std::move(strides)},
                       chunk + piece.offset};
}

} // namespace h5prism::stream
