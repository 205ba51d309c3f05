#pragma once

// The image tools, on the CPU's cores. `source` is the array that the cut's source names.

#include "engine/core/records/shape_query.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// Missing values and NaN are left out. The mean of a phase is the phase of the complex mean. Values that
/// cannot be read, and a shape that is too large, are the reply's `problem`.
[[nodiscard]] ShapeValues measureShape(const stream::Array& source, const ShapeQuery& query,
                                       const Job& job = {});

/// Writes the same as a CSV table, or without a file name as tab-separated text. It throws what measureShape
/// would give as its `problem`.
ExportedDrawing exportShape(const stream::Array& source, const ShapeQuery& query, const ShapeLabels& labels,
                            const std::string& file, const Job& job = {});

} // namespace h5prism::datasets
