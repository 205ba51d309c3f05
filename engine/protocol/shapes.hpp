#pragma once

#include "engine/core/records/shape_query.hpp"
#include "engine/protocol/purpose.hpp"

#include <string_view>

namespace h5prism::protocol {

/// The profile of a line or a circle on an image, or the statistics of a region.
struct ShapeRequest {
    static constexpr std::string_view kName = "shape";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = ShapeValues;

    ShapeQuery query;
};

/// The same as a table, with every digit.
struct ExportShapeRequest {
    static constexpr std::string_view kName = "export shape";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = ExportedDrawing;

    ShapeQuery query;
    ShapeLabels labels;
    /// Ends in .csv, and is replaced if it exists. If it is empty, the reply holds tab-separated text.
    std::string file{};
};

} // namespace h5prism::protocol
