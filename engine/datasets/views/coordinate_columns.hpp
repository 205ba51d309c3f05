#pragma once

#include "engine/datasets/convert/labels.hpp"
#include "engine/datasets/views/shown_values.hpp"

namespace h5prism::datasets {

/// The columns that give a curve's X along an axis of this extent: its coordinates, or the two ends of its
/// bins. There are none if the file has no numbers for it. The job must outlive them.
[[nodiscard]] std::vector<ShownValues> coordinateColumns(const AxisLabels& axis, std::uint64_t extent,
                                                         const Job& job);

} // namespace h5prism::datasets
