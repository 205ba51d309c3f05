#include "engine/device/memory.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/device/devices.hpp"
#include "engine/device/pool.hpp"
#include "engine/device/selected.hpp"

#include <algorithm>

namespace h5prism::device {
namespace {

TensorDescriptor allocatable(TensorDescriptor descriptor) {
    if (std::ranges::any_of(descriptor.strides(), [](std::int64_t stride) { return stride < 0; })) {
        throw Error(Status::InvalidTensorDescriptor,
                    "Cannot allocate " + descriptor.text() + ", which has a negative stride");
    }
    return descriptor;
}

} // namespace

Memory::Memory(Device device, std::uint64_t size) : Memory(device, size, nullptr) {}

Memory::Memory(std::uint64_t size, const Stream& stream) : Memory(stream.device(), size, &stream) {}

Memory::Memory(Device device, std::uint64_t size, const Stream* stream) : device_(device), size_(size) {
    if (!device.isGpu()) {
        host_ = HostBytes(size);
        return;
    }
    const std::shared_ptr<Pool> pool = Pool::of(device);
    if (size == 0) return;
    std::optional<gpu::NativeStream> order;
    if (stream != nullptr) order = static_cast<gpu::NativeStream>(stream->native());
    std::function<void(std::byte*)> release =
        [pool, size, order, keptStream = stream != nullptr ? stream->native_ : nullptr](std::byte* data) {
            pool->release(data, size, order);
        };
    owned_ = {pool->allocate(size, order), std::move(release)};
}

Memory Memory::pinned(Device gpu, std::uint64_t size) {
    if (!gpu.isGpu() || size == 0) return {Device::cpu(), size};
    select(gpu);
    void* data = nullptr;
    // Trying to pin more than there is gets the process killed.
    const gpu::Result result =
        size > usableHostMemory() ? gpu::kOutOfMemory : gpu::allocatePinned(&data, size, gpu::kPortable);
    if (result != gpu::kSuccess) gpu::fail(result, "allocate " + formatBytes(size) + " of pinned memory");
    Memory memory;
    memory.size_ = size;
    const auto release = [user = gpu](std::byte* held) {
        // The runtime does not promise to wait for the copies that still use the memory.
        const Selected selected(user);
        gpu::ignore(gpu::synchronizeDevice());
        gpu::ignore(gpu::releasePinned(held));
    };
    memory.owned_ = {static_cast<std::byte*>(data), release};
    return memory;
}

OwnedTensor::OwnedTensor(Device device, TensorDescriptor descriptor)
    : descriptor_(allocatable(std::move(descriptor))), memory_(device, descriptor_.spanBytes()) {}

OwnedTensor::OwnedTensor(TensorDescriptor descriptor, const Stream& stream)
    : descriptor_(allocatable(std::move(descriptor))), memory_(descriptor_.spanBytes(), stream) {}

} // namespace h5prism::device
