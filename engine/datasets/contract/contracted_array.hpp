#pragma once

#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// A contraction as a lazy array: only the boxes that are read get computed. Throws what Contraction does.
[[nodiscard]] stream::Array contracted(const std::string& subscripts,
                                       const std::vector<stream::Array>& operands, const std::string& name);

} // namespace h5prism::datasets
