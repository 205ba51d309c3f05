// The CF conventions' coordinates: time, vertical direction and cell bounds.

#include "engine/core/calendar.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"

#include <strings.h>

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

/// Files spell pressures in any case, as in "hpa" or "PA". So case is ignored unless it makes another unit.
bool isPressure(const std::string& units) {
    if (units == "pA" || units == "MB" || units == "Mb") return false;
    constexpr std::array kUnits{"Pa",       "hPa",       "kPa",  "pascal",  "pascals",     "bar",
                                "bars",     "mb",        "mbar", "atm",     "hectopascal", "hectopascals",
                                "millibar", "millibars", "dbar", "decibar", "decibars",    "atmosphere"};
    return std::ranges::any_of(kUnits,
                               [&](const char* unit) { return strcasecmp(unit, units.c_str()) == 0; });
}

} // namespace

std::string cfCalendar(const Object& variable, const std::string& units) {
    if (units.empty()) return {};
    const std::optional<TimeUnits> time = TimeUnits::parse(units, textOf(variable, "calendar"));
    return time ? std::string(calendarName(time->calendar)) : "";
}

bool growsDownwards(const Object& coordinate, const std::string& units) {
    const std::string positive = textOf(coordinate, "positive");
    return positive.empty() ? isPressure(units) : strcasecmp(positive.c_str(), "down") == 0;
}

void readCfBounds(const Located& coordinate, const Range& range, AxisInfo& axis) {
    const std::string name = firstText(coordinate.dataset, {"bounds", "climatology"});
    if (name.empty() || !axis.scale) return;
    const Located bounds = locate(siblingOf(coordinate.source, name));
    if (!holdsReals(bounds) || bounds.extents != Extents{coordinate.extents[0], 2}) return;
    axis.bins = {partOf(bounds, {range, Range::index(0)}), partOf(bounds, {range, Range::index(1)}),
                 bounds.source.path};
}

} // namespace h5prism::hdf5
