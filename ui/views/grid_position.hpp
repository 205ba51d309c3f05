#pragma once

#include <cstdint>

namespace h5prism::ui {

struct GridPlace {
    std::uint64_t row = 0;
    std::uint64_t column = 0;

    bool operator==(const GridPlace&) const = default;
};

/// Where a table is scrolled to, and what is selected in it.
struct GridPosition {
    GridPlace corner; ///< The first cell in sight.
    /// The selection lies between these two.
    GridPlace current;
    GridPlace anchor;

    bool operator==(const GridPosition&) const = default;
};

} // namespace h5prism::ui
