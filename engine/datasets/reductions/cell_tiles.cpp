#include "engine/datasets/reductions/reductions.hpp"

#include <algorithm>

namespace h5prism::datasets {

std::uint64_t termsPerCell(const Extents& extents, const ops::Fold& fold) {
    std::uint64_t terms = 1;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) terms *= fold.reduced[axis] ? extents[axis] : 1;
    return terms;
}

Tiling tilesOfResult(const stream::Array& array, const ops::Fold& fold, std::uint64_t cells) {
    Tiling tiles = array.chunks();
    for (std::size_t axis = 0; axis < fold.reduced.size(); ++axis) {
        while (fold.reduced[axis] && tiles.counts()[axis] > 1) tiles = tiles.doubled(axis);
    }
    return tiles.joinedInRows(cells * termsPerCell(array.extents(), fold));
}

Tiling tilesOfCells(const Extents& extents, const ops::Fold& fold, std::uint64_t cells) {
    Extents cell = extents;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        if (!fold.reduced[axis]) cell[axis] = 1;
    }
    return Tiling(extents, std::move(cell)).joinedInRows(cells * termsPerCell(extents, fold));
}

Axes cellsFirst(const ops::Fold& fold) {
    Axes order = allAxes(fold.reduced.size());
    std::ranges::stable_partition(order, [&](std::size_t axis) { return !fold.reduced[axis]; });
    return order;
}

} // namespace h5prism::datasets
