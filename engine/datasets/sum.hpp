#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/core/job.hpp"
#include "engine/core/records/sum_options.hpp"
#include "engine/stream/array.hpp"

#include <functional>
#include <string>
#include <vector>

namespace h5prism::datasets {

struct Sums {
    /// One for each set of axes, without those axes.
    std::vector<HostTensor> results;
    Device device;
    std::vector<std::string> notes;
    /// For each result, the element that stands in cells with no value left, if it has such cells.
    std::vector<MissingMark> missingMarks{};
    /// How many values of the input are missing.
    std::uint64_t missing = 0;
};

using h5prism::SumOptions;

/// {{0}, {1}, ...}
[[nodiscard]] std::vector<Axes> eachAxis(std::size_t rank);

/// What `sum` reads in place of `array`, and keeps on a GPU. Its type gives that of the results.
[[nodiscard]] stream::Array summedValues(const stream::Array& array, ReduceOp op, bool skipNan);

/// Sum, mean, min or max of an array of any size. Missing values are left out, and integers stay exact.
/// `onPartial`, if set, gets the sums so far a few times a second while a long job runs.
[[nodiscard]] Sums sum(const stream::Array& given, const SumOptions& options, const Job& job = {},
                       const std::function<void(const Sums&)>& onPartial = {});

} // namespace h5prism::datasets
