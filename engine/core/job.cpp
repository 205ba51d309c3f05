#include "engine/core/job.hpp"

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/ranks.hpp"

namespace h5prism {

void Job::throwIfStopped() const {
    if (stop.stop_requested()) throw Error(Status::Cancelled, "Cancelled");
}

std::uint64_t Job::hostBudget() const {
    if (settings.memory != 0) return settings.memory;
    return ranks::place() != nullptr ? ranks::kPlannedMemory : usableHostMemory() / 2;
}

} // namespace h5prism
