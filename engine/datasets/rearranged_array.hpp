#pragma once

// The same values with other axes. Nothing is copied, and the axes that remain keep their labels. `name` is
// for messages. Each function throws UnsupportedRank or DimensionTooLarge for a result that no array can be.

#include "engine/datasets/computed_origin.hpp"

namespace h5prism::datasets {

/// Axis `i` of the result is axis `order[i]`, or a new one of extent 1. Each axis of the array occurs once.
[[nodiscard]] stream::Array withAxes(const stream::Array& array,
                                     const std::vector<std::optional<std::size_t>>& order,
                                     const std::string& name);
/// `extents` hold as many values as the array, in row-major order.
[[nodiscard]] stream::Array reshaped(const stream::Array& array, const Extents& extents,
                                     const std::string& name);
/// Two axes in place of one: the frames that fit it whole, and the `length` values of each.
[[nodiscard]] stream::Array framed(const stream::Array& array, std::size_t axis, std::uint64_t length,
                                   std::uint64_t hop, const std::string& name);
[[nodiscard]] stream::Array relabelled(const stream::Array& array, const std::string& name,
                                       Labelling labelling);

} // namespace h5prism::datasets
