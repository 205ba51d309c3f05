#pragma once

// Serves operations that take a tensor of any type and layout, but whose kernels want tiles of a few types
// and without gaps.

#include "engine/core/tiling.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/ops/measure/mark.hpp"

namespace h5prism::ops {

/// Cuts a tensor into contiguous tiles that suit the device: they fit a core's cache, or keep a GPU busy.
[[nodiscard]] Tiling cutIntoDenseTiles(const Extents& extents, Device device, bool needsScratch);

/// The scratch memory of an operation on this many elements, if each one of a tile needs `bytesEach`.
[[nodiscard]] std::uint64_t scratchBytesOnGpu(std::uint64_t elements, std::uint64_t bytesEach);

/// Gives tiles of a tensor without gaps and as another type.
class DenseTileReader {
public:
    DenseTileReader(TensorDescriptor layout, DType dtype, ConversionOptions options = {});

    [[nodiscard]] DType dtype() const { return dtype_; }
    [[nodiscard]] bool needsScratch() const { return !layout_.isDense() || layout_.dtype() != dtype_; }
    /// The tensor's mark as the tiles have it. A NaN keeps its bits only if its type stays.
    [[nodiscard]] Mark converted(const MissingMark& mark) const;
    /// The scratch memory for one tile, as a multiple of 256 bytes.
    [[nodiscard]] std::uint64_t scratchBytes(const Tiling& tiles) const;

    /// Gives the tile where it lies if it can, and otherwise converts it into `scratch`.
    [[nodiscard]] const void* read(const void* data, const Box& tile, void* scratch,
                                   device::Stream& stream) const;

private:
    TensorDescriptor layout_;
    DType dtype_;
    ConversionOptions options_;
};

} // namespace h5prism::ops
