#pragma once

#include "engine/core/tiling.hpp"

#include <functional>
#include <optional>

namespace h5prism {

/// The loop over an array's tiles. Each worker takes one batch of tiles at a time, and what the batches give
/// is merged in their order, so that a result's bits do not depend on timing.
class TileLoop {
public:
    /// Whether all of a box is known to repeat one value, as unwritten storage does.
    using IsUniform = std::function<bool(const Box&)>;

    struct Step {
        Box tile;
        Box batch;
        std::uint64_t batchIndex = 0;
        unsigned worker = 0;
        /// Where the batch's partial result belongs. No other batch has this slot until that is merged.
        std::size_t slot = 0;
        bool startsBatch = true;
        /// The tile is uniform. It is then a batch by itself, and may be of any size.
        bool isUniform = false;
    };
    struct Body {
        std::function<void(const Step&)> visit;
        /// If set, called for each finished batch, in order and never twice at once.
        std::function<void(std::size_t slot)> merge{};
        /// If set, called a few times a second on the caller's thread, while no worker runs.
        std::function<void()> onPause{};
    };

    /// Covers `box` of the array that the tilings cut. Each batch is made of whole tiles; without `batches`,
    /// of one. `isUniform` may be empty.
    TileLoop(Tiling tiles, std::optional<Tiling> batches, const Box& box, IsUniform isUniform = {});

    /// The number of batches.
    [[nodiscard]] std::uint64_t size() const { return size_; }
    /// How many values lie in large uniform regions.
    [[nodiscard]] std::uint64_t uniformValues() const { return uniformValues_; }

    /// `slots` is at least `workers`. More let the others go on while one worker is slow.
    void run(unsigned workers, std::size_t slots, const Body& body) const {
        run(0, size_, workers, slots, body);
    }
    /// The same for the batches from `first` up to, but not including, `end`.
    void run(std::uint64_t first, std::uint64_t end, unsigned workers, std::size_t slots,
             const Body& body) const;

private:
    /// A box that is either uniform and one batch, or cut into batches.
    struct Region {
        Box box;
        Tiling batches;
        bool isUniform = false;
        std::uint64_t firstBatch = 0;
    };
    class Run;

    void addRegions(const Tiling& batches, const Box& box);
    [[nodiscard]] Step firstStepOf(std::uint64_t batchIndex) const;

    Tiling tiles_;
    bool hasBatches_;
    IsUniform isUniform_;
    std::vector<Region> regions_;
    std::uint64_t size_ = 0;
    std::uint64_t uniformValues_ = 0;
};

} // namespace h5prism
