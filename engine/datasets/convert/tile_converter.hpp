#pragma once

#include "engine/datasets/convert/convert.hpp"
#include "engine/device/memory.hpp"
#include "engine/device/stream.hpp"
#include "engine/ops/convert/convert.hpp"

namespace h5prism::datasets {

/// Converts the tiles of an array into host memory, as a file holds them, and adds up the loss. It
/// keeps its buffers between tiles; give each thread its own.
class TileConverter {
public:
    /// Axis `i` of a result is axis `order[i]` of its tile; an empty order changes nothing.
    TileConverter(const ops::Context& context, Extents extents, DType target, std::optional<ComplexPart> part,
                  Axes order = {});

    /// Host memory from which a tile gets to the device quickest.
    [[nodiscard]] Tensor inbox(DType dtype, const Extents& extents);
    /// `values` is on the device, or row-major on the host. The result is row-major, and valid until the
    /// next call. Bits come as bytes.
    [[nodiscard]] ConstTensor convert(const Box& box, const ConstTensor& values);
    /// The same for values that the caller may change, and so may the results.
    [[nodiscard]] Tensor convert(const Box& box, const Tensor& values);

    /// Its indices are the whole array's, before the axes are reordered.
    [[nodiscard]] const LossReport& loss() const { return loss_; }

private:
    [[nodiscard]] std::byte* onHost(device::Memory& memory, std::uint64_t bytes) const;

    const ops::Context& context_;
    Extents extents_;
    DType stored_;
    ops::ConversionOptions options_;
    Axes order_;
    device::Stream stream_;
    device::Memory inbox_;
    device::Memory source_;
    device::Memory target_;
    device::Memory workspace_;
    device::Memory report_;
    device::Memory outbox_;
    LossReport loss_;
};

/// The loss of all the threads of one job. A thread that got no tile has no converter.
[[nodiscard]] LossReport totalLoss(const std::vector<std::optional<TileConverter>>& converters);

} // namespace h5prism::datasets
