#pragma once

// How the CPU divides a reduction. A tile is folded while it is in a core's cache. A batch of tiles is one
// thread's task, with partial results of its own. For a sum of floats, none of this depends on the number of
// cores, so neither do the result's bits.

#include "engine/core/tiling.hpp"
#include "engine/ops/reduce/fold.hpp"

#include <span>

namespace h5prism::ops {

struct Division {
    Tiling tiles;
    Tiling batches;
    /// The partial results of one batch.
    std::uint64_t partialBytes = 0;
};

/// Tiles are made by joining the boxes of `smallest`. `memory` bounds the partial results.
[[nodiscard]] Division divide(const Tiling& smallest, std::size_t elementBytes, std::span<const Fold> folds,
                              std::uint64_t memory);

/// How many of the boxes go into each element of the fold's result.
[[nodiscard]] std::uint64_t boxesPerResult(const Tiling& tiling, const Fold& fold);

} // namespace h5prism::ops
