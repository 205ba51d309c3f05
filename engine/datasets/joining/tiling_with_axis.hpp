#pragma once

#include "engine/core/tiling.hpp"

namespace h5prism::datasets {

/// A grid with one more axis, which becomes number `axis`. That axis has this `extent`, and its cells have
/// the `length` and the `phase` that Tiling's constructor describes.
[[nodiscard]] inline Tiling withAxis(const Tiling& others, std::size_t axis, std::uint64_t extent,
                                     std::uint64_t length, std::uint64_t phase) {
    Extents extents = others.extents();
    Extents cell = others.cell();
    Coordinates phases(cell.size());
    for (std::size_t other = 0; other < cell.size() && others.size() != 0; ++other) {
        if (others.counts()[other] > 1) phases[other] = cell[other] - others[0].extents[other];
    }
    const auto at = static_cast<std::ptrdiff_t>(axis);
    extents.insert(extents.begin() + at, extent);
    cell.insert(cell.begin() + at, length);
    phases.insert(phases.begin() + at, phase);
    return {std::move(extents), std::move(cell), std::move(phases)};
}

} // namespace h5prism::datasets
