#include "engine/core/job.hpp"

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"

namespace h5prism {

void Job::throwIfStopped() const {
    if (stop.stop_requested()) throw Error(Status::Cancelled, "Cancelled");
}

std::uint64_t Job::hostBudget() const {
    return settings.memory != 0 ? settings.memory : usableHostMemory() / 2;
}

} // namespace h5prism
