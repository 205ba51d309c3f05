#include "engine/datasets/convert/labels.hpp"

#include "engine/datasets/computed_origin.hpp"
#include "engine/hdf5/conventions/conventions.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/write/dimension_scales.hpp"
#include "engine/stream/stored_array.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

/// Empty unless the scale has a value for each index of the axis.
std::optional<Source> scaleAlong(const hdf5::Located& source, std::size_t axis, const std::string& path) {
    const hdf5::Located scale =
        hdf5::locate({source.dataset.file->path(), path, false, source.source.allowExternal});
    const bool fits = scale.extents.size() == 1 &&
                      (scale.extents[0] == source.extents[axis] ||
                       (scale.extents[0] > source.extents[axis] && hdf5::isNetcdfDimension(scale.dataset)));
    if (!fits || hdf5::isBareDimension(scale.dataset) || !(hdf5::holdsReals(scale) || scale.type->isText()))
        return std::nullopt;
    return hdf5::partOf(scale, {source.selection[axis]});
}

/// The scales that a ruler has no use for count too: those of text, and any after the first.
void addAttachedScales(const hdf5::Located& source, std::size_t axis, const std::vector<std::string>& paths,
                       AxisLabels& labels) {
    labels.isDimension = !paths.empty();
    const bool hasFirst = labels.hasCoordinates();
    for (const std::string& path : paths) {
        if (hasFirst && &path == paths.data()) continue;
        if (const auto scale = scaleAlong(source, axis, path)) labels.scales.push_back(*scale);
    }
}

/// A scale's only axis is that scale.
void labelByItself(const hdf5::Located& source, AxisLabels& labels) {
    if (source.extents.size() != 1 || !source.fields.empty() || !hdf5::isScale(source.dataset)) return;
    labels.name = hdf5::nameOf(source.source);
    labels.isDimension = labels.isSource = true;
    if (const auto scale = scaleAlong(source, 0, source.dataset.path)) {
        labels.scales = {*scale};
        labels.hasRuler = hdf5::holdsReals(source);
    }
    AxisInfo coordinate{.scale = source.source};
    hdf5::readCfBounds(source, source.selection[0], coordinate);
    labels.bins = coordinate.bins;
}

AxisLabels slicedAxis(AxisLabels axis, const Range& range, std::uint64_t extent) {
    const std::string slice = formatSlice({range}, {extent});
    for (Source& scale : axis.scales) scale = scale.sliced(slice);
    if (!axis.bins) return axis;
    axis.bins->starts = axis.bins->starts.sliced(slice);
    axis.bins->ends = axis.bins->ends.sliced(slice);
    // A bin starts on the side of the bin before it, also in a slice that runs backwards.
    if (axis.bins->areEdges && range.step < 0) std::swap(axis.bins->starts, axis.bins->ends);
    return axis;
}

Labels labelsOfComputed(const ComputedOrigin& origin, const Selection& selection, const Job& job) {
    Labels labels = origin.labelling ? origin.labelling(job).sliced(selection, origin.extents) : Labels();
    for (std::size_t index = 0; index < labels.axes.size(); ++index) {
        AxisLabels& axis = labels.axes[index];
        axis.isSource = false;
        if (axis.name.empty() || (axis.name.starts_with("dim_") && !axis.isKnown()))
            axis.name = "dim_" + std::to_string(index);
    }
    return labels;
}

} // namespace

AxisInfo AxisLabels::info() const {
    return {.label = title,
            .units = units,
            .scale = hasRuler && !scales.empty() ? std::optional(scales[0]) : std::nullopt,
            .name = isKnown() ? name : "",
            .bins = bins,
            .calendar = calendar,
            .positiveDown = positiveDown};
}

Labels Labels::sliced(const Selection& selection, const Extents& extents) const {
    Labels labels = *this;
    labels.axes.clear();
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        if (!selection[axis].dropped)
            labels.axes.push_back(slicedAxis(axes[axis], selection[axis], extents[axis]));
    }
    return labels;
}

Labels Labels::reduced(const Axes& gone, ReduceOp op) const {
    Labels labels = *this;
    labels.axes.clear();
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        if (std::ranges::count(gone, axis) == 0) labels.axes.push_back(axes[axis]);
    }
    if (!keepsUnit(op, !calendar.empty())) labels.units = labels.calendar = "";
    return labels;
}

Labels Labels::permuted(const Axes& order) const {
    Labels labels = *this;
    if (!axes.empty()) labels.axes = reordered(axes, order);
    return labels;
}

Labels labelsOf(const hdf5::Located& source, const Job& job) {
    const Meaning meaning = hdf5::explainDataset(source, job);
    Labels labels{.units = meaning.units, .calendar = meaning.calendar, .longName = meaning.label};
    hdf5::ScalePaths attached;
    std::vector<std::string> ownLabels;
    hdf5::readOrSkip(job, [&] { attached = hdf5::scalesOf(source.dataset, job); });
    hdf5::readOrSkip(job, [&] { ownLabels = hdf5::textsOf(source.dataset, "DIMENSION_LABELS"); });
    std::vector<bool> unlimited = hdf5::unlimitedAxes(source.dataset);
    attached.resize(source.extents.size());
    ownLabels.resize(source.extents.size());
    unlimited.resize(source.extents.size());

    for (std::size_t axis = 0; axis < source.extents.size(); ++axis) {
        if (source.selection[axis].dropped) continue;
        const AxisInfo& info = meaning.axes.at(labels.axes.size());
        AxisLabels kept{.name = info.name.empty() ? "dim_" + std::to_string(labels.axes.size()) : info.name,
                        .label = ownLabels[axis],
                        .bins = info.bins,
                        .units = info.units,
                        .unlimited = unlimited[axis],
                        .hasRuler = info.scale.has_value(),
                        .title = info.label,
                        .calendar = info.calendar,
                        .positiveDown = info.positiveDown};
        if (info.scale) kept.scales.push_back(*info.scale);
        hdf5::readOrSkip(job, [&] { addAttachedScales(source, axis, attached[axis], kept); });
        hdf5::readOrSkip(job, [&] { labelByItself(source, kept); });
        // A raw source leaves only its values packed. Its axes are unpacked as usual.
        for (Source& scale : kept.scales) scale.raw = false;
        if (kept.bins) kept.bins->starts.raw = kept.bins->ends.raw = false;
        labels.axes.push_back(std::move(kept));
    }
    return labels;
}

Labels labelsOf(const stream::Array& array, const Job& job) {
    if (const ComputedOrigin* const computed = computedOriginOf(array))
        return labelsOfComputed(*computed, array.selection(), job);
    const stream::StoredArray* const stored = array.stored();
    return stored != nullptr ? labelsOf(stored->locate(array.selection()), job) : Labels();
}

} // namespace h5prism::datasets
