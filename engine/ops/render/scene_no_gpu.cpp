#include "engine/core/error.hpp"
#include "engine/device/devices.hpp"
#include "engine/ops/render/scene.hpp"

namespace h5prism::ops {

void castOnGpu(const Scene<float>& /*scene*/, unsigned /*first*/, unsigned /*rows*/,
               device::Stream& /*stream*/) {
    throw Error(Status::GpuError, device::whyNoGpu());
}

void castOnGpu(const Scene<double>& /*scene*/, unsigned /*first*/, unsigned /*rows*/,
               device::Stream& /*stream*/) {
    throw Error(Status::GpuError, device::whyNoGpu());
}

} // namespace h5prism::ops
