#pragma once

#include "engine/core/records/spacing.hpp"
#include "ui/views/canvas/ruler.hpp"

namespace h5prism::ui {

/// The spacing follows the ruler's coordinates if they only rise or only fall, and otherwise its indices.
[[nodiscard]] Spacing spacingOf(const Ruler& ruler);
/// Whether both have such coordinates in one unit, so that a distance means the same along each.
[[nodiscard]] bool shareUnit(const Ruler& one, const Ruler& other);

} // namespace h5prism::ui
