#pragma once

#include "engine/core/error.hpp"
#include "engine/ops/reduce/reduction.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// The type in which a reduced array holds sums of integers.
enum class IntegerSums : bool {
    /// 64-bit integers. Reading one that does not fit throws SumDoesNotFit.
    Exact,
    /// The nearest float64.
    Rounded,
};

class SumDoesNotFit : public Error {
public:
    explicit SumDoesNotFit(const std::string& name)
        : Error(Status::ValueOutOfRange, "A sum over " + name + " does not fit a 64-bit integer") {}
};

/// Whether reading a reduced array reports progress to the reader's job.
enum class ReadProgress : bool {
    /// For an array that a pass reads, since the pass reports its own.
    Quiet,
    /// For an array that only `kept` reads.
    Reported,
};

/// Any reduction of `input` over some axes, as an array of any size. Only the boxes that
/// are read get computed, at best `valuesPerRead` cells at a time. Its integers are exact.
[[nodiscard]] stream::Array reduced(const stream::Array& input, Axes axes, ops::ReductionOptions options,
                                    IntegerSums sums, std::uint64_t valuesPerRead,
                                    ReadProgress progress = ReadProgress::Quiet);

} // namespace h5prism::datasets
