#pragma once

#include "engine/hdf5/located.hpp"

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

    /// From a cache if it can. Null where libhdf5 cannot list the chunks rightly, or quickly.
    [[nodiscard]] static std::shared_ptr<const ChunkIndex> of(const Located& located, const Extents& chunk);
    /// Whether entries have the right offsets; older libraries leave out the user block.
    [[nodiscard]] static bool hasOffsets();
    static void forgetAll();

    /// Null if the chunk is not written.
    [[nodiscard]] const Entry* find(const Coordinates& cell) const;
    [[nodiscard]] bool hasAnyIn(const Box& cells) const;

private:
    [[nodiscard]] std::uint64_t numberOf(const Coordinates& cell) const;
    [[nodiscard]] bool list(const Located& located, const Extents& chunk);

    Extents grid_;
    std::vector<Entry> entries_; // By number.
};

} // namespace h5prism::hdf5
