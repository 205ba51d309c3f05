#include "engine/hdf5/conventions/characters.hpp"

#include "engine/hdf5/storage/sources.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::hdf5 {

Cell readLines(const Located& located, std::size_t characterAxis, const LineReader& readLine) {
    constexpr std::uint64_t kShownCharacters = 1 << 20;
    if (std::ranges::count(located.selection, 0U, &Range::count) != 0) return {};
    Selection shown = located.selection;
    std::uint64_t room = kShownCharacters;
    bool cut = false;
    const auto fit = [&](Range& range) {
        cut = cut || range.count > room;
        range.count = std::min(range.count, room);
        range.dropped = false;
        room /= range.count;
    };
    fit(shown[characterAxis]);
    for (std::size_t axis = shown.size(); axis-- > 0;) {
        if (axis != characterAxis) fit(shown[axis]);
    }
    requireSources(located, shown);
    Values starts = readValues(located, shown);
    Values line = starts;
    line.extents = {std::exchange(starts.extents[characterAxis], 1)};
    line.strides = {starts.strides[characterAxis]};
    std::string text;
    for (std::uint64_t index = 0; index < starts.size(); ++index) {
        line.first = starts.at(index);
        text += (index == 0 ? "" : "\n") + readLine(line);
    }
    return {text + (cut ? "..." : ""), CellKind::Text, cut};
}

std::string toUtf8(std::u32string_view codes) {
    std::string bytes;
    for (std::size_t at = 0; at < codes.size(); ++at) {
        std::uint32_t code = codes[at];
        if (code >> 10 == 0x36 && at + 1 < codes.size() && codes[at + 1] >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (codes[++at] & 0x3ff));
        } else if (code >> 11 == 0x1b || code > 0x10ffff) {
            bytes += fmt::format("\\u{:x}", code);
            continue;
        }
        const int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
        bytes += static_cast<char>((following == 0 ? 0 : 0xff80 >> following) | code >> (6 * following));
        for (int part = following; part-- > 0;)
            bytes += static_cast<char>(0x80 | (code >> (6 * part) & 0x3f));
    }
    return bytes;
}

} // namespace h5prism::hdf5
