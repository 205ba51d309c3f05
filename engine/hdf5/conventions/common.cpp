#include "engine/core/error.hpp"
#include "engine/core/log.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/packing/packing.hpp"

#include <charconv>
#include <cmath>

namespace h5prism::hdf5 {

void readOrSkip(const Job& job, const std::function<void()>& read) {
    try {
        read();
    } catch (const Error& error) {
        job.throwIfStopped();
        log(LogLevel::Debug, error.what());
    }
}

std::string firstText(const Object& object, std::initializer_list<const char*> attributes) {
    for (const char* const attribute : attributes) {
        if (std::string text = textOf(object, attribute); !text.empty()) return text;
    }
    return {};
}

std::vector<std::int64_t> integersOf(const Object& object, const std::string& attribute) {
    std::vector<std::int64_t> integers;
    for (const long double number : numbersOf(object, attribute)) {
        if (std::abs(number) < 0x1p62L) integers.push_back(static_cast<std::int64_t>(number));
    }
    for (const std::string& text : namesOf(object, attribute)) {
        std::int64_t integer = 0;
        if (std::from_chars(text.data(), text.data() + text.size(), integer).ptr == text.data() + text.size())
            integers.push_back(integer);
    }
    return integers;
}

std::vector<std::string> namesOf(const Object& object, const std::string& attribute) {
    std::vector<std::string> names = textsOf(object, attribute);
    // A name may hold a separator itself.
    if (names.size() != 1 ||
        (object.kind == ObjectKind::Group && !names[0].empty() && names[0].find('/') == std::string::npos &&
         names[0] != "." && findLink(object, names[0])))
        return names;
    constexpr std::string_view kSeparators = ":,[]' ";
    const std::string joined = std::move(names.front());
    names.clear();
    for (std::size_t at = 0; (at = joined.find_first_not_of(kSeparators, at)) != std::string::npos;) {
        names.push_back(joined.substr(at, joined.find_first_of(kSeparators, at) - at));
        at += names.back().size();
    }
    return names;
}

std::string unitsOf(const Located& located) {
    std::string units = firstText(located.dataset, {"units", "unit", "Units", "UNITS"});
    return units.empty() || unitHolds(located) ? units : "";
}

bool holdsReals(const Located& located) {
    return located.leaf.type->dtype && !isComplex(*located.leaf.type->dtype);
}

std::string nameOf(const Source& source) { return nameOf(source.path); }

Source siblingOf(Source source, const std::string& name) {
    source.path.resize(name.starts_with('/') ? 0 : source.path.rfind('/') + 1);
    source.path += name;
    return source;
}

Source partOf(const Located& located, const Selection& selection) {
    Source part = located.source;
    part.path += formatSlice(selection, located.extents);
    return part;
}

AxisInfo axisNamedBy(const Located& scale) {
    AxisInfo axis{textOf(scale.dataset, "long_name"), unitsOf(scale)};
    axis.name = nameOf(scale.source);
    if (axis.label.empty() && !isBareDimension(scale.dataset)) axis.label = textOf(scale.dataset, "NAME");
    if (axis.label.empty()) axis.label = axis.name;
    axis.calendar = cfCalendar(scale.dataset, axis.units);
    axis.positiveDown = growsDownwards(scale.dataset, axis.units);
    return axis;
}

Bins binsBetween(const Located& edges, const Range& range) {
    Range starts = range;
    Range ends = range;
    // A bin starts on the side of the bin before it, also in a slice that runs backwards.
    if (range.count > 0) ++(range.step < 0 ? starts : ends).start;
    return {partOf(edges, {starts}), partOf(edges, {ends}), edges.source.path, true};
}

} // namespace h5prism::hdf5
