#pragma once

#include "engine/ops/measure/measure_tiles.hpp"
#include "engine/ops/stats/kernels.hpp"
#include "engine/ops/stats/stats.hpp"

namespace h5prism::ops::stats {

/// The type that the kernels get.
[[nodiscard]] DType workingType(DType dtype);
[[nodiscard]] bool givesIntegers(DType dtype);
[[nodiscard]] Ruler rulerFor(DType dtype);

/// Gives a tensor to the kernels, a tile at a time.
class ValueReader {
public:
    ValueReader(const TensorDescriptor& values, const Sampling& sampling, Device device);

    [[nodiscard]] const TileLayout& layout() const { return layout_; }
    [[nodiscard]] Values read(const void* data, const DenseTile& tile, device::Stream& stream) const;

private:
    DenseTileReader reader_;
    TileLayout layout_;
    Values pattern_; ///< What all tiles have in common.
};

} // namespace h5prism::ops::stats
