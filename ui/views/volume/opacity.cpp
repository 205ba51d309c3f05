#include "ui/views/volume/opacity.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// At full opacity, a hundredth of the diagonal stops nearly all light.
constexpr double kSolidDensity = 400;

} // namespace

OpacityCurve curveFor(const OpacityCurve& chosen, const Shading& shading) {
    constexpr double kLeastRoom = 0.2;
    if (!chosen.empty()) return chosen;
    std::vector<double> positions = shading.positions();
    if (positions.empty() || std::ranges::min(positions) == std::ranges::max(positions))
        return {{0, 1}, {1, 1}};
    const auto middle = positions.begin() + std::ssize(positions) / 2;
    std::ranges::nth_element(positions, middle);
    const double median = std::clamp(shading.range().shareOf(*middle), 0.0, 1.0);
    const double low = shading.range().at(median / 2);
    // A logarithm has no place for zeros, which may be most of the values.
    const bool hasAllValues =
        shading.warp().scale == Scale::Linear || shading.warp().scale == Scale::SymmetricLog;
    const bool lowsAreRare = hasAllValues && std::ranges::count_if(positions, [low](double at) {
                                                 return at < low;
                                             }) < std::ssize(positions) / 20;
    OpacityCurve curve;
    const auto rise = [&](Interval side) {
        curve.insert(curve.end(), {{side.at(0.08), 0}, {side.at(0.42), 0.3}, {side.high, 1}});
    };
    if (lowsAreRare && median >= kLeastRoom) rise({median, 0});
    else curve.push_back({0, 0});
    if (lowsAreRare && median > 1 - kLeastRoom) curve.push_back({1, 0});
    else rise({std::min(median, 1 - kLeastRoom), 1});
    std::ranges::sort(curve, {}, &OpacityPoint::at);
    return curve;
}

double opacityAt(const OpacityCurve& curve, double at) {
    const auto next = std::ranges::upper_bound(curve, at, {}, &OpacityPoint::at);
    if (next == curve.begin() || next == curve.end())
        return (next == curve.end() ? curve.back() : *next).opacity;
    return Interval{next[-1].opacity, next->opacity}.at(Interval{next[-1].at, next->at}.shareOf(at));
}

Transfer transferOf(const Shading& shading, const OpacityCurve& curve) {
    const Palette& palette = shading.palette();
    const auto levels = static_cast<double>(palette.size());
    Transfer transfer;
    // The square gives the lower half of the curve to haze, where small changes show most.
    const auto add = [&](QRgb colour, double at) {
        transfer.colours.push_back(colour);
        transfer.densities.push_back(kSolidDensity * opacityAt(curve, at) * opacityAt(curve, at));
    };
    add(shading.clippedColour(Shading::Low), 0);
    for (std::size_t level = 0; level < palette.size(); ++level)
        add(palette[level], static_cast<double>(level) / (levels - 1));
    add(shading.clippedColour(Shading::High), 1);
    // A value at an end of the range must not be rounded out of it.
    const Interval range{shading.range().at(-1e-6), shading.range().at(1 + 1e-6)};
    for (std::size_t level = 0; level <= palette.size(); ++level)
        transfer.bounds.push_back(shading.warp().value(range.at(static_cast<double>(level) / levels)));
    return transfer;
}

} // namespace h5prism::ui
