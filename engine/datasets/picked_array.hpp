#pragma once

#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// The array with only these indices of one axis, in their order. They lie within it, and may repeat.
[[nodiscard]] stream::Array picked(const stream::Array& array, std::size_t axis, Coordinates indices,
                                   const std::string& name);

} // namespace h5prism::datasets
