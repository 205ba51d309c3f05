#pragma once

#include "engine/ops/render/rays.hpp"

#include <vector>

namespace h5prism::datasets {

/// What Material::clearances points to, for a grid and the values that are clear in that material.
template <class Real>
[[nodiscard]] std::vector<std::uint8_t> clearancesOf(const ops::Grid<Real>& grid,
                                                     const ops::Material& material);

} // namespace h5prism::datasets
