#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/complex_part.hpp"
#include "engine/core/records/tree_reports.hpp"

namespace h5prism::datasets {

struct GroupStatistics {
    /// In the order of a listing. A dataset of structs is followed by its fields of numbers.
    std::vector<DatasetStatistics> datasets;
    Device device;
    std::vector<std::string> notes;
    std::uint64_t bytes = 0;
};

[[nodiscard]] bool namesGroup(const Source& source);

/// Describes each dataset that hard links lead to from a group. One that cannot be read says why in its row.
[[nodiscard]] GroupStatistics groupStatistics(const Source& group, ComplexPart part = ComplexPart::Abs,
                                              const Job& job = {});

} // namespace h5prism::datasets
