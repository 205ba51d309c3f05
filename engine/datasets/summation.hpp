#pragma once

#include "engine/ops/reduce/totals.hpp"
#include "engine/stream/pass.hpp"

namespace h5prism::datasets {

using SumResult = ops::Totals::Result;

/// The kernel of `sum`. Its results say which of their cells have no value, and do not mark them yet.
struct Summation {
    /// This must come from summedValues.
    stream::Array array;
    std::vector<Axes> axisSets;
    ops::ReductionOptions options;
    /// More sums over the same data will follow.
    bool repeated = false;
    /// If set, gets the results so far a few times a second.
    std::function<void(std::vector<SumResult>)> onPartial{};

    /// What to give Pass::run. Medians and the sums of sparse entries have no kernels for a GPU.
    [[nodiscard]] stream::Work work() const;
    /// One result for each set of axes.
    [[nodiscard]] std::vector<SumResult> run(const stream::Pass& pass) const;
};

/// What `sum` reads in place of `array`, and keeps on a GPU. Its type gives that of the results.
[[nodiscard]] stream::Array summedValues(const stream::Array& array, ReduceOp op, bool skipNan);

} // namespace h5prism::datasets
