#pragma once

#include <cmath>
#include <initializer_list>

namespace h5prism::ui {

/// The smallest step between ticks that is at least `least`, and is 1, 2 or 5 times a power of ten.
template <class Real>
[[nodiscard]] Real roundStep(Real least) {
    const Real decade = std::pow(Real{10}, std::floor(std::log10(least)));
    for (const int factor : {1, 2, 5}) {
        if (least <= factor * decade) return factor * decade;
    }
    return 10 * decade;
}

} // namespace h5prism::ui
