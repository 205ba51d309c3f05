#pragma once

#include "ui/views/canvas/shading.hpp"
#include "ui/views/volume_choices.hpp"

namespace h5prism::ui {

/// `chosen`, or if that is empty a curve that is clear around the median and rises from there. It rises
/// towards low values only where those are rare, as the air around a scanned body is not.
[[nodiscard]] OpacityCurve curveFor(const OpacityCurve& chosen, const Shading& shading);
/// The curve has at least one point.
[[nodiscard]] double opacityAt(const OpacityCurve& curve, double at);
/// The colours and densities that the engine shades with, for a volume whose diagonal has the length 1.
[[nodiscard]] Transfer transferOf(const Shading& shading, const OpacityCurve& curve);

} // namespace h5prism::ui
