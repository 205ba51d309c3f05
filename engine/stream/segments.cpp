#include "engine/stream/segments.hpp"

#include "engine/stream/origin.hpp"

namespace h5prism::stream {

std::vector<Segment> segmentsOf(const Array& array) {
    if (elementCount(array.extents()) == 0) return {};
    if (array.stored() != nullptr) return {{array, selectAll(array.extents())}};
    const auto* const origin = dynamic_cast<const MadeOfDatasets*>(&array.origin());
    return origin != nullptr ? origin->segmentsOf(array.selection()) : std::vector<Segment>();
}

} // namespace h5prism::stream
