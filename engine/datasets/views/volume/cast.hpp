#pragma once

#include "engine/core/job.hpp"
#include "engine/ops/render/scene.hpp"

namespace h5prism::datasets {

/// Casts a scene's rays on the device that holds its cells. The scene's other pointers must point to host
/// memory. Those for its pixels must be null, and are set here.
template <class Real>
[[nodiscard]] VolumeFrame castRays(ops::Scene<Real> scene, Device device, const Job& job);

} // namespace h5prism::datasets
