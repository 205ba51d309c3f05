#pragma once

// Copies and fills. With a GPU's stream they only queue work, and the memory must live until the
// stream has finished. With the CPU's stream, or none, one that involves a GPU first waits for all work that
// is queued there, as cudaMemcpy does, and returns when it is done.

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
/// For tensors that no queued work touches. It returns when the copy is done, and waits for nothing else, so
/// jobs that run side by side use this one.
void copyFinished(const Tensor& to, const ConstTensor& from);

/// Row-major copies, made as `copy` without a stream makes them.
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
