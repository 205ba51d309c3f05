#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/browsing.hpp"
#include "engine/core/records/reduce_op.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// What a result keeps of one axis of its source.
struct AxisLabels {
    /// The name of its scale, such as "lat". One that has no name gets "dim_0" or the like.
    std::string name;
    /// What DIMENSION_LABELS says of it.
    std::string label{};
    /// Its coordinates, and any further scales, each sliced as the axis is. They may hold text.
    std::vector<Source> scales{};
    std::optional<Bins> bins{};
    /// The unit of bins that have no scale.
    std::string units{};
    /// It is a dimension in its file even if it has no coordinates.
    bool isDimension = false;
    bool unlimited = false;
    /// The source is this axis's own scale.
    bool isSource = false;

    [[nodiscard]] bool hasCoordinates() const { return !scales.empty() || bins; }
};

/// What a result says about itself besides its values. labelResults writes it.
struct Labels {
    /// One for each axis of the result, or none if nothing is known.
    std::vector<AxisLabels> axes{};
    std::string units{};
    /// Set only if `units` count from a date.
    std::string calendar{};
    std::string longName{};

    /// The labels without those axes. The unit is dropped where it no longer holds, as for a sum of dates.
    [[nodiscard]] Labels reduced(const Axes& gone, ReduceOp op) const;
    /// Axis `i` of the result is axis `order[i]`. An empty order changes nothing.
    [[nodiscard]] Labels permuted(const Axes& order) const;
};

/// The labels of the axes that the slice leaves. What is malformed in the file is left out.
[[nodiscard]] Labels labelsOf(const hdf5::Located& source, const Job& job = {});
[[nodiscard]] Labels labelsOf(const stream::Array& array, const Job& job = {});

} // namespace h5prism::datasets
