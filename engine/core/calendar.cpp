#include "engine/core/calendar.hpp"

#include "engine/core/lower_case.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace h5prism {
namespace {

constexpr std::array<std::pair<std::string_view, Calendar>, 11> kCalendarNames{{
    {"standard", Calendar::Standard},
    {"proleptic_gregorian", Calendar::ProlepticGregorian},
    {"julian", Calendar::Julian},
    {"noleap", Calendar::NoLeap},
    {"all_leap", Calendar::AllLeap},
    {"360_day", Calendar::Days360},
    {"", Calendar::Standard},
    {"gregorian", Calendar::Standard},
    {"tai", Calendar::ProlepticGregorian},
    {"365_day", Calendar::NoLeap},
    {"366_day", Calendar::AllLeap},
}};

template <class Integer>
Integer divideDown(Integer value, std::int64_t divisor) {
    return value / divisor - (value % divisor < 0 ? 1 : 0);
}

bool hasYearZero(Calendar calendar) { return calendar != Calendar::Standard && calendar != Calendar::Julian; }

/// Counted from 1 March of the year 0, which puts each leap day at the end of a year.
std::int64_t dayNumber(const Date& date, Calendar calendar) {
    const std::int64_t year = date.year - (date.month < 3 ? 1 : 0);
    const int month = (date.month + 9) % 12;
    if (calendar == Calendar::Days360) return 360 * year + 30 * month + date.day - 1;
    const std::int64_t plain = 365 * year + (153 * month + 2) / 5 + date.day - 1;
    if (calendar == Calendar::NoLeap) return plain;
    if (calendar == Calendar::AllLeap) return plain + year;
    // In the year 0 the Julian calendar is two days ahead of the Gregorian.
    const std::int64_t julian = plain + divideDown(year, 4) - 2;
    const bool isBeforeReform = std::tuple(date.year, date.month, date.day) < std::tuple(1582, 10, 15);
    if (calendar == Calendar::Julian || (calendar == Calendar::Standard && isBeforeReform)) return julian;
    return plain + divideDown(year, 4) - divideDown(year, 100) + divideDown(year, 400);
}

/// Takes text from the front, piece by piece.
class Scanner {
public:
    explicit Scanner(std::string_view text) : rest_(text) {}

    [[nodiscard]] bool atEnd() const { return rest_.empty(); }
    bool take(std::string_view start) {
        const bool found = rest_.starts_with(start);
        if (found) rest_.remove_prefix(start.size());
        return found;
    }
    std::string_view takeAnyOf(std::string_view letters) {
        const std::string_view run = rest_.substr(0, rest_.find_first_not_of(letters));
        rest_.remove_prefix(run.size());
        return run;
    }
    void skipSpaces() { takeAnyOf(" \t"); }
    std::string_view takeWord() {
        skipSpaces();
        return takeAnyOf("abcdefghijklmnopqrstuvwxyz_");
    }
    std::string_view takeDigits() { return takeAnyOf("0123456789"); }
    /// -1 if there is none.
    int takeNumber() { return numberOf(takeDigits()); }

    static int numberOf(std::string_view digits) {
        return digits.empty() || digits.size() > 9 ? -1 : std::stoi(std::string(digits));
    }

private:
    std::string_view rest_;
};

/// 0 if the word is no unit of a fixed length.
std::int64_t nanosecondsIn(std::string_view unit, Calendar calendar) {
    constexpr std::array<std::pair<std::string_view, std::int64_t>, 8> kUnits{{
        {" nanosecond nanosec nsec ns ", 1},
        {" microsecond microsec usec us ", 1000},
        {" millisecond millisec msec ms ", 1'000'000},
        {" second sec s ", kSecond},
        {" minute min ", 60 * kSecond},
        {" hour hr h ", 3600 * kSecond},
        {" day d ", kDay},
        {" week ", 7 * kDay},
    }};
    if (unit.size() > 2 && unit.ends_with('s')) unit.remove_suffix(1);
    for (const auto& [names, nanoseconds] : kUnits) {
        if (names.find(fmt::format(" {} ", unit)) != std::string_view::npos) return nanoseconds;
    }
    if (unit == "month" && calendar == Calendar::Days360) return 30 * kDay;
    return unit == "common_year" && calendar == Calendar::NoLeap ? 365 * kDay : 0;
}

/// "1900-1-1", "1900-01" or "1900".
std::optional<Date> takeDay(Scanner& text, Calendar calendar) {
    text.skipSpaces();
    const bool isNegative = text.take("-");
    Date date{text.takeNumber()};
    if (text.take("-")) date.month = text.takeNumber();
    if (text.take("-")) date.day = text.takeNumber();
    constexpr int kLastYear = 999'999; // So that a packed date such as 19000101 is not taken for a year.
    if (date.year < (hasYearZero(calendar) ? 0 : 1) || date.year > kLastYear) return {};
    if (isNegative) date.year = (hasYearZero(calendar) ? 0 : 1) - date.year;
    if (date.month < 1 || date.month > 12 || dateOf(instantOf(date, calendar), calendar) != date) return {};
    return date;
}

/// "T12:30:15.5", " 6" or nothing; in nanoseconds.
std::optional<std::int64_t> takeTimeOfDay(Scanner& text) {
    if (!text.take("t")) text.skipSpaces();
    const std::string_view hourDigits = text.takeDigits();
    if (hourDigits.empty()) return 0;
    const int hour = Scanner::numberOf(hourDigits);
    const int minute = text.take(":") ? text.takeNumber() : 0;
    const int second = text.take(":") ? text.takeNumber() : 0;
    if (std::min({hour, minute, second}) < 0 || hour > 24 || minute > 59 || second > 60) return {};
    std::string fraction(text.take(".") ? text.takeDigits() : "");
    fraction.resize(9, '0');
    return ((hour * 60 + minute) * 60 + second) * kSecond + Scanner::numberOf(fraction);
}

/// "Z", "UTC", "-6", "+05:30", "-0600" or nothing: the nanoseconds by which the zone is ahead of UTC.
std::optional<std::int64_t> takeZone(Scanner& text) {
    const std::string_view name = text.takeWord();
    if (!name.empty() && name != "z" && name != "utc" && name != "gmt") return {};
    text.skipSpaces();
    if (text.atEnd()) return 0;
    const bool isBehind = text.take("-");
    if (!isBehind) text.take("+");
    const std::string_view digits = text.takeDigits();
    const int number = Scanner::numberOf(digits);
    const int hours = digits.size() > 2 ? number / 100 : number;
    const int minutes = digits.size() > 2 ? number % 100 : text.take(":") ? text.takeNumber() : 0;
    text.skipSpaces();
    if (!text.atEnd() || std::min(hours, minutes) < 0 || hours > 23 || minutes > 59) return {};
    return (isBehind ? -60 : 60) * kSecond * (hours * 60 + minutes);
}

} // namespace

std::string_view calendarName(Calendar calendar) {
    return kCalendarNames.at(static_cast<std::size_t>(calendar)).first;
}

Instant instantOf(const Date& date, Calendar calendar) {
    return Instant{dayNumber(date, calendar)} * kDay + date.nanosecond;
}

Date dateOf(Instant instant, Calendar calendar) {
    const auto day = static_cast<std::int64_t>(divideDown(instant, kDay));
    // The year is estimated from the length of a 400-year cycle on that side of the year 0, then corrected.
    const std::int64_t cycleStart = day < 0 ? -400 : 2000;
    const std::int64_t cycle = dayNumber({cycleStart + 400}, calendar) - dayNumber({cycleStart}, calendar);
    Date date{divideDown(day * 400, cycle)};
    while (dayNumber({date.year}, calendar) > day) --date.year;
    while (dayNumber({date.year + 1}, calendar) <= day) ++date.year;
    while (date.month < 12 && dayNumber({date.year, date.month + 1}, calendar) <= day) ++date.month;
    date.day += static_cast<int>(day - dayNumber(date, calendar));
    const bool isReformMonth = calendar == Calendar::Standard && date.year == 1582 && date.month == 10;
    if (isReformMonth && date.day > 4) date.day += 10;
    date.nanosecond = static_cast<std::int64_t>(instant - Instant{day} * kDay);
    return date;
}

std::string formatDay(const Date& date, Calendar calendar) {
    const std::int64_t year = date.year - (date.year < 1 && !hasYearZero(calendar) ? 1 : 0);
    return fmt::format("{}{:04}-{:02}-{:02}", year < 0 ? "-" : "", std::abs(year), date.month, date.day);
}

std::string formatTimeOfDay(const Date& date) {
    const std::int64_t seconds = date.nanosecond / kSecond;
    std::string text = fmt::format("{:02}:{:02}", seconds / 3600, seconds / 60 % 60);
    if (date.nanosecond % (60 * kSecond) != 0) text += fmt::format(":{:02}", seconds % 60);
    if (date.nanosecond % kSecond == 0) return text;
    text += fmt::format(".{:09}", date.nanosecond % kSecond);
    return text.erase(text.find_last_not_of('0') + 1);
}

std::optional<TimeUnits> TimeUnits::parse(std::string_view units, std::string_view calendar) {
    const auto named = std::ranges::find(kCalendarNames, inLowerCase(calendar),
                                         [](const auto& entry) { return entry.first; });
    if (named == kCalendarNames.end()) return {};
    const std::string lower = inLowerCase(units);
    Scanner text(lower);
    const std::int64_t unit = nanosecondsIn(text.takeWord(), named->second);
    if (unit == 0 || text.takeWord() != "since") return {};
    const std::optional<Date> day = takeDay(text, named->second);
    const std::optional<std::int64_t> time = takeTimeOfDay(text);
    const std::optional<std::int64_t> zone = takeZone(text);
    if (!day || !time || !zone) return {};
    return TimeUnits{named->second, h5prism::instantOf(*day, named->second) + *time - *zone, unit};
}

std::optional<Instant> TimeUnits::instantOf(long double value) const {
    constexpr long double kFarthest = 365e9L * kDay;
    const long double distance = std::abs(value) * nanoseconds;
    if (!(distance < kFarthest)) return {};
    const long double whole = std::floor(value);
    std::int64_t resolution = 1;
    while (resolution < kSecond && resolution < distance * 0x1p-51L) resolution *= 10;
    return epoch + static_cast<Instant>(whole) * nanoseconds +
           Instant{std::llround((value - whole) * nanoseconds / resolution)} * resolution;
}

std::string TimeUnits::format(long double value) const {
    const std::optional<Instant> instant = instantOf(value);
    if (!instant) return {};
    const Date date = dateOf(*instant, calendar);
    return formatDay(date, calendar) + (date.nanosecond == 0 ? "" : " " + formatTimeOfDay(date));
}

} // namespace h5prism
