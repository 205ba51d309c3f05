#pragma once

#include "engine/datasets/contract/contract.hpp"
#include "engine/ops/contract/einsum.hpp"
#include "engine/stream/pass.hpp"

namespace h5prism::datasets {

/// A contraction on one device, cut twice along its modes: into tiles whose tensors fit the memory,
/// and each tile into slices that are quick enough to cancel and whose workspace fits.
class TiledContraction {
public:
    /// The contraction and the pass must outlive this.
    TiledContraction(const Contraction& contraction, const stream::Pass& pass);

    [[nodiscard]] ContractionPlan plan() const;
    void run(const Contraction::Sink& sink) const;

private:
    class TileWorker;

    /// A tile or a slice.
    struct Term {
        Box box;
        /// The term's place among those that are summed into the same box of the result.
        bool isFirst = true;
        bool isLast = true;
    };

    /// How many boxes of that size lie within `extents`, along each mode in the order of the loops.
    [[nodiscard]] Extents termCounts(const Extents& extents, const Extents& cell) const;
    /// The box at that place among them. Those that are summed into one result follow each other.
    [[nodiscard]] Term termAt(const Coordinates& at, const Extents& extents, const Extents& cell) const;
    [[nodiscard]] double boxCount(const Extents& extents, const Extents& cell) const;
    /// The bytes of input number `tensor`. The number after the last input stands for the result.
    [[nodiscard]] double bytesOf(std::size_t tensor, const Extents& modes) const;
    [[nodiscard]] double tileBytes(const Extents& tile) const;
    /// The bytes that are moved, with what whole chunks and short contiguous ranges add to their cost.
    [[nodiscard]] double transferCost(const Extents& tile) const;
    [[nodiscard]] Extents chunkOfModes() const;
    /// Returns false, and changes nothing, unless each core can take small tiles of its own at little cost.
    bool chooseTilesForCores(double bytes);
    void chooseTile(double bytes);
    void chooseSlice(double workspaceBytes);
    /// Makes more tiles of a long computation, however many ranks there are to share them.
    void cutTileForRanks();

    const Contraction& whole_;
    const std::vector<stream::Array> inputs_;
    const stream::Pass& pass_;
    const ops::Context& context_;
    const Job& job_;
    /// The result's modes, then the summed ones.
    Axes loopOrder_;
    Extents tile_;
    Extents slice_;
    bool isTilePerCore_ = false;
    ops::Preference preference_;
};

} // namespace h5prism::datasets
