#pragma once

#include "engine/ops/reduce/moments.hpp"

namespace h5prism::ops {

/// Runs of adjacent terms.
struct TermRows {
    const void* values = nullptr;
    DType dtype = DType::Float64;
    bool hasGaps = false;
    /// The moments follow the mean. Otherwise they are taken about 0.
    bool centres = true;
    /// `in` steps through the values, and `out` through the moments.
    Loop rows;
    std::int64_t length = 0;
    /// Each row goes into one moment. Otherwise all rows go into one run of `length` moments.
    bool alongRows = false;
};

void addTermRows(const TermRows& terms, Moments::Columns moments);

struct NanCounts {
    std::uint64_t all = 0;
    std::uint64_t missing = 0;
};

/// Of float32 or float64 values.
[[nodiscard]] NanCounts countNans(const void* values, DType dtype, std::uint64_t count);

} // namespace h5prism::ops
