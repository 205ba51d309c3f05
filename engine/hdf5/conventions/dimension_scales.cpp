// HDF5's dimension scales, which are also netCDF's dimensions.

#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"
#include "engine/hdf5/values/value_text.hpp"

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

AxisInfo axisFromScale(const Located& scale, std::uint64_t extent, const Range& range, const Job& job) {
    AxisInfo axis = axisNamedBy(scale);
    if (isBareDimension(scale.dataset) || !holdsReals(scale) || scale.extents.size() != 1) return axis;
    const std::uint64_t length = scale.extents[0];
    // As it is stored, a netCDF variable may be shorter than its coordinates.
    if (length == extent || (length > extent && isNetcdfDimension(scale.dataset)))
        axis.scale = partOf(scale, {range});
    else if (length == extent + 1) axis.bins = binsBetween(scale, range);
    readOrSkip(job, [&] { readCfBounds(scale, range, axis); });
    return axis;
}

} // namespace

std::vector<std::optional<Source>> attachedScales(const Object& dataset, const Job& job) {
    constexpr std::size_t kPathBytes = 1 << 16;
    if (!hasAttribute(dataset, "DIMENSION_LIST")) return {};
    const Values lists = readAttribute(dataset, "DIMENSION_LIST").values;
    std::vector<std::optional<Source>> scales(std::min<std::uint64_t>(lists.size(), kMaxRank));
    for (std::size_t axis = 0; axis < scales.size(); ++axis) {
        readOrSkip(job, [&] {
            scales[axis] = ValueText(dataset, kPathBytes, job).cell(*lists.type, lists.at(axis)).target;
        });
    }
    return scales;
}

void readDimensionScales(const Located& located, Meaning& meaning, const Job& job) {
    const std::vector<std::optional<Source>> scales = attachedScales(located.dataset, job);
    for (std::size_t axis = 0; axis < std::min(scales.size(), located.space.extents.size()); ++axis) {
        if (!scales[axis]) continue;
        readOrSkip(job, [&] {
            Source scale = located.source;
            scale.file = scales[axis]->file;
            scale.path = scales[axis]->path;
            meaning.axes[axis] =
                axisFromScale(locate(scale), located.extents[axis], located.selection[axis], job);
        });
    }
}

void readDimensionLabels(const Located& located, Meaning& meaning, const Job& /*job*/) {
    const std::vector<std::string> labels = textsOf(located.dataset, "DIMENSION_LABELS");
    for (std::size_t axis = 0; axis < std::min(labels.size(), meaning.axes.size()); ++axis) {
        if (labels[axis].empty()) continue;
        meaning.axes[axis].label = labels[axis];
        if (meaning.axes[axis].name.empty()) meaning.axes[axis].name = labels[axis];
    }
}

} // namespace h5prism::hdf5
