#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/browsing.hpp"
#include "engine/core/records/graduation.hpp"

namespace h5prism::datasets {

/// Reads an axis's scale, bins and errors. Throws InvalidArgument unless it has a scale or bins, and each of
/// them holds real numbers along one axis of the same length.
[[nodiscard]] Graduation readGraduation(const AxisInfo& axis, const Job& job = {});

} // namespace h5prism::datasets
