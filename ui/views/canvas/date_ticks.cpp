#include "ui/views/canvas/ticks.hpp"
#include "ui/widgets/round_step.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// Instants with their labels.
using Dates = std::vector<std::pair<Instant, std::string>>;

/// Multiples of a step of up to a day. The first tick, and each on a new day, gives the date.
Dates clockTicks(Instant first, Instant last, double leastStep, Calendar calendar) {
    constexpr std::array kSeconds{1,   2,   5,    10,   15,   30,    60,    120,   300,
                                  600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400};
    const auto seconds = std::ranges::lower_bound(kSeconds, leastStep / kSecond, std::less());
    const std::int64_t step =
        leastStep < kSecond ? std::llround(roundStep(std::max(leastStep, 1.0))) : *seconds * kSecond;
    Dates ticks;
    for (Instant at = first + (step - first % step) % step; at <= last && ticks.size() < kMaxTicks;
         at += step) {
        const Date date = dateOf(at, calendar);
        ticks.emplace_back(at, date.nanosecond == 0 ? formatDay(date, calendar) : formatTimeOfDay(date));
    }
    const auto isMidnight = [](const auto& tick) { return tick.first % kDay == 0; };
    if (!ticks.empty() && std::ranges::none_of(ticks, isMidnight))
        ticks[0].second.insert(0, formatDay(dateOf(ticks[0].first, calendar), calendar) + ' ');
    return ticks;
}

/// Every few days, counted afresh from the first of each month.
Dates dayTicks(Instant first, Instant last, double leastDays, Calendar calendar) {
    const int step = leastDays <= 2 ? 2 : leastDays <= 4 ? 4 : leastDays <= 7 ? 7 : 14;
    const int lastDay = step == 2 ? 29 : 29 - step / 2; // A later tick would crowd the next month's first.
    Dates ticks;
    for (Instant at = first + (kDay - first % kDay) % kDay; at <= last && ticks.size() < kMaxTicks;
         at += kDay) {
        const Date date = dateOf(at, calendar);
        if ((date.day - 1) % step == 0 && date.day <= lastDay)
            ticks.emplace_back(at, formatDay(date, calendar));
    }
    return ticks;
}

/// The first days of months, or of years.
Dates monthTicks(Instant first, Instant last, double leastMonths, Calendar calendar) {
    const std::int64_t step = leastMonths <= 3 ? static_cast<std::int64_t>(std::ceil(leastMonths))
                              : leastMonths <= 6
                                  ? 6
                                  : 12 * std::llround(roundStep(std::max(leastMonths / 12, 1.0)));
    const std::int64_t years = std::max<std::int64_t>(step / 12, 1);
    const std::int64_t firstYear = (dateOf(first, calendar).year / years - 1) * years;
    Dates ticks;
    for (std::int64_t months = 0; ticks.size() < kMaxTicks; months += step) {
        const Date date{firstYear + months / 12, static_cast<int>(months % 12) + 1};
        const Instant at = instantOf(date, calendar);
        if (at > last) break;
        const std::string day = formatDay(date, calendar);
        if (at >= first) ticks.emplace_back(at, day.substr(0, day.size() - (step < 12 ? 3 : 6)));
    }
    return ticks;
}

} // namespace

std::vector<Tick> dateTicks(const TimeUnits& units, long double origin, double low, double high,
                            double most) {
    if (low > high) std::swap(low, high);
    if (!units.instantOf(origin + low) || !units.instantOf(origin + high)) return {};
    const Instant zero = *units.instantOf(origin);
    const auto instantAt = [&](double position) {
        return zero +
               static_cast<Instant>(std::round(static_cast<long double>(position) * units.nanoseconds));
    };
    const Instant first = instantAt(low);
    const Instant last = instantAt(high);
    const double step = static_cast<double>(last - first) / most;
    const double days = step / kDay;
    const Dates dates = days <= 1    ? clockTicks(first, last, step, units.calendar)
                        : days <= 14 ? dayTicks(first, last, days, units.calendar)
                                     : monthTicks(first, last, days / 30.4, units.calendar);
    std::vector<Tick> ticks;
    for (const auto& [instant, label] : dates) {
        ticks.push_back({static_cast<double>(static_cast<long double>(instant - zero) / units.nanoseconds),
                         QString::fromStdString(label)});
    }
    return ticks;
}

} // namespace h5prism::ui
