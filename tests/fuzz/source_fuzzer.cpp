// Sources and slices as a user might type them, against arrays of small and huge extents.

#include "engine/core/selection.hpp"
#include "engine/core/source.hpp"
#include "tests/fuzz/fuzzer.hpp"

#include <array>

void h5prism::fuzz::tryInput(FuzzedDataProvider& input) {
    constexpr std::array<std::uint64_t, 6> kExtents{0, 1, 2, 7, 1ULL << 32, INT64_MAX};
    Extents extents(input.ConsumeIntegralInRange(0, 4));
    for (std::uint64_t& extent : extents) extent = input.PickValueInArray(kExtents);
    const std::string text = input.ConsumeRemainingBytesAsString();

    refuses([&] {
        const Source source = Source::parse(text);
        // The "::" that is added cannot be told from a last ':', nor from a part of a host with no path.
        const std::size_t scheme = source.file.find("://");
        const bool isUnclear =
            source.file.ends_with(':') ||
            (scheme != std::string::npos && source.file.find('/', scheme + 3) == std::string::npos);
        require(isUnclear || Source::parse(source.text()).text() == source.text());
        static_cast<void>(Destination::parse(text));
    });

    Selection selection;
    if (refuses([&] { selection = parseSlice(text, extents); })) return;
    checkSelection(selection, extents);
    const std::string spelled = formatSlice(selection, extents);
    const Selection again =
        spelled.empty() ? selectAll(extents) : parseSlice(spelled.substr(1, spelled.size() - 2), extents);
    require(selectedExtents(again) == selectedExtents(selection));
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        if (selection[axis].count == 0) continue;
        const std::uint64_t last = selection[axis].count - 1;
        require(again[axis].start == selection[axis].start &&
                again[axis].at(last) == selection[axis].at(last));
        require(selection[axis].at(last) < extents[axis]);
    }
}
