#pragma once

#include "engine/device/devices.hpp"
#include "engine/device/gpu_api.hpp"

namespace h5prism::device {

/// Selects a GPU while it lives. It is for calls, such as freeing memory, that must leave the caller's choice
/// of GPU as it is.
class Selected {
public:
    explicit Selected(Device device) noexcept {
        gpu::ignore(gpu::getDevice(&previous_));
        isOther_ = previous_ != device.ordinal;
        gpu::ignore(gpu::setDevice(device.ordinal));
    }
    Selected(const Selected&) = delete;
    Selected& operator=(const Selected&) = delete;
    ~Selected() {
        // Selecting a GPU starts it, and a new thread's choice is the first one even if nobody uses that.
        if (isOther_ && gpuStarted(Device::gpu(previous_))) gpu::ignore(gpu::setDevice(previous_));
    }

private:
    int previous_ = 0;
    bool isOther_ = false;
};

} // namespace h5prism::device
