#pragma once

// Reads a dataset into a host, pinned or GPU tensor of the same extents and any type and layout. Each
// call returns when the tensor is full, and says what converting to its type lost. A dataset that
// the caller opened with libhdf5 is `stream::Array::open(hdf5::locate(id), raw)`.

#include "engine/core/job.hpp"
#include "engine/core/tensor.hpp"
#include "engine/datasets/convert/convert.hpp"
#include "engine/device/stream.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// Throws TensorMismatch for another rank or other extents. After ValueOutOfRange the tensor holds
/// the clamped values.
LossReport read(const stream::Array& array, const Tensor& target, const ConversionRules& rules = {},
                const Job& job = {});
/// The same, once the work that is queued in `stream` has finished. A GPU tensor is converted in that stream.
LossReport read(const stream::Array& array, const Tensor& target, device::Stream& stream,
                const ConversionRules& rules = {}, const Job& job = {});

namespace detail {
/// Throws AllocationFailed if this process cannot hold the array's values as that type.
[[nodiscard]] TensorDescriptor layoutInMemory(const stream::Array& array, DType dtype);
} // namespace detail

/// All values in row-major order, converted to T. Among floats a missing value is the NaN that isMissing
/// knows. Among integers it throws ValueOutOfRange, unless the array is one from withExactIntegers.
template <ElementType T>
[[nodiscard]] std::vector<T> read(const stream::Array& array, const ConversionRules& rules = {},
                                  const Job& job = {}) {
    static_assert(!std::is_same_v<T, Bit>, "Packed bits need a tensor");
    const TensorDescriptor layout = detail::layoutInMemory(array, kDTypeOf<T>);
    std::vector<T> values(layout.size());
    read(array, Tensor{layout, values.data()}, rules, job);
    return values;
}
/// The same for "file.h5::/path[slice]".
template <ElementType T, StringLike Text>
[[nodiscard]] std::vector<T> read(const Text& source, const ConversionRules& rules = {},
                                  const Job& job = {}) {
    return read<T>(stream::Array::open(source), rules, job);
}

} // namespace h5prism::datasets
