#pragma once

#include "engine/core/device_properties.hpp"
#include "engine/core/job.hpp"

namespace h5prism::device {

/// Times copies that are larger than the caches, within the job's memory. Takes about half a second.
[[nodiscard]] Bandwidth measureBandwidth(Device device, const Job& job = {});

} // namespace h5prism::device
