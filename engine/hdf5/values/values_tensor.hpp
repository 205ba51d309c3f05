#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/hdf5/values/pack_numbers.hpp"
#include "engine/hdf5/values/values.hpp"

namespace h5prism::hdf5 {

/// Copies values whose type has a dtype into a tensor.
[[nodiscard]] inline HostTensor asTensor(const Values& values) {
    HostTensor tensor(*values.type->dtype, values.extents);
    const Tensor view = tensor.view();
    packNumbers(*values.type, values.first, values.strides, values.extents,
                static_cast<std::byte*>(view.data), byteStrides(view.descriptor));
    return tensor;
}

} // namespace h5prism::hdf5
