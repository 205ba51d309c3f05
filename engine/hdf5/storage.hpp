#pragma once

#include "engine/hdf5/chunk_index.hpp"
#include "engine/hdf5/filters/pipeline.hpp"

#include <mutex>

namespace h5prism::hdf5 {

/// Where a dataset's bytes are, so that threads can read and decode them outside libhdf5's lock.
class Storage {
public:
    enum class Kind : std::uint8_t {
        Contiguous,
        Chunked,
        Opaque, ///< Only H5Dread can read it.
    };

    /// One thread's buffers.
    struct Scratch {
        HostBytes stored;
        ChunkDecoder decoder;
    };

    /// `located` must outlive it.
    explicit Storage(const Located& located);

    [[nodiscard]] Kind kind() const { return kind_; }
    /// Empty unless the dataset is chunked, whoever reads it.
    [[nodiscard]] const Extents& chunk() const { return chunk_; }
    [[nodiscard]] std::uint64_t chunkBytes() const { return chunkBytes_; }
    [[nodiscard]] bool isFiltered() const { return !pipeline_.empty(); }
    /// One element, as unwritten storage reads.
    [[nodiscard]] const std::byte* fill() const { return fill_.data(); }

    /// True if none of these chunks is written. A dataset without chunks counts as one.
    [[nodiscard]] bool isUnwritten(const Box& cells) const;
    /// Where the elements of a chunk lie in the file, if they can be read there as they are.
    [[nodiscard]] std::optional<std::uint64_t> plainOffset(const Coordinates& cell) const;
    /// Throws FileChanged or Damaged if the file ends first.
    void readBytes(std::uint64_t offset, std::span<std::byte> to) const;
    /// Decodes a whole chunk. False if only H5Dread can tell what it holds.
    [[nodiscard]] bool readChunk(const Coordinates& cell, std::span<std::byte> to, Scratch& scratch) const;

private:
    void readChunking(std::int64_t creation);
    void readFill(std::int64_t creation);
    [[nodiscard]] const ChunkIndex* index() const;
    [[nodiscard]] bool isStoredUnfiltered(const Coordinates& cell) const;

    const Located& located_;
    Kind kind_ = Kind::Opaque;
    std::optional<std::uint64_t> offset_;
    Extents chunk_;
    std::uint64_t chunkBytes_ = 0;
    Pipeline pipeline_;
    bool filtersEdges_ = true;
    std::vector<std::byte> fill_;
    mutable std::mutex indexMutex_;
    mutable std::atomic<bool> indexed_ = false;
    mutable std::shared_ptr<const ChunkIndex> index_;
};

} // namespace h5prism::hdf5
