#pragma once

#include "engine/core/device_id.hpp"
#include "engine/core/dtype.hpp"
#include "engine/core/selection.hpp"
#include "engine/core/shape.hpp"

#include <string>
#include <utility>

namespace h5prism {

/// How a tensor lies in memory. Strides count elements; they may be negative, and 0 repeats a value.
/// A Bit tensor's strides count bits, and the factories pad its rows to 32-bit words.
class TensorDescriptor {
public:
    /// A float32 scalar.
    TensorDescriptor() = default;
    /// Throws UnsupportedRank, DimensionTooLarge or InvalidTensorDescriptor.
    TensorDescriptor(DType dtype, Extents extents, Strides strides);

    /// Each row along the fastest axis is padded to a multiple of `rowMultiple` elements.
    [[nodiscard]] static TensorDescriptor rowMajor(DType dtype, Extents extents,
                                                   std::uint64_t rowMultiple = 1);
    [[nodiscard]] static TensorDescriptor columnMajor(DType dtype, Extents extents,
                                                      std::uint64_t rowMultiple = 1);

    [[nodiscard]] DType dtype() const { return dtype_; }
    [[nodiscard]] const Extents& extents() const { return extents_; }
    [[nodiscard]] const Strides& strides() const { return strides_; }
    [[nodiscard]] std::size_t rank() const { return extents_.size(); }
    [[nodiscard]] std::uint64_t size() const { return elementCount(extents_); }
    /// Bytes from the lowest element to the end of the highest: what a buffer must hold.
    [[nodiscard]] std::uint64_t spanBytes() const;
    /// Row-major without gaps.
    [[nodiscard]] bool isDense() const;

    /// Axis `i` of the result is axis `order[i]` of this tensor. No data moves.
    [[nodiscard]] TensorDescriptor permuted(const Axes& order) const;
    /// The layout of a selection, and the distance in bytes to its first element.
    [[nodiscard]] std::pair<TensorDescriptor, std::int64_t> sliced(const Selection& selection) const;
    /// "float32[4 x 5; 5, 1]": tells any two descriptors apart.
    [[nodiscard]] std::string text() const;

    bool operator==(const TensorDescriptor&) const = default;

private:
    DType dtype_ = DType::Float32;
    Extents extents_;
    Strides strides_;
};

/// A tensor in memory that someone else owns. Pinned memory counts as the CPU's.
template <class Byte>
struct BasicTensor {
    TensorDescriptor descriptor;
    Byte* data = nullptr; ///< The element at coordinates 0.
    Device device{};

    [[nodiscard]] DType dtype() const { return descriptor.dtype(); }
    [[nodiscard]] const Extents& extents() const { return descriptor.extents(); }
    [[nodiscard]] const Strides& strides() const { return descriptor.strides(); }

    [[nodiscard]] BasicTensor sliced(const Selection& selection) const {
        using Step = std::conditional_t<std::is_const_v<Byte>, const std::byte, std::byte>;
        auto [layout, offset] = descriptor.sliced(selection);
        return {std::move(layout), static_cast<Step*>(data) + offset, device};
    }
    [[nodiscard]] BasicTensor sliced(const Box& box) const { return sliced(selectBox(box)); }
    [[nodiscard]] BasicTensor permuted(const Axes& order) const {
        return {descriptor.permuted(order), data, device};
    }

    template <class Target>
        requires std::is_same_v<Target, const Byte> && (!std::is_const_v<Byte>)
    operator BasicTensor<Target>() const {
        return {descriptor, data, device};
    }
};

using Tensor = BasicTensor<void>;
using ConstTensor = BasicTensor<const void>;

/// Throws TensorMismatch, giving both shapes, unless they are equal.
void requireSameExtents(const Extents& expected, const Extents& given, const std::string& what);

} // namespace h5prism
