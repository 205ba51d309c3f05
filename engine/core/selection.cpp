#include "engine/core/selection.hpp"

#include "engine/core/error.hpp"
#include "engine/core/numbers.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <optional>

namespace h5prism {
namespace {

std::vector<std::string_view> splitAndTrim(std::string_view text, char separator) {
    std::vector<std::string_view> parts;
    for (std::size_t begin = 0; begin <= text.size();) {
        const std::size_t end = std::min(text.find(separator, begin), text.size());
        std::string_view part = text.substr(begin, end - begin);
        while (part.starts_with(' ')) part.remove_prefix(1);
        while (part.ends_with(' ')) part.remove_suffix(1);
        parts.push_back(part);
        begin = end + 1;
    }
    return parts;
}

std::optional<std::int64_t> parseBound(std::string_view text) {
    if (text.empty()) return std::nullopt;
    std::int64_t value = 0;
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), end, value);
    if (error != std::errc() || stop != end) {
        throw Error(Status::InvalidArgument, fmt::format("'{}' in a slice is not a 64-bit integer", text));
    }
    return value;
}

Range parseRange(std::string_view text, std::size_t axis, std::uint64_t extent) {
    const std::vector<std::string_view> parts = splitAndTrim(text, ':');
    if (parts.size() > 3 || text.empty()) {
        throw Error(Status::InvalidArgument,
                    fmt::format("'{}' is neither an index nor start:stop:step", text));
    }
    const Int128 length = extent;
    const auto fromEnd = [length](Int128 index) { return index < 0 ? index + length : index; };
    if (parts.size() == 1) {
        const Int128 index = fromEnd(parseBound(text).value_or(0));
        if (index < 0 || index >= length) {
            throw Error(Status::BadCoordinates,
                        fmt::format("Index {} is outside axis {}, whose length is {}", text, axis, extent));
        }
        return Range::index(static_cast<std::uint64_t>(index));
    }
    const std::int64_t step = parts.size() == 3 ? parseBound(parts[2]).value_or(1) : 1;
    if (step == 0) throw Error(Status::InvalidArgument, "A slice's step cannot be 0");
    const Int128 lowest = step > 0 ? 0 : -1;
    const Int128 highest = lowest + length;
    const auto bound = [&](std::string_view part, Int128 omitted) {
        const std::optional<std::int64_t> given = parseBound(part);
        return given ? std::clamp(fromEnd(*given), lowest, highest) : omitted;
    };
    const Int128 start = bound(parts[0], step > 0 ? lowest : highest);
    const Int128 stop = bound(parts[1], step > 0 ? highest : lowest);
    const Int128 count = (stop - start + step + (step > 0 ? -1 : 1)) / step;
    if (count <= 0) return {};
    return {static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(count), count == 1 ? 1 : step};
}

std::string formatRange(const Range& range, std::uint64_t extent) {
    if (range.dropped) return std::to_string(range.start);
    if (range == Range{0, extent}) return ":";
    if (range.count == 0) return "0:0";
    const std::uint64_t last = range.at(range.count - 1);
    const std::string step = range.step == 1 ? "" : fmt::format(":{}", range.step);
    if (range.step < 0 && last == 0) return fmt::format("{}:{}", range.start, step);
    return fmt::format("{}:{}{}", range.start, range.step > 0 ? last + 1 : last - 1, step);
}

} // namespace

Selection selectAll(const Extents& extents) { return selectBox(wholeBox(extents)); }

Selection selectBox(const Box& box) {
    Selection selection(box.extents.size());
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
        selection[axis] = {box.origin.at(axis), box.extents[axis]};
    }
    return selection;
}

Extents selectedExtents(const Selection& selection) {
    Extents extents;
    extents.reserve(selection.size());
    for (const Range& range : selection) {
        if (!range.dropped) extents.push_back(range.count);
    }
    return extents;
}

Selection undropped(Selection selection) {
    for (Range& range : selection) range.dropped = false;
    return selection;
}

void checkSelection(const Selection& selection, const Extents& extents) {
    if (selection.size() != extents.size()) {
        throw Error(Status::InvalidArgument,
                    fmt::format("A selection of {} axes does not fit an array of rank {}", selection.size(),
                                extents.size()));
    }
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        const Range& range = selection[axis];
        if (range.step == 0 || (range.dropped && range.count != 1)) {
            throw Error(Status::InvalidArgument, fmt::format("The range on axis {} is not valid", axis));
        }
        if (range.count == 0) continue;
        const Int128 last = range.start + static_cast<Int128>(range.count - 1) * range.step;
        if (range.start >= extents[axis] || last < 0 || last >= extents[axis]) {
            throw Error(Status::BadCoordinates,
                        fmt::format("The selection reaches outside axis {}, whose length is {}", axis,
                                    extents[axis]));
        }
    }
}

Selection compose(const Selection& outer, const Selection& inner) {
    checkSelection(inner, selectedExtents(outer));
    Selection composed = outer;
    auto next = inner.begin();
    for (Range& range : composed) {
        if (range.dropped) continue;
        range = {next->count == 0 ? 0 : range.at(next->start), next->count,
                 next->count > 1 ? range.step * next->step : 1, next->dropped};
        ++next;
    }
    return composed;
}

Selection parseSlice(std::string_view text, const Extents& extents) {
    std::vector<std::string_view> parts = splitAndTrim(text, ',');
    if (parts.size() > 1 && parts.back().empty()) parts.pop_back();
    if (parts.size() == 1 && parts[0] == "()") parts.clear();
    const auto ellipses = static_cast<std::size_t>(std::ranges::count(parts, "..."));
    if (ellipses > 1) throw Error(Status::InvalidArgument, "A slice can have only one '...'");
    const std::size_t given = parts.size() - ellipses;
    if (given > extents.size()) {
        throw Error(Status::InvalidArgument,
                    fmt::format("The slice [{}] has {} indices, but the array has rank {}", text, given,
                                extents.size()));
    }
    Selection selection = selectAll(extents);
    std::size_t axis = 0;
    for (const std::string_view part : parts) {
        if (part == "...") {
            axis += extents.size() - given;
        } else {
            selection[axis] = parseRange(part, axis, extents[axis]);
            ++axis;
        }
    }
    return selection;
}

std::string formatSlice(const Selection& selection, const Extents& extents) {
    std::vector<std::string> parts(selection.size());
    for (std::size_t axis = 0; axis < parts.size(); ++axis)
        parts[axis] = formatRange(selection[axis], extents.at(axis));
    while (!parts.empty() && parts.back() == ":") parts.pop_back();
    return parts.empty() ? "" : fmt::format("[{}]", fmt::join(parts, ","));
}

} // namespace h5prism
