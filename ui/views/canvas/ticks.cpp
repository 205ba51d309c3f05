#include "ui/views/canvas/ticks.hpp"
#include "ui/widgets/round_step.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

int exponentOf(double value) { return static_cast<int>(std::floor(std::log10(std::abs(value)) + 1e-9)); }

/// With the digits that tell multiples of `step` apart. Each number has its own exponent, as in 5e5 and 1e6.
QString stepText(double value, double step, double largest, bool isIndex) {
    if (value == 0) return "0";
    if (isIndex && step >= 1e5 && largest >= 1e6) {
        const int thousands = std::min(exponentOf(value) / 3, 6);
        return numberText(value / std::pow(1e3, thousands), 15) + "kMGTPE"[thousands - 1];
    }
    if (!isIndex && (largest < 1e-3 || largest >= 1e15 || (largest >= 1e6 && step >= 2e4))) {
        const int exponent = exponentOf(value);
        const int digits = exponent - exponentOf(step) + 1;
        return numberText(value / std::pow(10.0, exponent), digits) + "e" + QString::number(exponent);
    }
    return QString::number(value, 'f', std::max(0, -exponentOf(step)));
}

std::vector<Tick> decadeTicks(double low, double high, double most) {
    std::vector<Tick> ticks;
    if (!(low > 0 && high > low)) return ticks;
    const double decades = std::min(std::log10(high), 309.0) - std::log10(low);
    const int stride = std::max(1, static_cast<int>(std::ceil(decades / most)));
    const int first = static_cast<int>(std::floor(std::log10(low) / stride)) * stride;
    for (int exponent = first; exponent <= std::log10(low) + decades; exponent += stride) {
        for (const double factor : {1, 2, 5}) {
            const double value = factor * std::pow(10.0, exponent);
            if (value >= low && value <= high && (factor == 1 || decades * 3 <= most))
                ticks.push_back({value, numberText(value, 4)});
        }
    }
    return ticks;
}

} // namespace

std::vector<Tick> linearTicks(double low, double high, double most, bool isIndex) {
    if (low > high) std::swap(low, high);
    const double wanted = high / most - low / most;
    if (!std::isnormal(wanted)) return {};
    const double step = std::max(roundStep(wanted), isIndex ? 1.0 : 0.0);
    const double largest = std::max({std::abs(low), std::abs(high), step});
    const double first = std::ceil(low / step);
    std::vector<Tick> ticks;
    for (int i = 0; i < kMaxTicks && (first + i) * step <= high; ++i)
        ticks.push_back({(first + i) * step, stepText((first + i) * step, step, largest, isIndex)});
    return ticks;
}

std::vector<Tick> valueTicks(const Warp& warp, Interval visible, double most, bool isIndex) {
    const double low = warp.value(visible.low);
    const double high = warp.value(visible.high);
    std::vector<Tick> ticks;
    if (warp.scale == Scale::Log) ticks = decadeTicks(low, high, most);
    if (warp.scale == Scale::SymmetricLog) {
        const double each = low < 0 && high > 0 ? std::max(most / 2 - 0.5, 1.0) : most;
        for (const Tick& tick : decadeTicks(std::max(-high, warp.knee * 9), -low, each))
            ticks.insert(ticks.begin(), {-tick.position, "-" + tick.label});
        if (low <= 0 && high >= 0) ticks.push_back({0, "0"});
        for (const Tick& tick : decadeTicks(std::max(low, warp.knee * 9), high, each)) ticks.push_back(tick);
    }
    if (ticks.size() < 2) ticks = linearTicks(low, high, most, isIndex);
    for (Tick& tick : ticks) tick.position = warp.position(tick.position);
    return ticks;
}

} // namespace h5prism::ui
