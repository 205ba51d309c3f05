#pragma once

// How the CPU divides a reduction. A tile is folded while it is in a core's cache. A batch of tiles is one
// thread's task, with partial results of its own. For a sum of floats, none of this depends on the number of
// cores, so neither do the result's bits.

#include "engine/core/tiling.hpp"
#include "engine/ops/reduce/fold.hpp"

#include <span>

namespace h5prism::ops {

/// How an input can be read.
struct Reading {
    /// Tiles are made by joining its boxes.
    Tiling smallest;
    /// The bytes that a value counts for in a tile: its own, or more.
    std::uint64_t valueBytes = 0;
    /// Those boxes can also be read a band at a time, if one thread reads all the bands of a batch in order.
    bool allowsBands = false;
    /// Batches of floats may be larger than one process needs, so that ranks have less to exchange.
    bool allowsLongBatches = true;
};

struct Division {
    /// For the sum of large frames, a partial result would be as large as several frames, and merging it
    /// would take longer than the sum. Where the order cannot change a bit, all batches add straight to that
    /// result instead, each holding a lock on one band of it at a time.
    struct Bands {
        std::size_t fold = 0;
        std::size_t axis = 0;
        std::uint64_t length = 0; ///< Bands start at its multiples.
    };

    Tiling tiles;
    Tiling batches;
    /// The partial results of one batch.
    std::uint64_t partialBytes = 0;
    std::optional<Bands> bands{};
    /// Each tile is a band of rows from all the frames of its batch.
    bool tilesAreBands = false;
};

/// `memory` bounds the tiles and the partial results.
[[nodiscard]] Division divide(const Reading& reading, std::span<const Fold> folds, std::uint64_t memory);

/// How many of the boxes go into each element of the fold's result.
[[nodiscard]] std::uint64_t boxesPerResult(const Tiling& tiling, const Fold& fold);

} // namespace h5prism::ops
