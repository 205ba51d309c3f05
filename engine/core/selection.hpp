#pragma once

#include "engine/core/shape.hpp"

#include <string>
#include <string_view>
#include <vector>

namespace h5prism {

/// The indices taken along one axis.
struct Range {
    std::uint64_t start = 0;
    std::uint64_t count = 0;
    std::int64_t step = 1; ///< Negative runs backwards from `start`.
    bool dropped = false;  ///< A single index, whose axis is not in the result.

    [[nodiscard]] static Range index(std::uint64_t at) { return {at, 1, 1, true}; }
    [[nodiscard]] std::uint64_t at(std::uint64_t position) const {
        return start + position * static_cast<std::uint64_t>(step);
    }

    bool operator==(const Range&) const = default;
};

/// One range for each axis of the array that is sliced.
using Selection = std::vector<Range>;

[[nodiscard]] Selection selectAll(const Extents& extents);
[[nodiscard]] Selection selectBox(const Box& box);
[[nodiscard]] Extents selectedExtents(const Selection& selection);
/// The same indices, with each dropped axis kept as one of extent 1.
[[nodiscard]] Selection undropped(Selection selection);

/// Throws InvalidArgument for a wrong rank or step, BadCoordinates for an index outside.
void checkSelection(const Selection& selection, const Extents& extents);
/// The selection that takes `inner` of what `outer` takes. Checks `inner`.
[[nodiscard]] Selection compose(const Selection& outer, const Selection& inner);

/// Reads what stands between a NumPy slice's brackets, such as "::2, -1, ...".
[[nodiscard]] Selection parseSlice(std::string_view text, const Extents& extents);
/// The slice with its brackets; empty if it takes everything.
[[nodiscard]] std::string formatSlice(const Selection& selection, const Extents& extents);

} // namespace h5prism
