#pragma once

#include "engine/core/parallel.hpp"
#include "engine/core/tiling.hpp"

#include <algorithm>

namespace h5prism::ops {

/// Calls `visit(first, end)` for runs of a result's cells, on all cores if there are many.
inline void forEachRun(std::uint64_t cells, const std::function<void(std::uint64_t, std::uint64_t)>& visit) {
    constexpr std::uint64_t kRun = 1U << 18;
    parallelFor(divideUp(cells, kRun), availableThreads(), [&](std::uint64_t run, unsigned /*worker*/) {
        visit(run * kRun, std::min(cells, (run + 1) * kRun));
    });
}

} // namespace h5prism::ops
