#pragma once

#include "engine/core/tile_loop.hpp"
#include "engine/ops/reduce/division.hpp"
#include "engine/ops/reduce/totals.hpp"

#include <mutex>

namespace h5prism::ops {

/// What a TileLoop does to fold a whole input into Totals on the CPU.
class CpuFolding {
public:
    /// One batch's own states, for the results that other batches add to as well.
    struct Partial {
        struct Side {
            std::vector<States> own;
            /// Those, and the totals that no other batch touches. Empty until the batch adds to them.
            std::vector<States*> all;
        };
        Side values;
        Side flags;
    };

    /// The totals must outlive it. `memory` bounds the tiles and the partial results.
    CpuFolding(Totals& totals, const Reading& reading, std::uint64_t memory);

    [[nodiscard]] const Division& division() const { return division_; }
    [[nodiscard]] std::uint64_t partialBytes() const;

    /// Call it once, before the first tile. It is the first to touch the totals' memory.
    void start();
    /// `flags` has bytes that are 1 for the tile's missing values, if it has any.
    void add(const TileLoop::Step& step, const ConstTensor& values, const std::optional<ConstTensor>& flags,
             Partial& partial);
    void merge(Partial& partial);

private:
    /// The totals that one tensor is folded into: the values, or the flags of the missing ones.
    struct Targets {
        std::vector<States*> exclusive; ///< No two batches touch a state at once, so they need no partials.
        std::vector<States*> shared;

        void add(const Box& batch, const Box& box, const ConstTensor& tensor, Partial::Side& side) const;
        void merge(Partial::Side& side, const std::function<void(States&, const States&)>& mergeOne) const;
    };

    [[nodiscard]] Targets targetsAmong(std::vector<States>& totals) const;
    void addBox(const Box& batch, const Box& box, const ConstTensor& values,
                const std::optional<ConstTensor>& flags, Partial& partial);
    void noteOverflow();

    Totals& totals_;
    MissingCounts* missing_;
    Division division_;
    Targets values_;
    Targets flags_;
    std::vector<std::mutex> bandLocks_;
};

} // namespace h5prism::ops
