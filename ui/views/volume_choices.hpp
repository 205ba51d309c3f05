#pragma once

#include "engine/core/records/volume.hpp"

namespace h5prism::ui {

/// Where the eye is, in degrees. At 0 and 0 it looks along Y, with X to the right and Z upright.
struct Orbit {
    double azimuth = -28;  ///< About Z. At 90 it looks along X.
    double elevation = 20; ///< From -90 to 90, where it looks down along Z.

    bool operator==(const Orbit&) const = default;
};

/// A corner of the opacity curve. Both numbers run from 0 to 1.
struct OpacityPoint {
    double at = 0; ///< Along the range of colours.
    double opacity = 0;

    bool operator==(const OpacityPoint&) const = default;
};

/// Sorted by place. Before the first point and after the last, the curve is level.
using OpacityCurve = std::vector<OpacityPoint>;
inline constexpr std::size_t kMostOpacityPoints = 32;

struct VolumeChoices {
    Rendering rendering = Rendering::Shaded;
    Orbit orbit{};
    /// If it is empty, the values choose it.
    OpacityCurve opacity{};

    bool operator==(const VolumeChoices&) const = default;
};

} // namespace h5prism::ui
