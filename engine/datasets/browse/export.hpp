#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/browsing.hpp"

namespace h5prism::datasets {

using h5prism::ExportOptions;

struct ExportReport {
    Extents extents;
    std::uint64_t bytes = 0;
    std::vector<std::string> notes;
};

/// Streams a source of any size to a .csv or .npy file, which appears only once it is complete.
ExportReport exportValues(const Source& source, const std::string& file, const ExportOptions& options = {},
                          const Job& job = {});

} // namespace h5prism::datasets
