#pragma once

#include "engine/stream/array.hpp"

#include <span>

namespace h5prism::stream {

/// A part of an array whose numbers lie in one dataset. A GPU can decode them from the stored bytes.
struct Segment {
    /// Its origin is the dataset, which may hold no file open.
    Array stored;
    /// Where in the array it lies. It has the same extents as `stored`.
    Selection place;
    /// The origin that can tell whether the dataset's files have changed. The array keeps it alive.
    const Origin* owner = nullptr;
    /// If set, the array's origin gives these values in place of the stored numbers.
    std::optional<Array> unpacked{};
};

/// An origin that only passes on the numbers of datasets derives from this too.
class MadeOfDatasets {
public:
    virtual ~MadeOfDatasets() = default;
    /// The segments that cover a selection of the origin, which is not empty. There are none if some of its
    /// numbers do not come straight from a dataset.
    [[nodiscard]] virtual std::vector<Segment> segmentsOf(const Selection& selection) const = 0;
};

/// A dataset has one. An array that is empty, or is not made of datasets, has none.
[[nodiscard]] std::vector<Segment> segmentsOf(const Array& array);

/// Throws FileChanged if one of their files has changed. It does not look at the other files of a join.
void requireUnchanged(std::span<const Segment> segments);

} // namespace h5prism::stream
