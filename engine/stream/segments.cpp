#include "engine/stream/segments.hpp"

#include "engine/stream/origin.hpp"

namespace h5prism::stream {

std::vector<Segment> segmentsOf(const Array& array) {
    if (elementCount(array.extents()) == 0) return {};
    if (array.stored() != nullptr) return {{array, selectAll(array.extents()), &array.origin()}};
    const auto* const origin = dynamic_cast<const MadeOfDatasets*>(&array.origin());
    return origin != nullptr ? origin->segmentsOf(array.selection()) : std::vector<Segment>();
}

void requireUnchanged(std::span<const Segment> segments) {
    for (const Segment& segment : segments) segment.owner->requireUnchanged();
}

} // namespace h5prism::stream
