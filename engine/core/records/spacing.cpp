#include "engine/core/records/spacing.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism {

double Spacing::positionOf(double index) const {
    if (places.size() < 2 || extent < 2) return index * step;
    const auto last = static_cast<double>(places.size() - 1);
    const double place = index * last / static_cast<double>(extent - 1);
    const double before = std::fmin(std::fmax(std::floor(place), 0), last - 1);
    const auto at = static_cast<std::size_t>(before);
    return std::lerp(places[at], places[at + 1], place - before) * step;
}

double Spacing::indexAt(double position) const {
    position /= step;
    if (places.size() < 2 || extent < 2) return position;
    const auto next = std::lower_bound(places.begin() + 1, places.end() - 1, position);
    const double share = *next == next[-1] ? 0 : (position - next[-1]) / (*next - next[-1]);
    return (static_cast<double>(next - places.begin() - 1) + share) * static_cast<double>(extent - 1) /
           static_cast<double>(places.size() - 1);
}

double Spacing::lengthOf(std::uint64_t first, std::uint64_t count) const {
    if (places.empty()) return static_cast<double>(count) * step;
    return positionOf(static_cast<double>(first + count) - 0.5) -
           positionOf(static_cast<double>(first) - 0.5);
}

} // namespace h5prism
