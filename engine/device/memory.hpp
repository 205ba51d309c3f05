#pragma once

// Memory whose type and device are known only at run time. buffer.hpp has the typed kind.

#include "engine/core/host_memory.hpp"
#include "engine/core/tensor.hpp"
#include "engine/device/stream.hpp"

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace h5prism::device {

/// Uninitialised bytes, aligned to 256 on a GPU and 64 on the host. Making them throws
/// AllocationFailed, after which the device is still usable. Freeing GPU or pinned memory waits for
/// the GPU's work.
class Memory {
public:
    Memory() = default;
    Memory(Device device, std::uint64_t size);
    /// On the stream's device, and only for work in that stream, or work that the stream waits for. Neither
    /// making nor freeing it waits for the GPU, so jobs that run side by side use this one. A stream that was
    /// wrapped must outlive it.
    Memory(std::uint64_t size, const Stream& stream);
    /// Host memory that `gpu` copies from and to without blocking. Given the CPU, plain memory.
    [[nodiscard]] static Memory pinned(Device gpu, std::uint64_t size);

    [[nodiscard]] std::byte* data() const { return owned_ ? owned_.get() : host_.data(); }
    [[nodiscard]] std::uint64_t size() const { return data() != nullptr ? size_ : 0; }
    /// The CPU, for pinned memory.
    [[nodiscard]] Device device() const { return device_; }

private:
    Memory(Device device, std::uint64_t size, const Stream* stream);

    Device device_;
    std::uint64_t size_ = 0;
    HostBytes host_;
    std::unique_ptr<std::byte, std::function<void(std::byte*)>> owned_;
};

/// A tensor that owns its memory, which starts uninitialised.
class OwnedTensor {
public:
    OwnedTensor() = default;
    /// Throws InvalidTensorDescriptor for a negative stride.
    OwnedTensor(Device device, TensorDescriptor descriptor);
    /// Made and freed in the order of a stream, as Memory can be.
    OwnedTensor(TensorDescriptor descriptor, const Stream& stream);
    /// Row-major.
    OwnedTensor(Device device, DType dtype, Extents extents)
        : OwnedTensor(device, TensorDescriptor::rowMajor(dtype, std::move(extents))) {}

    [[nodiscard]] const TensorDescriptor& descriptor() const { return descriptor_; }
    [[nodiscard]] Device device() const { return memory_.device(); }
    [[nodiscard]] Tensor view() { return {descriptor_, memory_.data(), device()}; }
    [[nodiscard]] ConstTensor view() const { return {descriptor_, memory_.data(), device()}; }

private:
    TensorDescriptor descriptor_;
    Memory memory_;
};

} // namespace h5prism::device
