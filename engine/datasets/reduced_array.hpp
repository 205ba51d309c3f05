#pragma once

#include "engine/core/error.hpp"
#include "engine/ops/reduce/reduction.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// What a reduced array holds of a sum of integers.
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

/// The sum, mean, minimum or maximum of `input` over some axes, as an array of any size. Only the boxes that
/// are read get computed, at best `valuesPerRead` cells at a time. Its integers are exact.
[[nodiscard]] stream::Array reduced(const stream::Array& input, Axes axes, ops::ReductionOptions options,
                                    IntegerSums sums, std::uint64_t valuesPerRead);

} // namespace h5prism::datasets
