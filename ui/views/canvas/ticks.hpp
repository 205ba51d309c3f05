#pragma once

// Round numbers and round dates for rulers. Each function gives at most about `most` of them.

#include "ui/views/canvas/ruler.hpp"

namespace h5prism::ui {

inline constexpr int kMaxTicks = 60;

/// Their positions are the values themselves.
[[nodiscard]] std::vector<Tick> linearTicks(double low, double high, double most, bool isIndex);
/// `visible` and the ticks are in the warp's positions.
[[nodiscard]] std::vector<Tick> valueTicks(const Warp& warp, Interval visible, double most, bool isIndex);
/// `low`, `high` and the positions count in `units` from `origin`. None if the ends are no dates.
[[nodiscard]] std::vector<Tick> dateTicks(const TimeUnits& units, long double origin, double low, double high,
                                          double most);

} // namespace h5prism::ui
