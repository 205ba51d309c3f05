#pragma once

#include "engine/core/job.hpp"

#include <chrono>
#include <mutex>
#include <string>

namespace h5prism::stream {

/// Whether the GPU is fit for work, as the choice of a device needs to know. A GPU that is busy, full or too
/// old is set aside for a while, so that it does not cost every job another try. Usable from any thread.
class GpuStanding {
public:
    using Clock = std::chrono::steady_clock;

    GpuStanding() = default;
    GpuStanding(const GpuStanding&) = delete;
    GpuStanding& operator=(const GpuStanding&) = delete;
    virtual ~GpuStanding() = default;

    [[nodiscard]] static GpuStanding& ofProcess();

    /// Why the first GPU cannot be used, as far as that is known at no cost. Empty if nothing is.
    [[nodiscard]] std::string knownProblem() const;
    /// The same after starting it, and looking at its free memory.
    [[nodiscard]] std::string problem();
    void setAside(const std::string& reason);

    // What is asked of the machine. Tests stand in for it.

    /// Empty if there is a GPU, or unless `mayCount` if they have not been counted yet.
    [[nodiscard]] virtual std::string whyAbsent(bool mayCount) const;
    /// Throws GpuError or AllocationFailed if it cannot run kernels.
    [[nodiscard]] virtual std::uint64_t budget(Device gpu, const Job& job) const;
    [[nodiscard]] virtual bool hasFaulted() const;
    [[nodiscard]] virtual Clock::time_point now() const { return Clock::now(); }

private:
    mutable std::mutex mutex_;
    std::string reason_;
    Clock::time_point asideUntil_;
};

} // namespace h5prism::stream
