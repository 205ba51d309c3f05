#include "engine/datasets/views/coordinate_columns.hpp"

#include "engine/core/coordinate_headings.hpp"
#include "engine/datasets/views/pictures.hpp"
#include "engine/hdf5/conventions/readers.hpp"

namespace h5prism::datasets {

std::vector<ShownValues> coordinateColumns(const AxisLabels& axis, std::uint64_t extent, const Job& job) {
    const auto column = [&](const std::string& name, const Source& source) {
        const Cut cut{source, selectAll({extent})};
        return ShownValues({name, cut}, std::move(valuesOfCuts({cut}, job).at(0)), true, job);
    };
    std::vector<ShownValues> columns;
    const CoordinateHeadings headings = coordinateHeadings(axis.name, axis.units);
    if (!axis.scales.empty()) {
        hdf5::readOrSkip(job, [&] { columns.push_back(column(headings.values, axis.scales[0])); });
    }
    if (columns.empty() && axis.bins) {
        columns.push_back(column(headings.binStarts, axis.bins->starts));
        columns.push_back(column(headings.binEnds, axis.bins->ends));
    }
    return columns;
}

} // namespace h5prism::datasets
