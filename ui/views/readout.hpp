#pragma once

// The words for an element of an array view.

#include "ui/session/axis_order.hpp"
#include "ui/session/subject.hpp"
#include "ui/views/probe.hpp"

namespace h5prism::ui {

/// "0:512".
[[nodiscard]] QString rangeText(const Range& range);
/// "[sum 0:512, 7, :]".
[[nodiscard]] QString placeText(const Subject& subject, AxisOrder order, const Cut& cut,
                                const Spot& spot = {});
/// Its place, its value and unit, and where it lies on the canvas's scales. A magnitude is also given in
/// decibels: of power if `scale` is that, and else of amplitude.
[[nodiscard]] QString readoutText(const Subject& subject, AxisOrder order, const Reading& reading,
                                  const Canvas& canvas, Scale scale);

/// What a cut shows of its source, such as "mean |x|". Empty for the values themselves.
[[nodiscard]] QString formulaText(const Cut& cut, bool isComplex);

} // namespace h5prism::ui
