#pragma once

#include "engine/hdf5/filters/bitshuffle_chunk.hpp"
#include "engine/hdf5/storage/storage_reader.hpp"
#include "engine/stream/resident.hpp"

#include <deque>

namespace h5prism::stream {

/// The chunks that one thread is reading a band of rows at a time. They stay as they are stored, and each
/// band is decoded straight into the core's cache. So a sum can add the same rows of many large frames at
/// once.
class OpenChunks {
public:
    class Chunk {
    public:
        /// A range of the decoded bytes.
        void read(hdf5::StorageReader& reader, std::uint64_t offset, std::span<std::byte> to);

    private:
        friend class OpenChunks;

        [[nodiscard]] bool openInBands(hdf5::StorageReader& reader, const hdf5::ChunkIndex::Entry* entry);
        [[nodiscard]] bool decodeWhole(hdf5::StorageReader& reader);

        std::optional<ChunkShelf::Name> name_;
        Coordinates cell_;
        std::uint64_t lastTile_ = 0;
        /// As it is stored if `bands_` is set, and else decoded.
        HostBytes bytes_;
        std::optional<hdf5::BitshuffleChunk> bands_;
    };

    /// Whether chunks with these filters can be decoded a band at a time.
    [[nodiscard]] static bool suit(const hdf5::Pipeline& pipeline);

    /// From now on, chunks that only earlier tiles needed may make way for others.
    void startTile() { ++tile_; }
    /// A chunk of the reader's storage. Null if only H5Dread can tell what it holds.
    [[nodiscard]] Chunk* open(hdf5::StorageReader& reader, ChunkShelf::Name name, const Coordinates& cell,
                              const hdf5::ChunkIndex::Entry* entry);

private:
    std::deque<Chunk> chunks_;
    std::uint64_t tile_ = 0;
};

} // namespace h5prism::stream
