#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/core/job.hpp"
#include "engine/core/records/sum_options.hpp"
#include "engine/stream/array.hpp"

#include <concepts>
#include <functional>
#include <string>
#include <vector>

namespace h5prism::datasets {

struct Sums {
    /// There is one result for each set of axes, and it lacks those axes.
    std::vector<HostTensor> results;
    Device device;
    std::vector<std::string> notes;
    /// For each result, the element that stands in cells with no value left, if it has such cells.
    std::vector<MissingMark> missingMarks{};
    /// How many values of the input are missing.
    std::uint64_t missing = 0;
};

using h5prism::SumOptions;

/// One set for each single axis: {{0}, {1}, ...}.
[[nodiscard]] std::vector<Axes> eachAxis(std::size_t rank);

/// Any ReduceOp of an array of any size. Missing values are left out, and sums of integers stay exact.
/// `onPartial`, if set, gets the sums so far a few times a second while a long job runs.
[[nodiscard]] Sums sum(const stream::Array& given, const SumOptions& options, const Job& job = {},
                       const std::function<void(const Sums&)>& onPartial = {});

/// Each result as an array that owns its values, and knows its missing ones and the notes.
[[nodiscard]] std::vector<stream::Array> toArrays(Sums sums);

/// Axes as NumPy takes them, where negative numbers count from the end: {0}, {1, -1}, or a vector of
/// integers.
struct AxisList {
    template <std::integral Number>
    AxisList(std::initializer_list<Number> axes) : numbers(axes.begin(), axes.end()) {}
    template <std::integral Number>
    AxisList(const std::vector<Number>& axes) : numbers(axes.begin(), axes.end()) {}

    std::vector<std::int64_t> numbers;
};

/// The sum, the mean or another reduction over some axes, as an array in memory that any job takes. Throws
/// InvalidArgument for an axis that is repeated or outside.
[[nodiscard]] stream::Array reduce(const stream::Array& array, const AxisList& axes, ReduceOp op,
                                   const Job& job = {});

// `reduce` with ReduceOp::Sum. These are templates so that no other braced list than one of integers is taken
// for axes in place of SumOptions.
template <std::integral Number>
[[nodiscard]] stream::Array sum(const stream::Array& array, std::initializer_list<Number> axes,
                                const Job& job = {}) {
    return reduce(array, axes, ReduceOp::Sum, job);
}
template <std::integral Number>
[[nodiscard]] stream::Array sum(const stream::Array& array, const std::vector<Number>& axes,
                                const Job& job = {}) {
    return reduce(array, axes, ReduceOp::Sum, job);
}
/// The sum over all axes, as an array with one value.
[[nodiscard]] stream::Array sum(const stream::Array& array);

} // namespace h5prism::datasets
