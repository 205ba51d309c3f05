#include "engine/device/copy.hpp"

#include "engine/core/error.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/core/tiling.hpp"
#include "engine/device/devices.hpp"
#include "engine/device/gpu_api.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

namespace h5prism::device {
namespace {

using detail::Direction;

/// Calls `queue` with the GPU stream to work in. If `stream` is the CPU's, it waits before and after. A
/// caller's work may lie in any stream, one that this layer has never seen too, so all of the GPU's work
/// comes first.
template <class Queue>
void onGpu(Device device, Stream& stream, const Queue& queue) {
    const bool blocking = !stream.device().isGpu();
    if (blocking) {
        select(device);
        synchronizeAll();
    }
    select(blocking ? device : stream.device());
    queue(static_cast<gpu::NativeStream>(stream.native()));
    if (blocking) Stream::wrap(device, nullptr).synchronize();
}

auto kindOf(Direction direction) {
    if (direction == Direction::DeviceToDevice) return gpu::kDeviceToDevice;
    return direction == Direction::HostToDevice ? gpu::kHostToDevice : gpu::kDeviceToHost;
}

/// The fewest loops that describe a copy of bytes. The last is over bytes that lie side by side.
std::vector<Loop> loopsOf(const TensorDescriptor& to, const TensorDescriptor& from) {
    std::vector<Loop> loops;
    loops.reserve(to.rank() + 1);
    for (std::size_t i = 0; i < to.rank(); ++i)
        loops.push_back({static_cast<std::int64_t>(to.extents()[i]), from.strides()[i], to.strides()[i]});
    std::ranges::sort(loops, std::greater(), [](const Loop& loop) { return std::abs(loop.out); });
    loops.resize(joinLoops(loops).size());
    if (loops.empty() || loops.back().in != 1 || loops.back().out != 1) loops.push_back({1, 1, 1});
    return loops;
}

/// Removes and returns the longest axis that the runtime can step along as rows of `width` bytes.
Loop takeRows(std::vector<Loop>& axes, std::int64_t width) {
    const auto usableExtent = [width](const Loop& axis) {
        const auto [low, high] = std::minmax(axis.out, axis.in);
        return low >= width && high <= std::numeric_limits<std::int32_t>::max() ? axis.extent : 0;
    };
    const auto best = std::ranges::max_element(axes, {}, usableExtent);
    if (best == axes.end() || usableExtent(*best) == 0) return {};
    const Loop rows = *best;
    axes.erase(best);
    return rows;
}

void queueCopy(const Tensor& to, const ConstTensor& from, Direction direction, gpu::NativeStream stream) {
    std::vector<Loop> axes = loopsOf(to.descriptor, from.descriptor);
    const std::int64_t width = axes.back().extent;
    axes.pop_back();
    const Loop rows = takeRows(axes, width);
    Extents counts;
    for (const Loop& axis : axes) counts.push_back(axis.extent);
    Coordinates at(counts.size());
    do {
        auto* target = static_cast<std::byte*>(to.data);
        const auto* source = static_cast<const std::byte*>(from.data);
        for (std::size_t i = 0; i < axes.size(); ++i) {
            target += static_cast<std::int64_t>(at[i]) * axes[i].out;
            source += static_cast<std::int64_t>(at[i]) * axes[i].in;
        }
        const auto kind = kindOf(direction);
        gpu::check(rows.extent == 1
                       ? gpu::copy(target, source, width, kind, stream)
                       : gpu::copyRows(target, rows.out, source, rows.in, width, rows.extent, kind, stream),
                   "copy GPU memory");
    } while (advance(at, counts));
}

/// The tensor as bytes, with a last axis of one item. The item of a Bit tensor is 8 bits of a row.
template <class Byte>
BasicTensor<Byte> asItems(const BasicTensor<Byte>& tensor) {
    const bool bits = tensor.dtype() == DType::Bit;
    Extents extents;
    Strides strides;
    for (std::size_t axis = 0; axis < tensor.descriptor.rank(); ++axis) {
        const std::uint64_t extent = tensor.extents()[axis];
        const std::int64_t stride = tensor.strides()[axis];
        if (extent == 1) continue; // Makes room for the new axis at the highest rank.
        if (bits && stride != 1 && stride % 8 != 0) {
            throw Error(Status::NotSupported,
                        "Cannot copy " + tensor.descriptor.text() + ": its rows do not start at bytes");
        }
        extents.push_back(bits && stride == 1 ? divideUp(extent, 8) : extent);
        if (bits) strides.push_back(stride == 1 ? 1 : stride / 8);
        else strides.push_back(stride * static_cast<std::int64_t>(byteSize(tensor.dtype())));
    }
    extents.push_back(byteSize(tensor.dtype()));
    strides.push_back(1);
    return {{DType::UInt8, std::move(extents), std::move(strides)}, tensor.data, tensor.device};
}

void requireBitsAlongSameAxis(const TensorDescriptor& to, const TensorDescriptor& from) {
    for (std::size_t axis = 0; axis < to.rank(); ++axis) {
        if (to.extents()[axis] > 1 && (to.strides()[axis] == 1) != (from.strides()[axis] == 1)) {
            throw Error(Status::NotSupported, "Cannot copy " + from.text() + " to " + to.text() +
                                                  ", whose bits run along another axis");
        }
    }
}

/// `target` must not be empty. Sets the first item, then doubles what is set along each axis in turn.
void fillByDoubling(const Tensor& target, std::span<const std::uint8_t> item, Stream& stream) {
    // A queued copy might read the item after the caller has freed it, so its bytes go as arguments of fills.
    for (std::size_t first = 0, end = 0; first < item.size(); first = end) {
        while (end < item.size() && item[end] == item[first]) ++end;
        fillBytes(static_cast<std::byte*>(target.data) + first, target.device, item[first], end - first,
                  stream);
    }
    const Extents& extents = target.extents();
    Box done = wholeBox(Extents(extents.size(), 1));
    done.extents.back() = item.size();
    for (std::size_t axis = extents.size() - 1; axis-- > 0;) {
        while (done.extents[axis] < extents[axis]) {
            Box from = done;
            from.extents[axis] = std::min(done.extents[axis], extents[axis] - done.extents[axis]);
            Box to = from;
            to.origin[axis] = done.extents[axis];
            detail::copyItems(target.sliced(to), target.sliced(from), Direction::DeviceToDevice, stream);
            done.extents[axis] += from.extents[axis];
        }
    }
}

/// A plain copy cannot reach from one GPU's pool into another's, so the bytes pass through the host.
void copyBetweenGpus(const Tensor& to, const ConstTensor& from, Stream& stream) {
    stream.synchronize();
    Stream blocking;
    HostBytes staging;
    const Tiling tiles = tileInRows(to.extents(), 32U << 20);
    for (std::uint64_t index = 0; index < tiles.size(); ++index) {
        const Box tile = tiles[index];
        const Tensor staged{TensorDescriptor::rowMajor(DType::UInt8, tile.extents),
                            staging.reserve(elementCount(tile.extents))};
        detail::copyItems(staged, from.sliced(tile), Direction::DeviceToHost, blocking);
        detail::copyItems(to.sliced(tile), staged, Direction::HostToDevice, blocking);
    }
}

} // namespace

void detail::copyItems(const Tensor& to, const ConstTensor& from, Direction direction, Stream& stream) {
    if (to.descriptor.size() == 0) return;
    if (direction == Direction::DeviceToDevice && to.device != from.device)
        return copyBetweenGpus(to, from, stream);
    if (direction != Direction::HostToHost) {
        if (!stream.device().isGpu()) select(from.device); // So that it counts as started, and is waited for.
        return onGpu(to.device.isGpu() ? to.device : from.device, stream,
                     [&](gpu::NativeStream native) { queueCopy(to, from, direction, native); });
    }
    stream.synchronize(); // Keeps the stream's order.
    const auto items = [](auto perAxis) {
        perAxis.pop_back();
        return perAxis;
    };
    copyStrided(static_cast<std::byte*>(to.data), items(to.strides()),
                static_cast<const std::byte*>(from.data), items(from.strides()), items(to.extents()),
                to.extents().back());
}

void detail::fillItems(const Tensor& target, const void* value, Stream& stream) {
    if (target.descriptor.size() == 0) return;
    const auto* bytes = static_cast<const std::uint8_t*>(value);
    // The value may be one of the target's own items.
    const std::vector<std::uint8_t> item(bytes, bytes + target.extents().back());
    if (target.descriptor.isDense() && std::ranges::count(item, item[0]) == std::ssize(item)) {
        return fillBytes(target.data, target.device, item[0], target.descriptor.size(), stream);
    }
    if (target.device.isGpu()) return fillByDoubling(target, item, stream);
    Strides repeating(target.descriptor.rank());
    repeating.back() = 1;
    const ConstTensor repeated{{DType::UInt8, target.extents(), repeating}, item.data()};
    copyItems(target, repeated, Direction::HostToHost, stream);
}

void copyBytes(void* to, Device toDevice, const void* from, Device fromDevice, std::uint64_t bytes,
               Stream& stream) {
    if (bytes == 0) return;
    const Direction direction = detail::directionOf(fromDevice.isGpu(), toDevice.isGpu());
    if (direction == Direction::HostToHost) {
        stream.synchronize();
        std::memcpy(to, from, bytes);
        return;
    }
    if (direction == Direction::DeviceToDevice && toDevice != fromDevice) {
        const auto layout = TensorDescriptor::rowMajor(DType::UInt8, {bytes});
        return copyBetweenGpus({layout, to, toDevice}, {layout, from, fromDevice}, stream);
    }
    if (!stream.device().isGpu()) select(fromDevice);
    onGpu(toDevice.isGpu() ? toDevice : fromDevice, stream, [&](gpu::NativeStream native) {
        gpu::check(gpu::copy(to, from, bytes, kindOf(direction), native), "copy GPU memory");
    });
}

void fillBytes(void* to, Device device, std::uint8_t value, std::uint64_t bytes, Stream& stream) {
    if (bytes == 0) return;
    if (!device.isGpu()) {
        stream.synchronize();
        std::memset(to, value, bytes);
        return;
    }
    onGpu(device, stream, [&](gpu::NativeStream native) {
        gpu::check(gpu::fill(to, value, bytes, native), "fill GPU memory");
    });
}

void copy(const Tensor& to, const ConstTensor& from, Stream& stream) {
    requireSameExtents(from.extents(), to.extents(), "The target of a copy");
    if (to.dtype() != from.dtype()) {
        throw Error(Status::TensorMismatch, "Cannot copy " + std::string(dtypeName(from.dtype())) + " to " +
                                                std::string(dtypeName(to.dtype())) +
                                                " without converting it");
    }
    if (to.descriptor.size() == 0) return;
    if (to.dtype() == DType::Bit) requireBitsAlongSameAxis(to.descriptor, from.descriptor);
    detail::copyItems(asItems(to), asItems(from), detail::directionOf(from.device.isGpu(), to.device.isGpu()),
                      stream);
}

void copy(const Tensor& to, const ConstTensor& from) {
    Stream blocking;
    copy(to, from, blocking);
}

void copyFinished(const Tensor& to, const ConstTensor& from) {
    Stream own(to.device.isGpu() ? to.device : from.device);
    copy(to, from, own);
    own.synchronize();
}

OwnedTensor copyTo(Device device, const ConstTensor& from) {
    OwnedTensor result(device, from.dtype(), from.extents());
    copy(result.view(), from);
    return result;
}

HostTensor copyToHost(const ConstTensor& from) {
    HostTensor result(from.dtype(), from.extents());
    copy(result.view(), from);
    return result;
}

void fill(const Tensor& target, const void* value, Stream& stream) {
    if (target.dtype() == DType::Bit)
        throw Error(Status::NotSupported, "Cannot fill " + target.descriptor.text());
    if (target.descriptor.size() != 0) detail::fillItems(asItems(target), value, stream);
}

} // namespace h5prism::device
