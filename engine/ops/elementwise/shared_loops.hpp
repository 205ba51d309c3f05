#pragma once

#include "engine/core/tensor.hpp"

#include <span>

namespace h5prism::ops::elementwise {

/// One loop through all the tensors together, with the stride of each input and then that of the result.
struct SharedLoop {
    std::uint64_t extent = 1;
    Strides strides;
};

/// As few loops as can be, the outermost first, after two of one step. The inputs broadcast to the result.
[[nodiscard]] std::vector<SharedLoop> loopsThrough(std::span<const ConstTensor> inputs, const Tensor& result);

} // namespace h5prism::ops::elementwise
