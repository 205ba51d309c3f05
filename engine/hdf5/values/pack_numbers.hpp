#pragma once

#include "engine/core/type_tree.hpp"

namespace h5prism::hdf5 {

/// Whether the stored bytes are those of `type.dtype` in the host's order, with nothing between them.
[[nodiscard]] bool isNative(const TypeNode& type);

/// Copies stored numbers as `type.dtype`, in the host's byte order. Strides count bytes.
void packNumbers(const TypeNode& type, const std::byte* from, const Strides& fromStrides,
                 const Extents& extents, std::byte* to, const Strides& toStrides);

} // namespace h5prism::hdf5
