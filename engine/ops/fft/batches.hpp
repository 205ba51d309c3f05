#pragma once

// Fourier transforms of tensors on a GPU. They need hasCufft().

#include "engine/core/selection.hpp"
#include "engine/ops/fft/cufft.hpp"

namespace h5prism::ops {

/// Does what Fft::transform does, for tensors on the stream's GPU, and waits for that. `input` may have any
/// type, and `output` gets only the `wanted` values of each line.
void transformOnGpu(const Fft::Options& options, const ConstTensor& input, const Range& wanted,
                    const Tensor& output, device::Stream& stream);

/// An estimate of the most GPU memory that transformOnGpu takes.
[[nodiscard]] std::uint64_t bytesToTransformOnGpu(const Fft::Options& options);

} // namespace h5prism::ops
