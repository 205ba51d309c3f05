#pragma once

#include "engine/core/job.hpp"
#include "engine/hdf5/storage/storage.hpp"

namespace h5prism::hdf5 {

/// Reads and decodes stored bytes on one thread, from one dataset at a time.
class StorageReader {
public:
    /// With `readsAround`, bytes that are not in memory are fetched together with all that lies near them.
    /// Threads that each jump through the file would otherwise wait for the disk at every jump.
    explicit StorageReader(bool readsAround = false) : readsAround_(readsAround) {}

    /// Chooses the dataset to read from, which must live until another is chosen.
    void turnTo(const Storage& storage);
    [[nodiscard]] const Storage& storage() const { return *storage_; }

    /// Throws FileChanged or Damaged if the file ends first.
    void readBytes(std::uint64_t offset, std::span<std::byte> to);
    /// A chunk as it is stored, valid until the next call. A small one is read together with those of the
    /// `following` chunks in the grid that lie right behind it.
    [[nodiscard]] std::span<const std::byte> readStored(const ChunkIndex::Entry& entry,
                                                        std::uint64_t following);
    /// A chunk, and where its `entry->bytes` stored bytes go.
    struct StoredChunk {
        const ChunkIndex::Entry* entry;
        std::byte* to;
    };
    /// Reads a batch of chunks as they are stored, straight into the caller's memory. Those that follow one
    /// another in the file take one system call together. The index must have offsets. Throws what
    /// `readBytes` does, and Cancelled.
    void readStored(std::span<const StoredChunk> chunks, const Job& job);
    /// A chunk as it is stored, where the index has no offsets. Empty if it is not written, or libhdf5 cannot
    /// find it.
    [[nodiscard]] std::span<const std::byte> readThroughLibrary(const Coordinates& origin,
                                                                std::uint32_t& skippedFilters);
    /// Decodes a whole chunk. False if only H5Dread can tell what it holds.
    [[nodiscard]] bool readChunk(const Coordinates& cell, std::uint64_t following, std::span<std::byte> to);

private:
    [[nodiscard]] const ByteSource& bytes();
    /// Reads what is in memory and returns how much that was. If that is not all, it reads ahead.
    std::size_t readFromMemory(std::uint64_t offset, std::span<std::byte> to);
    /// Returns how many bytes it read: `least` or more.
    std::size_t readAtLeast(std::size_t least, std::uint64_t offset, std::span<std::byte> to);
    /// Shows the bytes to the file's witness, if it has one, and returns them.
    std::span<const std::byte> noted(std::uint64_t offset, std::span<const std::byte> bytes) const;
    [[noreturn]] void failAtEnd(std::uint64_t offset) const;
    void requirePlausible(std::uint64_t storedBytes) const;

    bool readsAround_;
    HostBytes discarded_;
    const Storage* storage_ = nullptr;
    std::shared_ptr<const ByteSource> reopened_; // For a detached storage.
    HostBytes stored_;
    std::uint64_t storedOffset_ = 0;
    std::uint64_t storedBytes_ = 0;
    ChunkDecoder decoder_;
};

} // namespace h5prism::hdf5
