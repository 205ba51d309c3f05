#pragma once

#include "app/mpi/world.hpp"
#include "engine/core/process_limits.hpp"
#include "engine/core/ranks.hpp"

namespace h5prism::mpi {

/// A rank's place in the job, and its share of its node's cores and memory.
struct NodeShare {
    ranks::Place place;
    ProcessLimits limits;
};

/// All ranks call it. `limits` are this process's own. Throws InvalidArgument, on all ranks, unless they were
/// given the same `words`.
[[nodiscard]] NodeShare shareNodes(World& world, const ProcessLimits& limits,
                                   const std::vector<std::string>& words);

} // namespace h5prism::mpi
