#pragma once

#include "engine/hdf5/objects/located.hpp"

#include <span>

namespace h5prism::hdf5 {

/// Which chunks of a dataset are written, and where. Chunks are named by their place in the grid.
class ChunkIndex {
public:
    struct Entry {
        std::uint64_t number = 0; ///< In row-major order.
        std::uint64_t offset = 0; ///< In the file.
        std::uint64_t bytes = 0;
        std::uint32_t skippedFilters = 0;
    };

    /// The index, from the cache if it is there. Null where libhdf5 would list the chunks wrongly or too
    /// slowly.
    [[nodiscard]] static std::shared_ptr<const ChunkIndex> of(const Object& dataset, const Extents& extents,
                                                              const Extents& chunk);

    /// Whether entries have offsets and sizes. Otherwise an entry says only that its chunk is written.
    [[nodiscard]] bool hasOffsets() const { return hasOffsets_; }
    /// Null if the chunk is not written.
    [[nodiscard]] const Entry* find(const Coordinates& cell) const;
    /// In the order of their numbers.
    [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
    /// The entries that follow one that `find` gave.
    [[nodiscard]] std::span<const Entry> after(const Entry& entry) const {
        return std::span(entries_).subspan(&entry - entries_.data() + 1);
    }
    [[nodiscard]] bool hasAnyIn(const Box& cells) const;
    [[nodiscard]] std::uint64_t size() const { return entries_.size(); }
    /// Of all chunks together, if it has offsets.
    [[nodiscard]] std::uint64_t storedBytes() const { return storedBytes_; }
    [[nodiscard]] std::uint64_t bytes() const { return sizeof *this + entries_.capacity() * sizeof(Entry); }

private:
    [[nodiscard]] bool list(const Object& dataset, const Extents& extents, const Extents& chunk);
    [[nodiscard]] bool probe(std::int64_t dataset, std::int64_t space, const Extents& chunk);

    bool hasOffsets_ = false;
    std::uint64_t storedBytes_ = 0;
    Extents grid_;
    std::vector<Entry> entries_; // By number.
};

} // namespace h5prism::hdf5
