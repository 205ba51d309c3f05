#pragma once

#include "engine/datasets/views/cut_values.hpp"

namespace h5prism::datasets {

/// All the values of a cut, reduced by its own operation. Empty if there are holes.
[[nodiscard]] std::optional<Total> totalOf(const CutValues& cut, const Job& job);

} // namespace h5prism::datasets
