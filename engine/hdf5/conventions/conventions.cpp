#include "engine/hdf5/conventions/conventions.hpp"

#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/objects/attributes.hpp"

namespace h5prism::hdf5 {
namespace {

void readNameAndUnits(const Located& located, Meaning& meaning, const Job& /*job*/) {
    if (!located.fields.empty()) return;
    meaning.label = firstText(located.dataset, {"long_name", "standard_name"});
    meaning.units = unitsOf(located);
    if (holdsReals(located)) meaning.calendar = cfCalendar(located.dataset, meaning.units);
}

/// Removes the axes that the slice indexes.
void dropIndexedAxes(const Selection& selection, Meaning& meaning) {
    std::vector<AxisInfo> all = std::exchange(meaning.axes, {});
    const std::optional<std::size_t> colourAxis = std::exchange(meaning.colourAxis, {});
    for (std::size_t axis = 0; axis < all.size(); ++axis) {
        if (selection[axis].dropped) continue;
        if (colourAxis == axis) meaning.colourAxis = meaning.axes.size();
        meaning.axes.push_back(std::move(all[axis]));
    }
}

} // namespace

Meaning explainDataset(const Located& located, const Job& job) {
    Meaning meaning;
    meaning.axes.resize(located.extents.size());
    for (const auto read : {readNameAndUnits, readDimensionScales, readNexusSignal, readDimensionLabels,
                            readImageHints, readMatlabClass, readNetcdfText})
        readOrSkip(job, [&] { read(located, meaning, job); });
    dropIndexedAxes(located.selection, meaning);
    return meaning;
}

Meaning explainGroup(const Source& source, const Object& group, const Job& job) {
    Meaning meaning;
    readOrSkip(job, [&] { meaning.matlabClass = textOf(group, "MATLAB_class"); });
    readOrSkip(job, [&] { meaning.defaultPlot = findNexusPlot(source, group, job); });
    return meaning;
}

} // namespace h5prism::hdf5
