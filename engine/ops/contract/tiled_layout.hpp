#pragma once

#include "engine/ops/contract/matrix_sides.hpp"
#include "engine/ops/contract/tiled_kernel.hpp"

namespace h5prism::ops::contract {

/// What the planner of the GPU's matrix kernel is free to choose.
struct TiledChoice {
    std::uint32_t rowGroups = 1;
    std::uint32_t columnGroups = 1;
    std::uint32_t columnFragments = 1;
    std::uint32_t parts = 1;
    BoxShape box = singleElement();

    [[nodiscard]] std::uint32_t groups() const { return rowGroups * columnGroups; }
    [[nodiscard]] std::uint32_t tileRows(bool complex) const {
        return rowGroups * rowFragments(complex) * kFragmentRows;
    }
    [[nodiscard]] std::uint32_t tileColumns() const {
        return columnGroups * columnFragments * kFragmentColumns;
    }
};

/// Fills in what the performance model needs: the sizes of the copies and of shared memory.
/// Without `vectors`, the tensors need only the alignment of one element.
void sizeTiles(const MatrixSides& sides, const TiledChoice& choice, bool vectors, TiledLaunch& launch);

/// All but the number of blocks.
[[nodiscard]] TiledLaunch layOutTiles(const Product& product, const TiledChoice& choice, bool vectors,
                                      std::uint64_t partBytes);

} // namespace h5prism::ops::contract
