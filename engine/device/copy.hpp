#pragma once

// Copies and fills. With a GPU's stream they only queue work, and the memory must live until the
// stream has finished. With the CPU's stream, or none, they return when the work is done.

#include "engine/core/host_memory.hpp"
#include "engine/core/tensor.hpp"
#include "engine/device/memory.hpp"
#include "engine/device/stream.hpp"

namespace h5prism::device {

void copyBytes(void* to, Device toDevice, const void* from, Device fromDevice, std::uint64_t bytes,
               Stream& stream);
void fillBytes(void* to, Device device, std::uint8_t value, std::uint64_t bytes, Stream& stream);

/// Between tensors of one type and shape on any devices; else it throws TensorMismatch. Any strides
/// are right, but to or from a GPU only rows without gaps are quick. Rows of bits go in whole bytes.
void copy(const Tensor& to, const ConstTensor& from, Stream& stream);
void copy(const Tensor& to, const ConstTensor& from);

/// Row-major copies, complete on return. They do not wait for work that is queued in a Stream.
[[nodiscard]] OwnedTensor copyTo(Device device, const ConstTensor& from);
[[nodiscard]] HostTensor copyToHost(const ConstTensor& from);

/// Sets each element to the one at `value`, in host memory, which is read before this returns.
/// Not for Bit.
void fill(const Tensor& target, const void* value, Stream& stream);

namespace detail {

enum class Direction : std::uint8_t { HostToHost, HostToDevice, DeviceToHost, DeviceToDevice };

constexpr Direction directionOf(bool fromGpu, bool toGpu) {
    if (fromGpu) return toGpu ? Direction::DeviceToDevice : Direction::DeviceToHost;
    return toGpu ? Direction::HostToDevice : Direction::HostToHost;
}

/// Items of any size are copied and filled as UInt8 tensors whose last axis is one item.
void copyItems(const Tensor& to, const ConstTensor& from, Direction direction, Stream& stream);
void fillItems(const Tensor& target, const void* value, Stream& stream);

} // namespace detail
} // namespace h5prism::device
