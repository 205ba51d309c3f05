#include "engine/device/devices.hpp"
#include "engine/device/stream.hpp"
#include "engine/ops/convert/back_ends.hpp"

namespace h5prism::ops::conversion {

void convertOnGpu(const Layout& /*layout*/, const Conversion::Addresses& /*operands*/,
                  LossReport* /*partials*/, device::Stream& stream) {
    device::requireDevice(stream.device());
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
void permuteOnGpu(Layout /*layout*/, const void* /*source*/, void* /*target*/, device::Stream& stream) {
    device::requireDevice(stream.device());
}

} // namespace h5prism::ops::conversion
