#pragma once

#include <string>

namespace h5prism {

/// The headings of the columns that give a curve's X. The window and the engine both name such columns.
struct CoordinateHeadings {
    std::string values;
    std::string binStarts;
    std::string binEnds;
};

[[nodiscard]] inline CoordinateHeadings coordinateHeadings(const std::string& axis,
                                                           const std::string& units) {
    // A count of days means nothing without its first day, so dates keep their unit in the heading.
    const bool areDates = units.find(" since ") != std::string::npos;
    return {areDates ? axis + " (" + units + ')' : axis, axis + "_start", axis + "_end"};
}

} // namespace h5prism
