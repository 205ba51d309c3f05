#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/comparison.hpp"
#include "engine/core/tensor.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

using h5prism::CompareOptions;

struct Compared {
    ComparisonReport report;
    Device device;
    std::vector<std::string> notes;
    std::uint64_t bytes = 0;                    ///< Of numbers read, on both sides.
    std::optional<TensorDescriptor> difference; ///< Its type and shape, if it was written.
};

/// Two arrays of any size and types. `b` is the reference.
[[nodiscard]] Compared compare(const stream::Array& a, const stream::Array& b,
                               const CompareOptions& options = {}, const Job& job = {});

/// Also datasets that hold more than numbers; and groups or files, by their links, attributes, types,
/// shapes and values. How they are stored does not count.
[[nodiscard]] Compared compare(const Source& a, const Source& b, const CompareOptions& options = {},
                               const Job& job = {});

} // namespace h5prism::datasets
