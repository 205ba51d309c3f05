#pragma once

// For operations that take a tensor of any type and layout, and whose kernels want a few types
// without gaps.

#include "engine/core/tiling.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/ops/measure/mark.hpp"

namespace h5prism::ops {

/// Cuts a tensor into runs that suit the device: a share of a core's cache, or much of a GPU's work.
[[nodiscard]] Tiling cutIntoRuns(const Extents& extents, Device device, bool needsScratch);

/// The scratch memory of an operation on this many elements, if each one of a run needs `bytesEach`.
[[nodiscard]] std::uint64_t scratchBytesOnGpu(std::uint64_t elements, std::uint64_t bytesEach);

/// Gives runs of a tensor without gaps and as another type.
class RunReader {
public:
    RunReader(TensorDescriptor layout, DType dtype, ConversionOptions options = {});

    [[nodiscard]] DType dtype() const { return dtype_; }
    [[nodiscard]] bool needsScratch() const { return !layout_.isDense() || layout_.dtype() != dtype_; }
    /// The tensor's mark as the runs have it. A NaN keeps its bits only if its type stays.
    [[nodiscard]] Mark converted(const MissingMark& mark) const;
    /// A multiple of 256.
    [[nodiscard]] std::uint64_t scratchBytes(const Tiling& runs) const;

    /// In place if that can be, and else converted into `scratch`.
    [[nodiscard]] const void* read(const void* data, const Box& run, void* scratch,
                                   device::Stream& stream) const;

private:
    TensorDescriptor layout_;
    DType dtype_;
    ConversionOptions options_;
};

} // namespace h5prism::ops
