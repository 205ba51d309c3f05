#pragma once

#include "engine/core/tensor.hpp"

#include <optional>
#include <string_view>
#include <vector>

namespace h5prism::ops {
namespace detail {

/// What is known of an operand. Whatever is empty is not checked.
struct OperandFacts {
    std::optional<DType> dtype{};
    std::optional<std::size_t> elementBytes{};
    /// The number of elements in memory that has no shape of its own, such as a vector's.
    std::optional<std::uint64_t> count{};
    std::optional<TensorDescriptor> descriptor{};
    std::optional<Device> device{};

    void requireFitting(const TensorDescriptor& planned, Device plannedDevice, std::string_view role) const;
};

template <class T>
concept HasTensor = requires(T& view) { view.tensor(); };

} // namespace detail

/// Memory that a plan reads or writes. It is made from a tensor, a buffer, a container or a pointer, and the
/// plan checks all that this tells about it. A pointer to void, char or std::byte tells nothing.
template <class Byte>
class BasicOperand {
    template <class Pointer>
    static constexpr bool kTakes = std::is_convertible_v<Pointer, Byte*>;

public:
    BasicOperand() = default;
    BasicOperand(std::nullptr_t) {}

    /// A type that the engine does not know, such as CUDA's __half, must have the size of the planned one.
    template <class T>
        requires kTakes<T*>
    BasicOperand(T* data) : data_(data) {
        using Plain = std::remove_cv_t<T>;
        constexpr bool kIsUntyped =
            std::is_void_v<Plain> || std::is_same_v<Plain, char> || std::is_same_v<Plain, std::byte>;
        if constexpr (!kIsUntyped) facts_.elementBytes = sizeof(T);
        if constexpr (ElementType<T>) facts_.dtype = kDTypeOf<T>;
    }

    /// A std::vector, std::array or std::span in host memory.
    template <ElementContainer Container>
        requires kTakes<decltype(std::declval<Container&>().data())>
    BasicOperand(Container&& values) : BasicOperand(values.data()) {
        facts_.count = values.size();
        facts_.device = Device::cpu();
    }

    template <class Given>
        requires kTakes<Given*>
    BasicOperand(const BasicTensor<Given>& tensor)
        : data_(tensor.data),
          facts_{.dtype = tensor.dtype(), .descriptor = tensor.descriptor, .device = tensor.device} {}

    /// A device::View or a device::Buffer. One with a single axis can hold a tensor of any shape.
    template <detail::HasTensor View>
        requires kTakes<decltype(std::declval<const View&>().data())>
    BasicOperand(const View& view) : BasicOperand(view.data()) {
        facts_.device = view.device();
        if (view.extents().size() == 1) facts_.count = view.extents()[0];
        else facts_.descriptor = view.tensor().descriptor;
    }

    /// A HostTensor or a device::OwnedTensor.
    template <class Owner>
        requires(!detail::HasTensor<Owner>) && kTakes<decltype(std::declval<Owner&>().view().data)>
    BasicOperand(Owner& owner) : BasicOperand(owner.view()) {}

    [[nodiscard]] Byte* data() const { return data_; }
    /// The same, but it throws TensorMismatch unless the memory fits the plan. `role` names it in the
    /// message.
    [[nodiscard]] Byte* dataFor(const TensorDescriptor& planned, Device device, std::string_view role) const {
        // The operation decides whether a null pointer will do.
        if (data_ != nullptr || facts_.device) facts_.requireFitting(planned, device, role);
        return data_;
    }

private:
    Byte* data_ = nullptr;
    detail::OperandFacts facts_;
};

using InputOperand = BasicOperand<const void>;
using OutputOperand = BasicOperand<void>;

/// Several operands, from a braced list or from a vector of tensors or pointers.
template <class Operand>
struct OperandList : std::vector<Operand> {
    OperandList() = default;
    OperandList(std::initializer_list<Operand> operands) : std::vector<Operand>(operands) {}
    template <class Given>
        requires std::is_convertible_v<const Given&, Operand>
    OperandList(const std::vector<Given>& given) : std::vector<Operand>(given.begin(), given.end()) {}
};

} // namespace h5prism::ops
