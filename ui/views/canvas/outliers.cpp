#include "ui/views/canvas/outliers.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace h5prism::ui {
namespace {

using Sorted = std::span<const double>;

/// Sorting this many takes no noticeable share of a frame.
constexpr std::size_t kValuesJudged = 4096;

/// Values beyond a gap are outliers if the gap is this many times as wide as the range of the rest. The
/// second factor applies if more than a seventh of all values lie beyond it.
constexpr double kGapBeforeFew = 10;
constexpr double kGapBeforeMany = 1000;

/// Drops one huge value at an end, however common it is, as -9999 is over the sea in a map of the land.
Sorted withoutFill(Sorted values) {
    // A few levels beside a common value are more likely flags or dead pixels than the data.
    constexpr std::ptrdiff_t kLeastLevels = 16;
    const bool isLow = -values.front() > values.back();
    const double fill = isLow ? values.front() : values.back();
    const auto count = static_cast<std::size_t>(std::ranges::count(values, fill));
    const Sorted rest = values.subspan(isLow ? count : 0, values.size() - count);
    std::ptrdiff_t levels = 0;
    for (auto next = rest.begin(); next != rest.end() && levels < kLeastLevels; ++levels)
        next = std::ranges::upper_bound(rest, *next);
    if (levels < kLeastLevels) return values;
    const double gap = isLow ? rest.front() - fill : fill - rest.back();
    return gap > kGapBeforeMany * (rest.back() - rest.front()) ? rest : values;
}

/// Grows from the middle of the values, and stops at gaps that dwarf all that lies before them.
Sorted withoutIslands(Sorted values) {
    // The tail of a smooth peak grows by large factors too, but in steps that are tiny beside the peak.
    const double leastGap = values.back() / 1000 - values.front() / 1000;
    std::size_t first = values.size() * 2 / 5;
    std::size_t last = values.size() - 1 - first;
    const auto gapOrEnd = [&](double gap, std::size_t beyond) {
        const double span = values[last] - values[first];
        const double factor = beyond * 7 <= values.size() ? kGapBeforeFew : kGapBeforeMany;
        return span > 0 && gap > factor * span && gap > leastGap ? HUGE_VAL : gap;
    };
    while (true) {
        const std::size_t higher = values.size() - 1 - last;
        const double down = first == 0 ? HUGE_VAL : gapOrEnd(values[first] - values[first - 1], first);
        const double up = higher == 0 ? HUGE_VAL : gapOrEnd(values[last + 1] - values[last], higher);
        if (std::min(down, up) == HUGE_VAL) return values.subspan(first, last - first + 1);
        if (down < up) --first;
        else ++last;
    }
}

/// Drops the outermost thousandth where it reaches far, unless the rest would look flat all the same.
Sorted withoutLongTails(Sorted values) {
    constexpr double kTailLength = 8;
    constexpr double kLeastContrast = 0.02;
    const auto inner = [values](std::size_t dropped) {
        return values.subspan(dropped, values.size() - 2 * dropped);
    };
    const Sorted most = inner(values.size() / 1000);
    const Sorted middle = inner(values.size() / 20);
    const double span = most.back() - most.front();
    if (middle.back() - middle.front() <= kLeastContrast * span) return values;
    return {most.front() - values.front() > kTailLength * span ? most.begin() : values.begin(),
            values.back() - most.back() > kTailLength * span ? most.end() : values.end()};
}

} // namespace

Interval fencesOf(std::span<const double> sample) {
    std::vector<double> sorted;
    for (std::size_t i = 0; i < std::min(sample.size(), kValuesJudged); ++i) {
        // Steps of the golden ratio spread the picks evenly, and cannot line up with the rows of an image.
        const double turns = static_cast<double>(i) * std::numbers::phi;
        const double share = turns - std::floor(turns);
        const bool inTurn = i < 2 || sample.size() <= kValuesJudged;
        const double value =
            sample[inTurn ? i : static_cast<std::size_t>(share * static_cast<double>(sample.size()))];
        if (std::isfinite(value)) sorted.push_back(value);
    }
    if (sorted.empty()) return kUnfenced;
    std::ranges::sort(sorted);
    Sorted kept = withoutFill(sorted);
    // The farthest values may hide that others are far too.
    for (std::size_t before = 0; before != kept.size();) {
        before = kept.size();
        kept = withoutIslands(kept);
    }
    kept = withoutLongTails(kept);
    // The margin is for ordinary values that the sample missed.
    const Interval bulk{kept.front(), kept.back()};
    return {bulk.low > sorted.front() ? bulk.at(-1) : kUnfenced.low,
            bulk.high < sorted.back() ? bulk.at(2) : kUnfenced.high};
}

std::optional<double> backgroundOf(std::span<const double> sample) {
    // Boyer and Moore's vote finds the only value that can have a majority.
    double leader = 0;
    std::size_t lead = 0;
    std::size_t finite = 0;
    for (const double value : sample) {
        if (!std::isfinite(value)) continue;
        ++finite;
        if (lead == 0) leader = value;
        lead = value == leader ? lead + 1 : lead - 1;
    }
    const auto count = static_cast<std::size_t>(std::ranges::count(sample, leader));
    return finite != 0 && count * 20 >= finite * 19 ? std::optional(leader) : std::nullopt;
}

Interval reachWithin(std::span<const double> values, Interval fences) {
    Interval reach{HUGE_VAL, -HUGE_VAL};
    for (const double value : values) {
        if (value >= fences.low && value <= fences.high && std::isfinite(value))
            reach = {std::min(reach.low, value), std::max(reach.high, value)};
    }
    return reach;
}

} // namespace h5prism::ui
