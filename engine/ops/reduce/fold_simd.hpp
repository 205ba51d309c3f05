#pragma once

#include "engine/ops/reduce/fold.hpp"

namespace h5prism::ops {

/// Folds `rows.extent` runs of `length` adjacent values, `rows.in` apart, into states that are doubles.
struct SimdFolds {
    using Kernel = void (*)(const FoldRule& rule, const void* values, Loop rows, std::int64_t length,
                            double* states);

    Kernel acrossRows = nullptr; ///< Into one run of `length` states.
    Kernel alongRows = nullptr;  ///< Into one state a row, `rows.out` apart.
};

/// For the best instruction set of this CPU. Null kernels if the rule has none.
[[nodiscard]] SimdFolds simdFolds(const FoldRule& rule);

} // namespace h5prism::ops
