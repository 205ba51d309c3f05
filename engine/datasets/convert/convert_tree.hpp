#pragma once

// Copies a group or a whole file with all that is in it, and converts or repacks its datasets on the way.

#include "engine/core/job.hpp"
#include "engine/core/records/convert_options.hpp"
#include "engine/core/records/tree_reports.hpp"

namespace h5prism::datasets {

struct ConvertedTree {
    TreeConversion report;
    std::vector<std::string> notes;
};

/// Whether the source is for convertTree: a group, a committed type, or a whole dataset that holds no numbers
/// and whose type and axes stay.
[[nodiscard]] bool convertsAsTree(const Source& source, const ConvertOptions& options);

/// A type applies to the datasets of its own kind: integers, floats or complex numbers. The path "/" as the
/// destination makes a new file. It runs on the CPU, and if it fails the destination stays as it was.
ConvertedTree convertTree(const Source& source, const ConvertOptions& options, const Destination& destination,
                          const Job& job = {});

} // namespace h5prism::datasets
