#include "engine/device/memory.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/device/devices.hpp"
#include "engine/device/gpu_api.hpp"

#include <algorithm>

namespace h5prism::device {

Memory::Memory(Device device, std::uint64_t size) : device_(device), size_(size) {
    if (!device.isGpu()) {
        host_ = HostBytes(size);
        return;
    }
    select(device);
    if (size == 0) return;
    void* data = nullptr;
    const gpu::Result result = gpu::allocate(&data, size);
    if (result != gpu::kSuccess) gpu::fail(result, "allocate " + formatBytes(size) + " on " + device.name());
    owned_ = {static_cast<std::byte*>(data), [](std::byte* held) { gpu::ignore(gpu::release(held)); }};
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
    memory.owned_ = {static_cast<std::byte*>(data),
                     [](std::byte* held) { gpu::ignore(gpu::releasePinned(held)); }};
    return memory;
}

OwnedTensor::OwnedTensor(Device device, TensorDescriptor descriptor) : descriptor_(std::move(descriptor)) {
    if (std::ranges::any_of(descriptor_.strides(), [](std::int64_t stride) { return stride < 0; })) {
        throw Error(Status::InvalidTensorDescriptor,
                    "Cannot allocate " + descriptor_.text() + ", which has a negative stride");
    }
    memory_ = Memory(device, descriptor_.spanBytes());
}

} // namespace h5prism::device
