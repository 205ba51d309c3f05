#include "ui/views/spacings.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// Negative if the coordinates fall, and 0 if they give no spacing.
double meanStepOf(const Ruler& ruler) {
    if (!ruler.graduation || !ruler.graduation->isOrdered() || ruler.extent < 2) return 0;
    const auto last = static_cast<double>(ruler.extent - 1);
    const double step = (ruler.coordinate(last) - ruler.coordinate(0)) / last;
    return std::isnormal(step) ? step : 0;
}

} // namespace

Spacing spacingOf(const Ruler& ruler) {
    // Coordinates in float32 are seldom more even than this share of a step.
    constexpr double kRounding = 1e-3;
    const double step = meanStepOf(ruler);
    if (step == 0) return {ruler.extent};
    Spacing spacing{ruler.extent, std::abs(step)};
    const std::uint64_t count = std::min(ruler.extent, Graduation::kMostValues);
    const double first = ruler.coordinate(0);
    bool isEven = true;
    for (std::uint64_t i = 0; i < count; ++i) {
        const double index =
            static_cast<double>(i) * static_cast<double>(ruler.extent - 1) / static_cast<double>(count - 1);
        spacing.places.push_back((ruler.coordinate(index) - first) / step);
        isEven = isEven && std::abs(spacing.places.back() - index) < kRounding;
    }
    if (isEven) spacing.places.clear();
    return spacing;
}

bool shareUnit(const Ruler& one, const Ruler& other) {
    return meanStepOf(one) != 0 && meanStepOf(other) != 0 && one.units == other.units;
}

} // namespace h5prism::ui
