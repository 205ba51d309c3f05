#pragma once

#include "engine/core/records/reduce_op.hpp"
#include "engine/core/shape.hpp"

#include <vector>

namespace h5prism {

struct SumOptions {
    /// Each set of axes gives one result, and all come from one pass over the file.
    std::vector<Axes> axisSets{};
    ReduceOp op = ReduceOp::Sum;
    bool skipNan = false;
    /// More sums over the same data will follow.
    bool repeated = false;
};

} // namespace h5prism
