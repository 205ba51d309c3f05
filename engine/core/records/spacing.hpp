#pragma once

#include <cstdint>
#include <vector>

namespace h5prism {

/// Where the elements of an axis lie. Positions rise with the index, and the first element is at 0.
struct Spacing {
    std::uint64_t extent = 0;
    /// The mean distance between neighbours.
    double step = 1;
    /// Empty if the axis is even. Otherwise these are positions, counted in steps, at evenly spread indices
    /// from the first to the last.
    std::vector<double> places{};

    /// Both take any number, also one between elements or beyond the ends.
    [[nodiscard]] double positionOf(double index) const;
    [[nodiscard]] double indexAt(double position) const;
    /// From the near edge of element `first` to the far edge of the last of `count`.
    [[nodiscard]] double lengthOf(std::uint64_t first, std::uint64_t count) const;

    bool operator==(const Spacing&) const = default;
};

} // namespace h5prism
