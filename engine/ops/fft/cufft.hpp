#pragma once

// The calls to cuFFT, which is loaded when it is first asked for.

#include "engine/ops/fft/fft.hpp"

#include <functional>

namespace h5prism::device {
class Stream;
}

namespace h5prism::ops {

/// False if the library is not installed, and in a build without CUDA.
[[nodiscard]] bool hasCufft();

/// Queues the transforms of a fixed number of lines, which lie one after another. `from` may be `to`.
using TransformLines = std::function<void(const void* from, void* to)>;

/// Calls `use` with a way to transform that many lines on the stream's GPU, and waits for the stream. The
/// options' factor is not applied.
void withCufft(const Fft::Options& options, std::uint64_t lines, device::Stream& stream,
               const std::function<void(const TransformLines&)>& use);

} // namespace h5prism::ops
