#include "engine/stream/gpu_standing.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/core/parallel.hpp"
#include "engine/device/devices.hpp"
#include "engine/stream/cost_model.hpp"
#include "engine/stream/resident.hpp"

namespace h5prism::stream {

GpuStanding& GpuStanding::ofProcess() { return engine().part<GpuStanding>(); }

std::string GpuStanding::knownProblem(Device gpu) const {
    const std::scoped_lock lock(mutex_);
    const auto found = aside_.find(gpu.ordinal);
    return found != aside_.end() && now() < found->second.until ? found->second.reason : "";
}

std::string GpuStanding::problem(Device gpu) {
    constexpr std::uint64_t kLeastFreeBytes = 64U << 20;
    if (std::string known = knownProblem(gpu); !known.empty()) return known;
    try {
        const std::uint64_t free = budget(gpu, {});
        return free < kLeastFreeBytes ? "the GPU is full: it has " + formatBytes(free) + " free" : "";
    } catch (const Error& error) {
        if (hasFaulted()) throw;
        setAside(gpu, error.what());
        return error.what();
    }
}

void GpuStanding::setAside(Device gpu, const std::string& reason) {
    const std::scoped_lock lock(mutex_);
    aside_[gpu.ordinal] = {reason, now() + std::chrono::minutes(1)};
}

double GpuStanding::startSeconds() const {
    const std::scoped_lock lock(mutex_);
    return std::max(0.0, kGpuStartSeconds - lostSeconds_);
}

void GpuStanding::noteLost(double seconds) {
    const std::scoped_lock lock(mutex_);
    lostSeconds_ += seconds;
}

bool GpuStanding::areCounted() const { return device::gpusAreCounted(); }

std::string GpuStanding::whyAbsent() const { return device::whyNoGpu(); }

std::vector<DeviceProperties> GpuStanding::gpus() const {
    std::vector<DeviceProperties> all(device::gpuCount());
    for (int ordinal = 0; DeviceProperties& gpu : all) gpu = device::properties(Device::gpu(ordinal++));
    return all;
}

bool GpuStanding::isStarted(Device gpu) const { return device::gpuStarted(gpu); }

unsigned GpuStanding::cores() const { return availableThreads(); }

std::uint64_t GpuStanding::budget(Device gpu, const Job& job) const {
    device::requireKernels(gpu);
    return gpuBudget(gpu, job);
}

bool GpuStanding::hasFaulted() const { return device::hasFaulted(); }

} // namespace h5prism::stream
