#pragma once

#include "engine/core/tensor.hpp"

namespace h5prism::datasets {

/// The largest magnitude among the finite numbers of a row-major host tensor without gaps, or 0. Each part of
/// a complex number counts by itself.
[[nodiscard]] double largestMagnitude(const ConstTensor& values);

} // namespace h5prism::datasets
