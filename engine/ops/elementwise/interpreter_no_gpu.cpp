#include "engine/core/error.hpp"
#include "engine/device/devices.hpp"
#include "engine/ops/elementwise/interpreter.hpp"

namespace h5prism::ops::elementwise {

void launchInterpreter(const Interpretation& /*work*/, device::Stream& /*stream*/) {
    throw Error(Status::GpuError, device::whyNoGpu());
}

bool gpuHas128BitIntegers() { return false; }

} // namespace h5prism::ops::elementwise
