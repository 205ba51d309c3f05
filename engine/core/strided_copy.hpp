#pragma once

#include "engine/core/tensor.hpp"

#include <cstddef>

namespace h5prism {

/// Copies items of any size between two layouts in host memory. Strides count bytes.
void copyStrided(std::byte* to, const Strides& toStrides, const std::byte* from, const Strides& fromStrides,
                 const Extents& extents, std::size_t itemBytes);

/// Copies between host tensors of one type and shape, on the calling thread. Not for Bit.
void copyOnHost(const Tensor& to, const ConstTensor& from);

[[nodiscard]] Strides byteStrides(const TensorDescriptor& descriptor);

} // namespace h5prism
