#include "ui/views/canvas/shading.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace h5prism::ui {
namespace {

/// For low and high outliers: colours that the map does not have.
std::array<QRgb, 2> outlierColoursOf(ColourMap map) {
    switch (map) {
    case ColourMap::Inferno:
    case ColourMap::Magma: return {0xff2f6bff, 0xff1fb85a};
    case ColourMap::Diverging: return {0xff7a1fd6, 0xff1fb85a};
    case ColourMap::Grey: return {0xff2f6bff, 0xffff2a1f};
    default: return {0xffffa3c2, 0xffff2a1f};
    }
}

} // namespace

Interval openInterval(double low, double high) {
    // The span must stay finite.
    constexpr double kFarthest = std::numeric_limits<double>::max() / 4;
    if (!(low <= high)) return {};
    low = std::clamp(low, -kFarthest, kFarthest);
    high = std::clamp(high, -kFarthest, kFarthest);
    if (high - low > 1e-300) return {low, high};
    const double margin = std::abs(low) > 1e-290 ? std::abs(low) / 20 : 1;
    return {low - margin, high + margin};
}

Shading::Shading(const Colouring& colouring, std::span<const double> sample, std::optional<Interval> natural,
                 std::optional<Interval> bulk, const std::optional<CommonRange>& common)
    : palette_(&paletteOf(colouring.map)),
      nan_(colouring.map == ColourMap::Grey || colouring.map == ColourMap::Cividis ? 0xffb5654a : 0xff8b8f98),
      outlierColours_(outlierColoursOf(colouring.map)),
      warp_{colouring.scale} {
    const bool signedScale = colouring.scale == Scale::Linear || colouring.scale == Scale::SymmetricLog;
    if (!bulk && signedScale) bulk = reachWithin(sample, fencesOf(sample));
    const double largest = bulk && bulk->span() >= 0 ? std::max(-bulk->low, bulk->high) : 0;
    if (largest > 1e-290) warp_.knee = std::pow(10.0, std::floor(std::log10(largest)) - 3);
    if (common) warp_.knee = common->knee;
    for (const double value : sample) {
        if (const double position = warp_.position(value); std::isfinite(position))
            positions_.push_back(position);
    }
    Interval fences = kUnfenced;
    if (!positions_.empty()) {
        const auto [least, greatest] = std::ranges::minmax(positions_);
        reach_ = openInterval(least, greatest);
        extremes_ = {least, greatest};
        // What stands out among values need not do so among their logarithms.
        fences = signedScale ? Interval{warp_.position(bulk->low), warp_.position(bulk->high)}
                             : fencesOf(positions_);
        const Interval within = signedScale ? fences : reachWithin(positions_, fences);
        bulk_ = openInterval(within.low, within.high);
    }

    range_ = bulk_;
    const auto adopt = [this](Interval values) {
        const Interval wanted{warp_.position(values.low), warp_.position(values.high)};
        range_ = openInterval(std::isfinite(wanted.low) ? wanted.low : std::min(reach_.low, wanted.high),
                              wanted.high);
    };
    if (colouring.range.mode == RangeMode::Manual) {
        adopt(colouring.range.manual);
        return;
    }
    if (common) {
        adopt(common->values);
    } else if (colouring.range.mode == RangeMode::Percentile && !positions_.empty()) {
        const auto skipped = static_cast<std::ptrdiff_t>(static_cast<double>(positions_.size() - 1) *
                                                         colouring.range.percent / 100);
        std::ranges::nth_element(positions_, positions_.begin() + skipped);
        const double low = positions_[skipped];
        std::ranges::nth_element(positions_, positions_.end() - 1 - skipped);
        if (const double high = positions_.end()[-1 - skipped]; low < high) range_ = openInterval(low, high);
    } else if (natural) {
        adopt(*natural);
    }
    // White stands for zero.
    if (colouring.map == ColourMap::Diverging && signedScale &&
        (colouring.centred || (range_.low < 0 && range_.high > 0)))
        range_ = {std::min(range_.low, -range_.high), std::max(range_.high, -range_.low)};
    if (colouring.range.mode == RangeMode::Automatic && !natural)
        marked_ = {std::min(fences.low, range_.low), std::max(fences.high, range_.high)};
}

bool Shading::marksOutliers(End end) const {
    return end == Low ? extremes_.low < marked_.low : extremes_.high > marked_.high;
}

bool Shading::clips(End end) const {
    // A phase of pi in float32 is a little over pi.
    return end == Low ? extremes_.low < range_.at(-1e-6) : extremes_.high > range_.at(1 + 1e-6);
}

QRgb Shading::clippedColour(End end) const {
    if (marksOutliers(end)) return outlierColours_[end];
    return end == Low ? palette_->front() : palette_->back();
}

bool Shading::coloursLike(const Shading& other) const {
    return palette_ == other.palette_ && warp_.scale == other.warp_.scale && warp_.knee == other.warp_.knee &&
           range_ == other.range_ && marked_ == other.marked_;
}

void Shading::colour(std::span<const double> values, QRgb* into) const {
    const double low = range_.low;
    const double scale = 256 / range_.span();
    const bool linear = warp_.scale == Scale::Linear;
    const Palette& palette = *palette_;
    // One comparison at each end tells ordinary values from all others.
    constexpr double kLargest = std::numeric_limits<double>::max();
    const double least = marksOutliers(Low) ? marked_.low : -kLargest;
    const double greatest = marksOutliers(High) ? marked_.high : kLargest;
    for (const double value : values) {
        const double position = linear ? value : warp_.position(value);
        if (position >= least && position <= greatest) {
            *into++ = palette[static_cast<int>(std::min(std::max(0.0, (position - low) * scale), 255.0))];
        } else if (std::isfinite(value)) {
            *into++ =
                std::isfinite(position) ? outlierColours_[position < least ? Low : High] : palette.front();
        } else {
            *into++ = std::isnan(value) ? nan_ : value > 0 ? kPlusInfinity : kMinusInfinity;
        }
    }
}

} // namespace h5prism::ui
