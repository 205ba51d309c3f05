#include "engine/datasets/views/coordinate_columns.hpp"

#include "engine/datasets/views/pictures.hpp"
#include "engine/hdf5/conventions/readers.hpp"

#include <fmt/format.h>

namespace h5prism::datasets {

std::vector<ShownValues> coordinateColumns(const AxisLabels& axis, std::uint64_t extent, const Job& job) {
    const auto column = [&](const std::string& name, const Source& source) {
        const Cut cut{source, selectAll({extent})};
        return ShownValues({name, cut}, std::move(valuesOfCuts({cut}, job).at(0)), true, job);
    };
    std::vector<ShownValues> columns;
    // A count of days means nothing without its first day.
    const bool isDate = axis.units.find(" since ") != std::string::npos;
    if (!axis.scales.empty()) {
        hdf5::readOrSkip(job, [&] {
            columns.push_back(
                column(isDate ? fmt::format("{} ({})", axis.name, axis.units) : axis.name, axis.scales[0]));
        });
    }
    if (columns.empty() && axis.bins) {
        columns.push_back(column(axis.name + "_start", axis.bins->starts));
        columns.push_back(column(axis.name + "_end", axis.bins->ends));
    }
    return columns;
}

} // namespace h5prism::datasets
