#pragma once

#include "engine/core/tensor.hpp"

#include <span>

namespace h5prism::ops::elementwise {

/// One loop through all the tensors together, with the stride of each input and then that of the result.
struct SharedLoop {
    std::uint64_t extent = 1;
    Strides strides;
};

/// The fewest loops that go through the tensors, the outermost first. Two loops of one step come before them,
/// so that there are always at least two. The inputs broadcast to the result.
[[nodiscard]] std::vector<SharedLoop> loopsThrough(std::span<const ConstTensor> inputs, const Tensor& result);

} // namespace h5prism::ops::elementwise
