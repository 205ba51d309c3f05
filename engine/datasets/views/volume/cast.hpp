#pragma once

#include "engine/core/job.hpp"
#include "engine/ops/render/scene.hpp"

namespace h5prism::datasets {

/// Casts a scene's rays on the device that has its cells. Its other pointers are the host's, and it has none
/// for its pixels yet.
template <class Real>
[[nodiscard]] VolumeFrame castRays(ops::Scene<Real> scene, Device device, const Job& job);

} // namespace h5prism::datasets
