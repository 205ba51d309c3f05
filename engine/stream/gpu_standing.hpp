#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/device_properties.hpp"

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace h5prism::stream {

/// Which GPUs there are and whether they are fit for work, as the choice of a device needs to know. A GPU
/// that is busy, full or too old is set aside for a while, so that it does not cost every job another try.
/// Usable from any thread.
class GpuStanding {
public:
    using Clock = std::chrono::steady_clock;

    GpuStanding() = default;
    GpuStanding(const GpuStanding&) = delete;
    GpuStanding& operator=(const GpuStanding&) = delete;
    virtual ~GpuStanding() = default;

    [[nodiscard]] static GpuStanding& ofProcess();

    /// Why the GPU is set aside. Empty if it is not.
    [[nodiscard]] std::string knownProblem(Device gpu) const;
    /// The same after starting it, and looking at its free memory.
    [[nodiscard]] std::string problem(Device gpu);
    void setAside(Device gpu, const std::string& reason);

    /// The cost of starting a GPU. The time that earlier jobs could have saved with a running GPU is taken
    /// off it, so a process that goes on with such jobs starts it in the end.
    [[nodiscard]] double startSeconds() const;
    void noteLost(double seconds);

    // These ask the real machine. Tests override them to describe another one.

    /// Whether `whyAbsent` and `gpus` answer at no cost.
    [[nodiscard]] virtual bool areCounted() const;
    /// Empty if there is a GPU.
    [[nodiscard]] virtual std::string whyAbsent() const;
    [[nodiscard]] virtual std::vector<DeviceProperties> gpus() const;
    [[nodiscard]] virtual bool isStarted(Device gpu) const;
    [[nodiscard]] virtual unsigned cores() const;
    /// Throws GpuError or AllocationFailed if it cannot run kernels.
    [[nodiscard]] virtual std::uint64_t budget(Device gpu, const Job& job) const;
    [[nodiscard]] virtual bool hasFaulted() const;
    [[nodiscard]] virtual Clock::time_point now() const { return Clock::now(); }

private:
    struct Aside {
        std::string reason;
        Clock::time_point until;
    };

    mutable std::mutex mutex_;
    std::map<int, Aside> aside_;
    double lostSeconds_ = 0;
};

} // namespace h5prism::stream
