#include "engine/datasets/placement.hpp"

#include "engine/core/error.hpp"
#include "engine/core/log.hpp"
#include "engine/core/parallel.hpp"
#include "engine/device/devices.hpp"
#include "engine/stream/resident.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

namespace h5prism::datasets {
namespace {

constexpr double kGpuStartSeconds = 0.4;
constexpr double kGpuJobSeconds = 0.5e-3;
constexpr double kUploadBytesPerSecond = 20e9;
constexpr double kCoreFlops = 40e9;
constexpr double kGpuFlops = 5e12;
constexpr std::uint64_t kLiveBytes = 4U << 20;

struct Choice {
    Device device;
    std::string reason;
};

Choice chooseByModel(const Work& work, const Job& job) {
    const Device gpu = Device::gpu();
    std::uint64_t bytes = 0;
    std::uint64_t missingBytes = 0;
    for (const stream::Array& input : work.inputs) {
        bytes += input.bytes();
        if (!stream::findOnGpu(input, gpu, work.repeated ? stream::Match::Within : stream::Match::Exact))
            missingBytes += input.bytes();
    }
    if (bytes != 0 && missingBytes == 0) return {gpu, "the data is already there"};

    // Reading costs both the same, and a pass on the CPU adds about as much to it as uploading.
    const double cpuSeconds = work.flops / (kCoreFlops * availableThreads());
    const double gpuSeconds = (device::gpuStarted() ? kGpuJobSeconds : kGpuStartSeconds) +
                              static_cast<double>(missingBytes) / kUploadBytesPerSecond +
                              work.flops / kGpuFlops;
    const bool live = work.repeated && job.settings.keepResident && bytes >= kLiveBytes;
    // Even counting the GPUs takes time, so that comes last.
    if (!live && cpuSeconds <= gpuSeconds)
        return {Device::cpu(), "the work is less than moving the data would be"};
    if (device::gpuCount() == 0) return {Device::cpu(), device::whyNoGpu()};
    if (cpuSeconds > gpuSeconds) return {gpu, "the arithmetic outweighs moving the data"};
    if (bytes > stream::gpuBudget(gpu, job) / 4 * 3)
        return {Device::cpu(), "the data cannot stay on the GPU"};
    return {gpu, "more work on the same data will follow"};
}

Choice choose(const Work& work, const Job& job) {
    if (!job.settings.device) return chooseByModel(work, job);
    device::requireDevice(*job.settings.device);
    return {*job.settings.device, "it was asked for"};
}

} // namespace

Device expectedDevice(const Work& work, const Job& job) { return choose(work, job).device; }

Device chooseDevice(const Work& work, const Job& job) {
    const Choice choice = choose(work, job);
    // Live views ask many times a second, so they say only what is new.
    static std::atomic<std::size_t> lastMessage = 0;
    const std::string message = "Using " + choice.device.name() + ": " + choice.reason;
    const std::size_t hash = std::hash<std::string>()(message);
    const bool isNew = lastMessage.exchange(hash) != hash;
    log(isNew || !work.repeated ? LogLevel::Info : LogLevel::Debug, message);
    return choice.device;
}

Device runOnBestDevice(const Work& work, const Job& job,
                       const std::function<void(Device, std::uint64_t)>& run) {
    constexpr std::uint64_t kLeastMemory = 16U << 20;
    const Device device = chooseDevice(work, job);
    for (std::uint64_t memory = device.isGpu() ? stream::gpuBudget(device, job) : 0; device.isGpu();) {
        try {
            run(device, memory);
            return device;
        } catch (const Error& error) {
            const bool canShrink = memory > kLeastMemory;
            if (error.status() != Status::AllocationFailed || (!canShrink && job.settings.device)) throw;
            log(LogLevel::Warning, std::string(error.what()) +
                                       (canShrink ? "; trying smaller tiles" : "; finishing on the CPU"));
            stream::releaseResident();
            if (!canShrink) break;
            memory = std::min(memory / 4, stream::gpuBudget(device, job));
        }
    }
    run(Device::cpu(), job.hostBudget());
    return Device::cpu();
}

const ops::Context& contextFor(Device device) {
    static std::mutex mutex;
    static auto* const contexts =
        new std::map<int, ops::Context>; // Never destroyed: the GPU runtime may end first.
    const std::scoped_lock lock(mutex);
    return contexts->try_emplace(device.ordinal, device).first->second;
}

} // namespace h5prism::datasets
