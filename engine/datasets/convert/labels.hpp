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
    /// The unit of its coordinates. A scale that is a dataset is written with its own.
    std::string units{};
    /// It is a dimension in its file even if it has no coordinates.
    bool isDimension = false;
    bool unlimited = false;
    /// The source is this axis's own scale.
    bool isSource = false;
    /// The first of `scales` holds the numbers for a ruler.
    bool hasRuler = false;
    /// These three are AxisInfo's `label`, `calendar` and `positiveDown`.
    std::string title{};
    std::string calendar{};
    bool positiveDown = false;

    [[nodiscard]] bool hasCoordinates() const { return !scales.empty() || bins; }
    /// Whether anything is known of the axis.
    [[nodiscard]] bool isKnown() const {
        return isDimension || hasCoordinates() || !label.empty() || !title.empty();
    }
    /// What a view shows of it.
    [[nodiscard]] AxisInfo info() const;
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
    /// The labels of a slice of values that have these extents.
    [[nodiscard]] Labels sliced(const Selection& selection, const Extents& extents) const;
};

/// The labels of the axes that the slice leaves. What is malformed in the file is left out.
[[nodiscard]] Labels labelsOf(const hdf5::Located& source, const Job& job = {});
/// A computed array has those that its ComputedOrigin gives.
[[nodiscard]] Labels labelsOf(const stream::Array& array, const Job& job = {});

} // namespace h5prism::datasets
