#pragma once

// The user's choices of how values become colours, as plain data.

#include "engine/core/records/picture.hpp"
#include "ui/views/canvas/colour_maps.hpp"
#include "ui/views/canvas/ruler.hpp"

#include <utility>

namespace h5prism::ui {

enum class RangeMode { Automatic, Percentile, Manual };

struct ColourRange {
    RangeMode mode = RangeMode::Automatic;
    double percent = 1; ///< Left out at each end by Percentile.
    Interval manual{};  ///< In values.

    bool operator==(const ColourRange&) const = default;
};

/// What images must share for a colour to mean the same value in each.
struct CommonRange {
    Interval values;
    double knee = 1; ///< Of a symmetric logarithm.

    bool operator==(const CommonRange&) const = default;
};

/// How one image is coloured.
struct Colouring {
    ColourMap map = ColourMap::Viridis;
    Scale scale = Scale::Linear;
    Merge merge = Merge::Mean;
    ColourRange range{};
    bool centred = false;

    bool operator==(const Colouring&) const = default;
};

/// How a view is coloured. Its images share all these settings except their ranges.
struct ColourSettings {
    ComplexPart complexPart = ComplexPart::Abs;
    ColourMap map = ColourMap::Viridis;
    Scale scale = Scale::Linear;
    Merge merge = Merge::Mean;
    std::array<ColourRange, 3> ranges{};
    /// The diverging map has zero in its middle even if all values have one sign, as a difference needs.
    bool centred = false;

    [[nodiscard]] Colouring colouring(std::size_t image) const {
        return {map, scale, merge, ranges.at(image), centred};
    }
    /// Takes another part of complex values, with a map and a scale that suit it.
    void choosePart(ComplexPart chosen) {
        if (std::exchange(complexPart, chosen) == chosen) return;
        if (chosen == ComplexPart::Phase) map = ColourMap::Cyclic;
        else if (map == ColourMap::Cyclic) map = ColourMap::Viridis;
        if (chosen != ComplexPart::Abs) scale = Scale::Linear;
        ranges = {};
    }
    /// The part to show of values that are complex or not. Decibels are of magnitudes.
    [[nodiscard]] ComplexPart part(bool complex) const {
        if (complex) return complexPart;
        return Warp{scale}.isDecibel() ? ComplexPart::Abs : ComplexPart::Real;
    }
    /// What carries over to other values: the map, unless it is a phase's or a difference's, the merge and
    /// percentiles.
    [[nodiscard]] ColourSettings forOtherValues() const {
        ColourSettings kept{.map = map == ColourMap::Cyclic || centred ? ColourMap::Viridis : map,
                            .merge = merge};
        if (ranges[0].mode == RangeMode::Percentile) kept.ranges.fill(ranges[0]);
        return kept;
    }

    bool operator==(const ColourSettings&) const = default;
};

} // namespace h5prism::ui
