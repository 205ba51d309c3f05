#pragma once

#include "engine/core/tensor.hpp"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

namespace h5prism {

/// Uninitialised host memory, aligned for SIMD; on huge pages when large.
class HostBytes {
public:
    HostBytes() = default;
    /// Throws AllocationFailed.
    explicit HostBytes(std::uint64_t size);

    [[nodiscard]] std::byte* data() const { return data_.get(); }
    [[nodiscard]] std::size_t size() const { return data_ ? size_ : 0; }
    [[nodiscard]] std::span<std::byte> span() const { return {data(), size()}; }

    /// For scratch space: at least `size` bytes. Growing loses the content.
    std::byte* reserve(std::uint64_t size) {
        if (size > this->size()) {
            *this = {};
            *this = HostBytes(size);
        }
        return data();
    }

private:
    struct Free {
        void operator()(std::byte* data) const noexcept;
    };

    std::unique_ptr<std::byte, Free> data_;
    std::size_t size_ = 0;
};

/// A row-major tensor that owns its host memory, which starts uninitialised.
class HostTensor {
public:
    HostTensor() = default;
    HostTensor(DType dtype, Extents extents)
        : descriptor_(TensorDescriptor::rowMajor(dtype, std::move(extents))),
          bytes_(descriptor_.spanBytes()) {}

    /// Takes over memory that already holds the elements. Throws BufferTooSmall.
    HostTensor(DType dtype, Extents extents, HostBytes bytes);

    [[nodiscard]] DType dtype() const { return descriptor_.dtype(); }
    [[nodiscard]] const Extents& extents() const { return descriptor_.extents(); }
    [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_.span(); }
    [[nodiscard]] Tensor view() { return {descriptor_, bytes_.data()}; }
    [[nodiscard]] ConstTensor view() const { return {descriptor_, bytes_.data()}; }

    /// Throws TensorMismatch unless the elements are of type T.
    template <class T>
    [[nodiscard]] std::span<T> values() {
        requireType(kDTypeOf<T>);
        return {reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T)};
    }
    template <class T>
    [[nodiscard]] std::span<const T> values() const {
        requireType(kDTypeOf<T>);
        return {reinterpret_cast<const T*>(bytes_.data()), bytes_.size() / sizeof(T)};
    }

private:
    void requireType(DType dtype) const;

    TensorDescriptor descriptor_;
    HostBytes bytes_;
};

/// The memory that this process may use: the machine's, or less under a container's limit or `ulimit`.
[[nodiscard]] std::uint64_t usableHostMemory();

} // namespace h5prism
