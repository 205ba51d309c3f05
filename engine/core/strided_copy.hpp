#pragma once

#include "engine/core/tensor.hpp"

#include <cstddef>
#include <functional>

namespace h5prism {

/// Items in a row of two layouts, and the bytes from one to the next in each.
struct CopyLine {
    std::int64_t extent = 1;
    std::int64_t to = 0;
    std::int64_t from = 0;
};

/// Goes through two layouts together, in lines that are as long as they can be. Strides count bytes.
void forEachLine(std::byte* to, const Strides& toStrides, const std::byte* from, const Strides& fromStrides,
                 const Extents& extents,
                 const std::function<void(std::byte* to, const std::byte* from, CopyLine line)>& visit);

/// Copies items of any size between two layouts in host memory. Strides count bytes.
void copyStrided(std::byte* to, const Strides& toStrides, const std::byte* from, const Strides& fromStrides,
                 const Extents& extents, std::size_t itemBytes);

/// Copies between host tensors of one type and shape, on the calling thread. Not for Bit.
void copyOnHost(const Tensor& to, const ConstTensor& from);

[[nodiscard]] Strides byteStrides(const TensorDescriptor& descriptor);

} // namespace h5prism
