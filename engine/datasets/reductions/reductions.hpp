#pragma once

// The reductions that do not fold dense tiles. Summation::run calls them.

#include "engine/datasets/summation.hpp"

namespace h5prism::datasets {

/// The standard deviations, root mean squares or counts for all sets of axes, from one trip through the
/// array.
[[nodiscard]] std::vector<SumResult> momentsTogether(const Summation& sum, const stream::Pass& pass);

/// Whether these are sums or means of a sparse matrix that can be taken from its entries alone.
[[nodiscard]] bool sumsSparseEntries(const Summation& sum);
/// Empty unless they are, the pass is on the CPU, and the entries and running sums fit in memory.
[[nodiscard]] std::optional<std::vector<SumResult>> sumSparseEntries(const Summation& sum,
                                                                     const stream::Pass& pass);

/// The medians along the axes that `fold` reduces, on the CPU.
[[nodiscard]] SumResult medians(const Summation& sum, const ops::Fold& fold, const stream::Pass& pass);

/// The same for cells with too many values to hold. Each trip through the array finds some more of the
/// medians' bits. `result` has a value and a byte of `empty` for each cell.
void findMediansByDigits(const Summation& sum, const ops::Fold& fold, const stream::Pass& pass,
                         SumResult& result);

/// Tiles that reach all along the reduced axes and are made of whole chunks, with at least `cells` cells.
[[nodiscard]] Tiling tilesOfResult(const stream::Array& array, const ops::Fold& fold, std::uint64_t cells);
/// Tiles that reach all along the reduced axes of `extents`, with at most `cells` cells but at least one.
[[nodiscard]] Tiling tilesOfCells(const Extents& extents, const ops::Fold& fold, std::uint64_t cells);
/// How many values of a box go into each of its cells.
[[nodiscard]] std::uint64_t termsPerCell(const Extents& extents, const ops::Fold& fold);
/// The order of axes that puts the reduced ones last.
[[nodiscard]] Axes cellsFirst(const ops::Fold& fold);

} // namespace h5prism::datasets
