#include "engine/core/error.hpp"
#include "engine/device/devices.hpp"
#include "engine/ops/fft/cufft.hpp"

namespace h5prism::ops {

bool hasCufft() { return false; }

void withCufft(const Fft::Options& /*options*/, std::uint64_t /*lines*/, device::Stream& /*stream*/,
               const std::function<void(const TransformLines&)>& /*use*/) {
    throw Error(Status::GpuError, device::whyNoGpu());
}

} // namespace h5prism::ops
