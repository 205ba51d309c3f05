#include "engine/stream/open_chunks.hpp"

#include "engine/core/error.hpp"

#include <algorithm>
#include <cstring>

namespace h5prism::stream {

bool OpenChunks::suit(const hdf5::Pipeline& pipeline) {
    return pipeline.size() == 1 && pipeline[0].id == hdf5::kBitshuffleFilter;
}

OpenChunks::Chunk* OpenChunks::open(hdf5::StorageReader& reader, ChunkShelf::Name name,
                                    const Coordinates& cell, const hdf5::ChunkIndex::Entry* entry) {
    auto chunk = std::ranges::find(chunks_, std::optional(name), &Chunk::name_);
    if (chunk == chunks_.end()) {
        chunk = std::ranges::min_element(chunks_, {}, &Chunk::lastTile_);
        if (chunk == chunks_.end() || chunk->lastTile_ == tile_) chunk = chunks_.emplace(chunks_.end());
        chunk->name_.reset();
        chunk->cell_ = cell;
        if (!chunk->openInBands(reader, entry) && !chunk->decodeWhole(reader)) return nullptr;
        chunk->name_ = name;
    }
    chunk->lastTile_ = tile_;
    return &*chunk;
}

bool OpenChunks::Chunk::openInBands(hdf5::StorageReader& reader, const hdf5::ChunkIndex::Entry* entry) {
    const hdf5::Storage& storage = reader.storage();
    bands_.reset();
    if (entry == nullptr || !storage.index()->hasOffsets() || !suit(storage.pipeline()) ||
        entry->skippedFilters != 0 || storage.isStoredUnfiltered(cell_) ||
        entry->bytes > hdf5::maxEncodedBytes(storage.chunkBytes()))
        return false;
    try {
        // Chunks differ a little in size, and each new buffer is new memory to touch.
        if (entry->bytes > bytes_.size()) bytes_.reserve(entry->bytes + entry->bytes / 8);
        const std::span stored = bytes_.span().first(entry->bytes);
        reader.readBytes(entry->offset, stored);
        return bands_.emplace(storage.pipeline()[0].parameters, stored, storage.chunkBytes()).size() ==
               storage.chunkBytes();
    } catch (const Error& error) {
        if (error.status() != Status::Damaged) throw;
        return false; // Decoding it whole will name the chunk and the damage.
    }
}

bool OpenChunks::Chunk::decodeWhole(hdf5::StorageReader& reader) {
    const std::uint64_t size = reader.storage().chunkBytes();
    bands_.reset();
    return reader.readChunk(cell_, 0, {bytes_.reserve(size), size});
}

void OpenChunks::Chunk::read(hdf5::StorageReader& reader, std::uint64_t offset, std::span<std::byte> to) {
    if (!bands_) {
        std::memcpy(to.data(), bytes_.data() + offset, to.size());
        return;
    }
    try {
        bands_->decode(offset, to);
    } catch (const Error&) {
        name_.reset();
        static_cast<void>(decodeWhole(reader)); // It throws the same, and names the chunk.
        throw;
    }
}

} // namespace h5prism::stream
