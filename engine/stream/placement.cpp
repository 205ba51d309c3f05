#include "engine/stream/placement.hpp"

#include "engine/core/log.hpp"
#include "engine/core/parallel.hpp"
#include "engine/device/devices.hpp"
#include "engine/stream/tile_buffer.hpp"

#include <atomic>

namespace h5prism::stream {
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

Choice chooseByModel(const Work& work, const Job& job, GpuStanding& standing) {
    for (const Array& input : work.inputs) {
        const std::optional<ConstTensor> tensor = input.inMemory();
        if (tensor && tensor->device.isGpu()) return {tensor->device, "the data is already there"};
    }
    if (std::string problem = standing.knownProblem(); !problem.empty()) return {Device::cpu(), problem};
    const Device gpu = Device::gpu();
    std::uint64_t bytes = 0;
    std::uint64_t missingBytes = 0;
    for (const Array& input : work.inputs) {
        bytes += input.bytes();
        if (!findOnDevice(input, gpu, work.repeated ? Match::Within : Match::Exact))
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
    if (!live && cpuSeconds <= gpuSeconds) {
        return {Device::cpu(), device::gpuStarted()
                                   ? "the work is less than moving the data would be"
                                   : "the work is less than looking for a GPU and moving the data would be"};
    }
    if (std::string problem = standing.problem(); !problem.empty()) return {Device::cpu(), problem};
    if (cpuSeconds > gpuSeconds) return {gpu, "the arithmetic outweighs moving the data"};
    if (bytes > standing.budget(gpu, job) / 4 * 3) return {Device::cpu(), "the data cannot stay on the GPU"};
    return {gpu, "more work on the same data will follow"};
}

Choice choose(const Work& work, const Job& job, GpuStanding& standing) {
    if (!job.settings.device) return chooseByModel(work, job, standing);
    device::requireDevice(*job.settings.device);
    return {*job.settings.device, "it was asked for"};
}

Device announce(const Choice& choice, const Work& work) {
    // Live views ask many times a second, so they say only what is new.
    static std::atomic<std::size_t> lastMessage = 0;
    const std::string message = "Using " + choice.device.name() + ": " + choice.reason;
    const std::size_t hash = std::hash<std::string>()(message);
    const bool isNew = lastMessage.exchange(hash) != hash;
    log(isNew || !work.repeated ? LogLevel::Info : LogLevel::Debug, message);
    return choice.device;
}

} // namespace

Device expectedDevice(const Work& work, const Job& job) {
    return choose(work, job, GpuStanding::ofProcess()).device;
}

Device chooseDevice(const Work& work, const Job& job, GpuStanding& standing) {
    return announce(choose(work, job, standing), work);
}

} // namespace h5prism::stream
