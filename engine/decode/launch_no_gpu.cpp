#include "engine/core/error.hpp"
#include "engine/decode/tasks.hpp"
#include "engine/device/devices.hpp"

namespace h5prism::decode {

void launchOnGpu(const Launch& /*launch*/, device::Stream& /*stream*/) {
    throw Error(Status::GpuError, device::whyNoGpu());
}

} // namespace h5prism::decode
