#include "engine/stream/gpu_standing.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/device/devices.hpp"
#include "engine/stream/resident.hpp"

namespace h5prism::stream {

GpuStanding& GpuStanding::ofProcess() { return engine().part<GpuStanding>(); }

std::string GpuStanding::knownProblem() const {
    const std::scoped_lock lock(mutex_);
    return now() < asideUntil_ ? reason_ : whyAbsent(false);
}

std::string GpuStanding::problem() {
    constexpr std::uint64_t kLeastFreeBytes = 64U << 20;
    if (std::string known = knownProblem(); !known.empty()) return known;
    if (std::string absent = whyAbsent(true); !absent.empty()) return absent;
    try {
        const std::uint64_t free = budget(Device::gpu(), {});
        return free < kLeastFreeBytes ? "the GPU is full: it has " + formatBytes(free) + " free" : "";
    } catch (const Error& error) {
        if (hasFaulted()) throw;
        setAside(error.what());
        return error.what();
    }
}

void GpuStanding::setAside(const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    reason_ = reason;
    asideUntil_ = now() + std::chrono::minutes(1);
}

std::string GpuStanding::whyAbsent(bool mayCount) const {
    return mayCount || device::gpusAreCounted() ? device::whyNoGpu() : "";
}

std::uint64_t GpuStanding::budget(Device gpu, const Job& job) const {
    device::requireKernels(gpu);
    return gpuBudget(gpu, job);
}

bool GpuStanding::hasFaulted() const { return device::hasFaulted(); }

} // namespace h5prism::stream
