#include "ui/views/canvas/ruler.hpp"

#include "ui/views/canvas/ticks.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// Every digit of an integer of up to 64 bits.
QString wholeText(long double value) {
    const long double size = std::min(std::round(std::abs(value)), 0x1p64L - 1);
    return (value < 0 ? "-" : "") + QString::number(static_cast<qulonglong>(size));
}

/// "500k", or "-2.5M" beside "10M".
std::vector<Tick> withPrefixes(std::vector<Tick> ticks) {
    if (ticks.empty()) return ticks;
    const double largest = std::max(std::abs(ticks.front().position), std::abs(ticks.back().position));
    if (largest < 1e4 || largest >= 1e15) return ticks;
    const int thousands = static_cast<int>(std::log10(largest)) / 3;
    for (Tick& tick : ticks) {
        if (tick.position != 0)
            tick.label = numberText(tick.position / std::pow(1e3, thousands), 15) + "kMGT"[thousands - 1];
    }
    return ticks;
}

} // namespace

QString numberText(double value, int digits) {
    return QString::number(value, 'g', digits).replace("e+0", "e").replace("e+", "e").replace("e-0", "e-");
}

double Warp::position(double value) const {
    switch (scale) {
    case Scale::Linear: break;
    case Scale::Log: return value <= 0 ? -HUGE_VAL : std::log10(value);
    case Scale::SymmetricLog: return std::copysign(std::log10(1 + std::abs(value) / knee), value);
    case Scale::Decibel: return 20 * std::log10(std::abs(value));
    case Scale::PowerDecibel: return 10 * std::log10(std::abs(value));
    }
    return value;
}

double Warp::value(double position) const {
    switch (scale) {
    case Scale::Linear: break;
    case Scale::Log: return std::pow(10.0, position);
    case Scale::SymmetricLog: return std::copysign(knee * (std::pow(10.0, std::abs(position)) - 1), position);
    case Scale::Decibel: return std::pow(10.0, position / 20);
    case Scale::PowerDecibel: return std::pow(10.0, position / 10);
    }
    return position;
}

QString Ruler::title() const {
    if (axis && !isGraduated()) return namesCoordinate ? "index of " + name : name;
    if (time && warp.scale == Scale::Linear) {
        const std::string calendar(calendarName(time->calendar));
        const bool isUsual =
            time->calendar == Calendar::Standard || time->calendar == Calendar::ProlepticGregorian;
        return isUsual ? name : name + " (" + QString::fromStdString(calendar) + " calendar)";
    }
    const QString unit = warp.isDecibel() ? warp.decibelName() : units;
    QString shifted = (name.isEmpty() && origin() != 0 ? QString("value") : name) + shiftText();
    if (unit.isEmpty() || name.contains('[' + unit + ']') || name.contains('(' + unit + ')')) return shifted;
    return shifted.isEmpty() ? unit : shifted + " (" + unit + ")";
}

QString Ruler::shiftText() const {
    return origin() == 0 ? QString() : (origin() < 0 ? " + " : " − ") + wholeText(std::abs(origin()));
}

bool Ruler::isReversed(bool vertical) const {
    if (!vertical || !axis) return flipped;
    if (!isGraduated()) return !flipped; // Rows count down from the top.
    const bool fallsWithPosition = !trueToScale && graduation->order == Graduation::Order::Falling;
    return (fallsWithPosition != positiveDown) != flipped;
}

bool Ruler::isGraduated() const {
    return graduation && (graduation->isOrdered() || (trueToScale && graduation->spacing == 1));
}

long double Ruler::origin() const {
    return isGraduated() && warp.scale == Scale::Linear ? graduation->origin() : valueOrigin;
}

double Ruler::interpolated(double index) const {
    const std::vector<double>& values = graduation->values;
    if (graduation->isHistogram || !graduation->isOrdered()) {
        const double nearest =
            std::clamp(std::floor(index + 0.5), 0.0, static_cast<double>(values.size() - 1));
        const auto at = static_cast<std::size_t>(nearest);
        if (!graduation->isHistogram) return values[at];
        return std::lerp(graduation->starts[at], graduation->ends[at], index - nearest + 0.5);
    }
    const auto spacing = static_cast<double>(graduation->spacing);
    const double segment =
        std::clamp(std::floor(index / spacing), 0.0, static_cast<double>(values.size() - 2));
    const Interval indices{segment * spacing,
                           std::min((segment + 1) * spacing, static_cast<double>(extent - 1))};
    const auto at = static_cast<std::size_t>(segment);
    return std::lerp(values[at], values[at + 1], indices.shareOf(index));
}

double Ruler::coordinate(double index) const {
    if (!isGraduated()) return index;
    return interpolated(index) + static_cast<double>(graduation->origin() - origin());
}

double Ruler::indexOf(double coordinate) const {
    if (!isGraduated()) return coordinate;
    coordinate -= static_cast<double>(graduation->origin() - origin());
    const std::vector<double>& values = graduation->values;
    if (turnsBack()) {
        const auto distance = [=](double value) { return std::fmin(std::abs(value - coordinate), HUGE_VAL); };
        return static_cast<double>(std::ranges::min_element(values, {}, distance) - values.begin());
    }
    const double sign = graduation->order == Graduation::Order::Rising ? 1 : -1;
    const auto isBefore = [=](double value) { return value * sign < coordinate * sign; };
    if (graduation->isHistogram) {
        const std::vector<double>& ends = graduation->ends;
        const auto at = std::partition_point(ends.begin(), ends.end() - 1, isBefore) - ends.begin();
        const Interval bin{graduation->starts[at], ends[at]};
        const double share = bin.span() == 0 ? 0.5 : bin.shareOf(coordinate);
        // A slice with a step leaves gaps between its bins.
        return static_cast<double>(at) - 0.5 + (at == 0 ? share : std::max(share, 0.0));
    }
    const auto next = std::partition_point(values.begin() + 1, values.end() - 1, isBefore);
    const auto begin = static_cast<double>((next - values.begin() - 1) * graduation->spacing);
    const Interval indices{
        begin, std::min(begin + static_cast<double>(graduation->spacing), static_cast<double>(extent - 1))};
    return next[-1] == *next ? begin : indices.at(Interval{next[-1], *next}.shareOf(coordinate));
}

QString Ruler::offsetText(double offset) const {
    const long double value = graduation->origin() + offset;
    const std::string date = time ? time->format(value) : "";
    if (!date.empty()) return QString::fromStdString(date);
    if (isInteger(graduation->dtype) && std::isfinite(offset)) return wholeText(value);
    return numberText(static_cast<double>(value), byteSize(graduation->dtype) <= 4 ? 7 : 15);
}

QString Ruler::withUnits(const QString& text) const {
    return time || units.isEmpty() ? text : text + " " + units;
}

QString Ruler::coordinateText(std::uint64_t index) const {
    if (!graduation || index >= extent) return {};
    if (graduation->isHistogram)
        return withUnits(offsetText(graduation->starts[index]) + " to " +
                         offsetText(graduation->ends[index]));
    if (graduation->spacing > 1 && !graduation->isOrdered()) return {};
    const double offset = interpolated(static_cast<double>(index));
    const bool isExact =
        graduation->spacing == 1 && (!isInteger(graduation->dtype) || !(std::abs(offset) > 0x1p53));
    return withUnits((isExact ? "" : "≈ ") + offsetText(offset));
}

QString Ruler::readout(std::uint64_t index) const {
    QString text = coordinateText(index);
    if (text.isEmpty()) return {};
    if (!graduation->errors.empty() && graduation->errors[index] > 0)
        text += " ± " + numberText(graduation->errors[index]);
    if (!graduation->starts.empty() && !graduation->isHistogram)
        text +=
            " (" + offsetText(graduation->starts[index]) + " to " + offsetText(graduation->ends[index]) + ")";
    // The text has the unit already.
    return QString(name).remove('[' + units + ']').remove('(' + units + ')').trimmed() + " " + text;
}

double Ruler::positionOf(double index) const {
    return warp.position(trueToScale ? coordinate(index) : index);
}

double Ruler::indexAt(double position) const {
    return trueToScale ? indexOf(warp.value(position)) : warp.value(position);
}

std::uint64_t Ruler::nearestIndex(double position) const {
    const double index = std::floor(indexAt(position) + 0.5);
    if (!(index > 0) || extent == 0) return 0;
    return index >= static_cast<double>(extent) ? extent - 1 : static_cast<std::uint64_t>(index);
}

bool Ruler::isEven() const {
    if (warp.scale != Scale::Linear || turnsBack()) return false;
    const auto last = static_cast<double>(extent - 1);
    const Interval whole{positionOf(0), positionOf(last)};
    return extent < 2 || std::ranges::all_of(
                             std::initializer_list<double>{0.1, 0.5, 0.9},
                             [&](double share) {
                                 return std::abs(whole.shareOf(positionOf(share * last)) - share) < 0.02;
                             });
}

Interval Ruler::coverTurns(std::uint64_t first, std::uint64_t count) const {
    Interval reach{HUGE_VAL, -HUGE_VAL};
    for (std::uint64_t index = first; index < std::min(first + count, extent); ++index) {
        const double position = positionOf(static_cast<double>(index));
        if (std::isfinite(position)) reach = {std::min(reach.low, position), std::max(reach.high, position)};
    }
    if (reach.low > reach.high) return {};
    const double margin = reach.span() > 0 ? reach.span() * 0.04
                          : count < extent ? 0
                                           : std::max(std::abs(reach.low) * 0.04, 0.5);
    return {reach.low - margin, reach.high + margin};
}

Interval Ruler::cover(std::uint64_t first, std::uint64_t count) const {
    if (turnsBack()) return coverTurns(first, count);
    const double begin = static_cast<double>(first) - 0.5;
    Interval covered{positionOf(begin), positionOf(begin + static_cast<double>(count))};
    // Where a slice leaves gaps, the place half way to the next index is the next bin's start.
    if (trueToScale && graduation && graduation->isHistogram && first + count - 1 < extent)
        covered.high = bin(first + count - 1).high;
    const bool rising = covered.low < covered.high;
    if (!rising) std::swap(covered.low, covered.high);
    if (!std::isfinite(covered.high)) return {};
    if (std::isfinite(covered.low)) return covered;
    // A logarithm starts at the first element that it can show.
    const double zero = trueToScale ? indexOf(0) : 0;
    covered.low = positionOf(rising ? std::floor(zero) + 1 : std::ceil(zero) - 1) - 0.05;
    return covered.low < covered.high && std::isfinite(covered.low)
               ? covered
               : Interval{covered.high - 1, covered.high};
}

Interval Ruler::bin(std::uint64_t index) const {
    const auto shift = static_cast<double>(graduation->origin() - origin());
    return {warp.position(graduation->starts[index] + shift), warp.position(graduation->ends[index] + shift)};
}

std::vector<Tick> Ruler::ticks(Interval visible, double most) const {
    most = std::max(most, 2.0);
    if (warp.isDecibel()) return linearTicks(visible.low, visible.high, most, false);
    const auto evenTicks = [&](double low, double high) {
        if (units == "Hz" && origin() == 0) return withPrefixes(linearTicks(low, high, most, false));
        std::vector<Tick> dates = time ? dateTicks(*time, origin(), low, high, most) : std::vector<Tick>();
        return dates.empty() ? linearTicks(low, high, most, false) : dates;
    };
    if (axis && !isGraduated()) return valueTicks(warp, visible, most, true);
    if (!axis || trueToScale) {
        return warp.scale == Scale::Linear ? evenTicks(visible.low, visible.high)
                                           : valueTicks(warp, visible, most, false);
    }
    // Even ticks would leave most of a geometric axis bare.
    const auto [low, high] = std::minmax({coordinate(visible.low), coordinate(visible.high)});
    const bool isGeometric = !time && origin() == 0 && low > 0 && high > 10 * low &&
                             coordinate(visible.at(0.5)) < (low + high) / 3;
    const Warp spacing{isGeometric ? Scale::Log : Scale::Linear};
    std::vector<Tick> ticks =
        isGeometric ? valueTicks(spacing, {spacing.position(low), spacing.position(high)}, most, false)
                    : evenTicks(low, high);
    for (Tick& tick : ticks) tick.position = indexOf(spacing.value(tick.position));
    std::ranges::sort(ticks, {}, &Tick::position);
    return ticks;
}

} // namespace h5prism::ui
