#pragma once

// Typed memory of one to three dimensions, whose place is part of its type. Extents are given
// slowest first, and rows may be padded to a pitch.

#include "engine/device/copy.hpp"
#include "engine/device/devices.hpp"
#include "engine/device/memory.hpp"

#include <array>
#include <type_traits>

namespace h5prism::device {

enum class Space : std::uint8_t { Host, Pinned, Gpu };

namespace detail {
/// Throws InvalidTensorDescriptor unless `pitch` is a whole number of items and holds a row.
void checkPitch(std::uint64_t pitch, std::uint64_t columns, std::size_t itemBytes);
/// A GPU's rows start at multiples of 256 bytes; the host's have no gaps.
[[nodiscard]] std::uint64_t choosePitch(Space space, std::size_t rank, std::uint64_t columns,
                                        std::size_t itemBytes);
/// Throws InvalidArgument if memory of `space` cannot belong to `device`.
void checkPlace(Space space, Device device);
[[nodiscard]] TensorDescriptor itemLayout(Extents extents, std::uint64_t pitch, std::size_t itemBytes);
} // namespace detail

/// Memory that someone else owns. A kernel can take one by value.
template <class T, Space Where, std::size_t Rank = 1>
class View {
    static_assert(std::is_trivially_copyable_v<T> && Rank >= 1 && Rank <= 3);

public:
    using Shape = std::array<std::uint64_t, Rank>;
    static constexpr Device kDefaultDevice = Where == Space::Gpu ? Device::gpu() : Device::cpu();

    View() = default;
    /// `pitch` is the bytes from one row to the next; 0 means that there are no gaps.
    View(T* data, Shape extents, std::uint64_t pitch = 0, Device device = kDefaultDevice)
        : data_(data),
          extents_(extents),
          pitch_(pitch != 0 ? pitch : checkedProduct(extents.back(), sizeof(T))),
          device_(device) {
        detail::checkPitch(pitch_, extents.back(), sizeof(T));
        detail::checkPlace(Where, device);
    }
    template <class Mutable>
        requires std::is_same_v<const Mutable, T>
    View(const View<Mutable, Where, Rank>& other)
        : View(other.data(), other.extents(), other.pitch(), other.device()) {}

    [[nodiscard]] H5PRISM_HOST_DEVICE T* data() const { return data_; }
    [[nodiscard]] H5PRISM_HOST_DEVICE const Shape& extents() const { return extents_; }
    [[nodiscard]] H5PRISM_HOST_DEVICE std::uint64_t pitch() const { return pitch_; }
    [[nodiscard]] Device device() const { return device_; }

    /// Unchecked. A GPU's memory can be reached only in a kernel.
    template <class... Index>
        requires(sizeof...(Index) == Rank)
    H5PRISM_HOST_DEVICE T& operator()(Index... index) const {
        const std::uint64_t at[] = {static_cast<std::uint64_t>(index)...};
        std::uint64_t row = 0;
        if constexpr (Rank == 2) row = at[0];
        if constexpr (Rank == 3) row = at[0] * extents_[1] + at[1];
        return data_[row * (pitch_ / sizeof(T)) + at[Rank - 1]];
    }

    using Untyped = BasicTensor<std::conditional_t<std::is_const_v<T>, const void, void>>;

    /// For the types that operations compute on.
    [[nodiscard]] Untyped tensor() const {
        const std::uint64_t rowItems = pitch_ != 0 ? pitch_ / sizeof(T) : 1;
        return {TensorDescriptor::rowMajor(kDTypeOf<T>, shape(), rowItems), data_, device_};
    }
    /// As bytes, with a last axis of one item.
    [[nodiscard]] Untyped items() const {
        return {detail::itemLayout(shape(), pitch_, sizeof(T)), data_, device_};
    }
    [[nodiscard]] Extents shape() const { return {extents_.begin(), extents_.end()}; }

private:
    T* data_ = nullptr;
    Shape extents_{};
    std::uint64_t pitch_ = 0;
    Device device_ = kDefaultDevice;
};

/// A view that owns its memory, which starts uninitialised.
template <class T, Space Where, std::size_t Rank = 1>
class Buffer : public View<T, Where, Rank> {
    using Base = View<T, Where, Rank>;

public:
    Buffer() = default;
    /// `gpu` holds the memory, or is the one that it is pinned for.
    explicit Buffer(typename Base::Shape extents, Device gpu = Device::gpu()) {
        const std::uint64_t pitch = detail::choosePitch(Where, Rank, extents.back(), sizeof(T));
        const std::uint64_t bytes = checkedProduct(elementCount({extents.begin(), extents.end() - 1}), pitch);
        if constexpr (Where == Space::Pinned) memory_ = Memory::pinned(gpu, bytes);
        else memory_ = Memory(Where == Space::Gpu ? gpu : Device::cpu(), bytes);
        Base::operator=(Base(reinterpret_cast<T*>(memory_.data()), extents, pitch, memory_.device()));
    }
    Buffer(Buffer&& other) noexcept { swap(other); }
    Buffer& operator=(Buffer other) noexcept {
        swap(other);
        return *this;
    }

    [[nodiscard]] const Base& view() const { return *this; }

private:
    void swap(Buffer& other) noexcept {
        std::swap<Base>(*this, other);
        std::swap(memory_, other.memory_);
    }

    Memory memory_;
};

template <class T, std::size_t Rank = 1>
using HostBuffer = Buffer<T, Space::Host, Rank>;
template <class T, std::size_t Rank = 1>
using PinnedBuffer = Buffer<T, Space::Pinned, Rank>;
template <class T, std::size_t Rank = 1>
using DeviceBuffer = Buffer<T, Space::Gpu, Rank>;
template <class T, std::size_t Rank = 1>
using HostView = View<T, Space::Host, Rank>;
template <class T, std::size_t Rank = 1>
using PinnedView = View<T, Space::Pinned, Rank>;
template <class T, std::size_t Rank = 1>
using DeviceView = View<T, Space::Gpu, Rank>;

/// Throws TensorMismatch unless the extents are equal.
template <class T, Space To, class Source, Space From, std::size_t Rank>
    requires std::is_same_v<T, std::remove_const_t<Source>>
void copy(const View<T, To, Rank>& to, const View<Source, From, Rank>& from, Stream& stream) {
    constexpr detail::Direction kDirection = detail::directionOf(From == Space::Gpu, To == Space::Gpu);
    requireSameExtents(from.shape(), to.shape(), "The target of a copy");
    detail::copyItems(to.items(), from.items(), kDirection, stream);
}

template <class T, Space To, class Source, Space From, std::size_t Rank>
    requires std::is_same_v<T, std::remove_const_t<Source>>
void copy(const View<T, To, Rank>& to, const View<Source, From, Rank>& from) {
    // A queued copy may still be using pinned memory.
    if constexpr (To != Space::Gpu && From != Space::Gpu && (To == Space::Pinned || From == Space::Pinned))
        synchronizeAll();
    Stream blocking;
    device::copy(to, from, blocking); // Qualified, or std::copy competes when T is a standard type.
}

template <class T, Space Where, std::size_t Rank>
void fill(const View<T, Where, Rank>& target, const std::type_identity_t<T>& value, Stream& stream) {
    detail::fillItems(target.items(), &value, stream);
}

template <class T, Space Where, std::size_t Rank>
void fill(const View<T, Where, Rank>& target, const std::type_identity_t<T>& value) {
    if constexpr (Where == Space::Pinned) synchronizeAll();
    Stream blocking;
    fill(target, value, blocking);
}

} // namespace h5prism::device
