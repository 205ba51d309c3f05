#pragma once

#include "engine/ops/reduce/fold.hpp"

namespace h5prism::ops {

/// Folds the values into the states, on the calling thread.
void foldOnCpu(const FoldRule& rule, Loops loops, const void* values, void* states);

/// Sets `count` states to what no values give.
void clearStates(const FoldRule& rule, void* states, std::uint64_t count);

} // namespace h5prism::ops
