#include "engine/datasets/convert/label_results.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/convert/axis_values.hpp"
#include "engine/datasets/convert/scale_placement.hpp"
#include "engine/hdf5/conventions/nexus.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/objects/paths.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::datasets {
namespace {

using hdf5::FileFormat;

/// The dataset that a result replaces. A link that it replaces leads to another object.
std::optional<hdf5::Object> replacedBy(const hdf5::Writer& writer, const std::string& name) {
    const std::optional<hdf5::Object> old = findOld(writer, writer.sourceOf(name).path);
    return old && old->kind == ObjectKind::Dataset ? old : std::nullopt;
}

void requireUnscaledPlace(const hdf5::Writer& writer, const LabelledResult& result) {
    const std::optional<hdf5::Packing> there = packingOfReplaced(writer, result.name);
    if (!there || !isScaledFromOutside(*there)) return;
    const auto formula = [](const hdf5::Packing& packing) {
        return std::tie(packing.shift, packing.scale, packing.offset, packing.channelScales);
    };
    if (result.packing != nullptr && formula(*result.packing) == formula(*there)) return;
    throw Error(Status::NotAllowed,
                fmt::format("Cannot replace {}: the file scales whatever is stored there, which would change "
                            "the meaning of the new values",
                            writer.sourceOf(result.name).text()),
                Remedy::ConvertRaw);
}

bool haveSameCoordinates(const AxisLabels& one, const AxisLabels& other, const Job& job) {
    if (!one.hasCoordinates() || !other.hasCoordinates()) return false;
    const auto valuesOf = [&](const AxisLabels& axis) {
        return axis.bins ? AxisValues(*axis.bins, axis, job) : AxisValues(axis.scales.front(), axis, job);
    };
    return valuesOf(one).equals(valuesOf(other));
}

/// NeXus's `axes` and CF's `bounds` tie datasets by name, and so would hold a replacement as well.
void requireNamedTiesKept(const hdf5::Writer& writer, const LabelledResult& result, const Job& job) {
    const std::optional<hdf5::Object> old = replacedBy(writer, result.name);
    if (!old) return;
    const Source place = writer.sourceOf(result.name);
    const std::string name = hdf5::nameOf(place.path);
    const auto refuse = [&](const std::string& reason) {
        return Error(Status::NotAllowed, fmt::format("Cannot replace {}: {}", place.text(), reason));
    };
    const hdf5::Located located = hdf5::locate(place);
    const Extents& extents = located.extents;
    const auto requireSameShape = [&](const std::string& role) {
        if (result.extents == extents) return;
        throw refuse(fmt::format("it {}, so its shape must stay {} and cannot become {}", role,
                                 formatExtents(extents), formatExtents(result.extents)));
    };
    for (const std::vector<std::string>& scales : hdf5::scalesOf(*old, job)) {
        if (!scales.empty() && hdf5::textOf(hdf5::openPath(*oldRootOf(writer), scales[0]), "bounds") == name)
            requireSameShape("holds the bounds of " + scales[0]);
    }

    const hdf5::Object group = hdf5::openPath(*oldRootOf(writer), hdf5::parentOf(place.path));
    if (!hdf5::hasAttribute(group, "axes")) return;
    const std::vector<std::string> signals = hdf5::nexusSignals(group, job);
    if (!signals.empty() && std::ranges::count(hdf5::namesOf(group, "axes"), name) != 0)
        requireSameShape("is an axis of the NeXus signal " + signals[0]);
    if (std::ranges::count(signals, name) == 0) return;
    const std::vector<AxisLabels> before = labelsOf(located, job).axes;
    const std::vector<AxisLabels>& after = result.labels.axes;
    for (std::size_t axis = 0; axis < before.size(); ++axis) {
        if (!before[axis].hasCoordinates()) continue;
        requireSameShape("is a NeXus signal with axes");
        if (std::ranges::any_of(after, &AxisLabels::hasCoordinates) &&
            !haveSameCoordinates(before[axis], after.at(axis), job)) {
            throw refuse(
                fmt::format("its NeXus group says that axis {} is {}, which is not true of the new values",
                            axis, before[axis].name));
        }
    }
}

/// `old` has the scales of the dataset that is replaced.
void attachAxes(const LabelledResult& result, const std::vector<AxisLabels>& axes,
                const hdf5::ScalePaths& old, const std::string& path, ScalePlacement& placement,
                hdf5::Description& description) {
    std::vector<std::string> used;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        const ScalePlacement::Wish wish{axes[axis], result.extents[axis], hdf5::parentOf(path),
                                        axis < old.size() ? old[axis] : std::vector<std::string>{}, used};
        const std::vector<ScalePlacement::Scale> scales = placement.place(wish);
        description.scales.emplace_back();
        for (const ScalePlacement::Scale& scale : scales) {
            description.scales.back().push_back(scale.path);
            used.push_back(scale.path);
        }
        description.unlimited.push_back(!scales.empty() && scales.front().unlimited);
    }
}

void describeAxes(hdf5::Writer& writer, const LabelledResult& result, ScalePlacement& placement,
                  hdf5::Description& description, const Job& job) {
    const std::string path = writer.sourceOf(result.name).path;
    std::vector<AxisLabels> axes = result.labels.axes;
    while (axes.size() < result.extents.size()) axes.push_back({"dim_" + std::to_string(axes.size())});
    const auto any = [&](const auto& holds) { return std::ranges::any_of(axes, holds); };
    if (formatOf(writer) == FileFormat::Plain &&
        any([](const AxisLabels& axis) { return !axis.label.empty(); })) {
        for (const AxisLabels& axis : axes) description.axisLabels.push_back(axis.label);
    }
    if (axes.empty() || inheritsScale(writer, result.name, result.extents)) return;

    // Values that have the name of their axis are its coordinates, unless it has others.
    if (axes.size() == 1 && axes[0].isDimension && axes[0].name == hdf5::nameOf(path) &&
        (axes[0].isSource || !axes[0].hasCoordinates())) {
        if (formatOf(writer) == FileFormat::Matlab) return;
        description.scaleName = axes[0].name;
        description.unlimited = {axes[0].unlimited};
        return;
    }

    const std::optional<hdf5::Object> replaced = replacedBy(writer, result.name);
    const hdf5::ScalePaths old = replaced ? hdf5::scalesOf(*replaced, job) : hdf5::ScalePaths{};
    const bool hasOwn = any([](const AxisLabels& axis) { return axis.isDimension || axis.hasCoordinates(); });
    const bool hadScales = std::ranges::any_of(old, [](const auto& scales) { return !scales.empty(); });
    if (!hasOwn && hadScales && hdf5::spaceOf(*replaced).extents == result.extents) {
        description.scales = old;
        description.unlimited = hdf5::unlimitedAxes(*replaced);
    } else if (hasOwn || formatOf(writer) == FileFormat::Netcdf) {
        // netCDF and xarray fail on a dataset that has scales on only some of its axes.
        attachAxes(result, axes, old, path, placement, description);
    }
    if (formatOf(writer) == FileFormat::Matlab) description.scales.clear();
}

} // namespace

std::optional<hdf5::Packing> packingOfReplaced(const hdf5::Writer& writer, const std::string& name) {
    if (!replacedBy(writer, name)) return std::nullopt;
    return hdf5::declaredPacking(hdf5::locate(writer.sourceOf(name)));
}

bool isScaledFromOutside(const hdf5::Packing& packing) {
    const auto scales = [](const std::string& attribute) {
        return std::ranges::count(std::array{"scale_factor", "add_offset", "ScaleFactor", "scaling_factor",
                                             "conversion", "offset"},
                                  attribute) != 0;
    };
    return !packing.channelScales.empty() ||
           (packing.scales() && std::ranges::none_of(packing.attributes, scales));
}

std::vector<std::string> labelResults(hdf5::Writer& writer, const std::vector<LabelledResult>& results,
                                      const Job& job) {
    ScalePlacement placement(writer, job);
    for (const LabelledResult& result : results) {
        requireUnscaledPlace(writer, result);
        requireNamedTiesKept(writer, result, job);
        hdf5::Description description;
        describeAxes(writer, result, placement, description, job);
        if (formatOf(writer) != FileFormat::Netcdf) description.unlimited.clear();
        const Labels& labels = result.labels;
        for (const auto& [attribute, text] :
             {std::pair("units", labels.units), std::pair("calendar", labels.calendar),
              std::pair("long_name", labels.longName)}) {
            if (!text.empty()) description.textAttributes[attribute] = text;
        }
        describeDataset(writer, result.name, std::move(description));
    }
    return placement.notes();
}

} // namespace h5prism::datasets
