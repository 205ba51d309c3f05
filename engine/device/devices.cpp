#include "engine/device/devices.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/ranks.hpp"
#include "engine/device/gpu_api.hpp"
#include "engine/device/pool.hpp"
#include "engine/device/selected.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <map>
#include <mutex>

namespace h5prism::device {
namespace {

std::atomic<std::uint64_t> started = 0; // A bit for each GPU.
std::atomic<bool> counted = *gpu::kToolkit == '\0';
std::atomic<bool> waitAfterLaunch = std::getenv("H5PRISM_SYNC_LAUNCHES") != nullptr;

std::mutex resetsMutex;
std::map<int, unsigned> resets;

struct Census {
    int count = 0;
    std::string whyNone;
};

Census countGpus() {
    if (*gpu::kToolkit == '\0') return {0, "This build of h5prism has no GPU support"};
    int count = 0;
    const gpu::Result result = gpu::getDeviceCount(&count);
    gpu::ignore(result);
    if (result == gpu::kSuccess && count > 0) return {count, ""};
    // The runtime calls a missing driver an old one.
    int driver = 0;
    gpu::ignore(gpu::getDriverVersion(&driver));
    if (result == gpu::kNoDriver && driver == 0) {
        return {0, fmt::format("No {} driver is installed", gpu::kToolkit)};
    }
    return {0, fmt::format("{} finds no GPU: {}", gpu::kToolkit, gpu::errorText(result))};
}

const Census& census() {
    static const Census found = countGpus();
    counted = true;
    return found;
}

/// What follows "`key`: " in one of the kernel's tables; empty if it is not there.
std::string systemEntry(const char* file, std::string_view key) {
    std::ifstream table(file);
    for (std::string line; std::getline(table, line);) {
        if (line.starts_with(key)) return line.substr(std::min(line.find(':') + 2, line.size()));
    }
    return {};
}

DeviceProperties describeCpu() {
    DeviceProperties cpu;
    cpu.name = systemEntry("/proc/cpuinfo", "model name");
    if (cpu.name.empty()) cpu.name = "CPU";
    // Algorithms are chosen by it, and every rank must choose the same.
    cpu.multiprocessors = ranks::place() != nullptr ? ranks::plannedThreads() : engine().threads();
    cpu.totalMemory = usableHostMemory();
    cpu.l2Cache = static_cast<std::uint64_t>(std::max(0L, sysconf(_SC_LEVEL2_CACHE_SIZE)));
    cpu.bytesPerSecond = std::min(10e9 * cpu.multiprocessors, 150e9);
    cpu.float32Flops = 60e9 * cpu.multiprocessors;
    cpu.float64Flops = cpu.float64MatrixFlops = cpu.float32Flops / 2;
    return cpu;
}

DeviceProperties describeGpu(Device device) {
    const auto attribute = [&](auto name) {
        int value = 0; // What a toolkit does not report stays 0.
        gpu::ignore(gpu::getAttribute(&value, name, device.ordinal));
        return static_cast<unsigned>(value);
    };
    gpu::Description description{};
    gpu::check(gpu::describeDevice(&description, device.ordinal), "read the GPU's properties");
    int driver = 0;
    int runtime = 0;
    gpu::check(gpu::getDriverVersion(&driver), "read the driver's version");
    gpu::check(gpu::getRuntimeVersion(&runtime), "read the runtime's version");

    DeviceProperties found{
        .device = device,
        .name = description.name,
        .capabilityMajor = static_cast<int>(attribute(gpu::kCapabilityMajor)),
        .capabilityMinor = static_cast<int>(attribute(gpu::kCapabilityMinor)),
        .multiprocessors = attribute(gpu::kMultiprocessors),
        .warpSize = attribute(gpu::kLanesPerWarp),
        .threadsPerBlock = attribute(gpu::kThreadsPerBlock),
        .threadsPerMultiprocessor = attribute(gpu::kThreadsPerMultiprocessor),
        .registersPerBlock = attribute(gpu::kRegistersPerBlock),
        .totalMemory = description.totalGlobalMem,
        .constantMemory = attribute(gpu::kConstantMemory),
        .sharedMemoryPerBlock = attribute(gpu::kSharedPerBlock),
        .largestSharedMemoryPerBlock = attribute(gpu::kLargestSharedPerBlock),
        .sharedMemoryPerMultiprocessor = attribute(gpu::kSharedPerMultiprocessor),
        .l2Cache = attribute(gpu::kL2Cache),
        .driverVersion = gpu::versionText(driver),
        .runtimeVersion = gpu::versionText(runtime),
    };
    const int capability = 10 * found.capabilityMajor + found.capabilityMinor;
    const double lanes = gpu::kIsHip || capability <= 80 ? 64 : 128;
    const double float32PerFloat64 = attribute(gpu::kFloat32PerFloat64);
    const bool float64TensorCores = !gpu::kIsHip && (capability == 80 || capability == 90);
    // Two transfers a memory cycle, and two operations a fused multiply-add.
    found.bytesPerSecond = 2e3 * attribute(gpu::kMemoryKilohertz) * attribute(gpu::kMemoryBusBits) / 8;
    if (found.bytesPerSecond == 0) found.bytesPerSecond = 200e9; // A GPU that shares the host's memory.
    found.float32Flops = 2e3 * attribute(gpu::kClockKilohertz) * lanes * found.multiprocessors;
    found.float64Flops = found.float32Flops / (float32PerFloat64 > 0 ? float32PerFloat64 : 2);
    found.float64MatrixFlops = found.float64Flops * (float64TensorCores ? 2 : 1);
    return found;
}

std::uint64_t freeHostMemory() {
    const std::uint64_t kibibytes =
        std::strtoull(systemEntry("/proc/meminfo", "MemAvailable").c_str(), nullptr, 10);
    return std::min(kibibytes << 10, usableHostMemory());
}

std::uint64_t bitOf(Device gpu) { return std::uint64_t{1} << std::min(gpu.ordinal, 63); }

} // namespace

int gpuCount() { return census().count; }

const std::string& whyNoGpu() { return census().whyNone; }

std::vector<Device> allDevices() {
    std::vector<Device> devices{Device::cpu()};
    for (int ordinal = 0; ordinal < gpuCount(); ++ordinal) devices.push_back(Device::gpu(ordinal));
    return devices;
}

bool gpusAreCounted() { return counted; }

bool gpuStarted() { return started != 0; }

bool gpuStarted(Device device) { return device.isGpu() && (started & bitOf(device)) != 0; }

bool hasFaulted() {
    // The calling thread's own GPU may be one that nobody uses, and asking it would start it.
    for (int ordinal = 0; gpuStarted() && ordinal < gpuCount(); ++ordinal) {
        if (!gpuStarted(Device::gpu(ordinal))) continue;
        const Selected selected(Device::gpu(ordinal));
        // A fault is the one error that comes back from every call.
        const gpu::Result result = gpu::synchronizeDevice();
        gpu::ignore(result);
        if (result != gpu::kSuccess && result != gpu::kOutOfMemory && result != gpu::kBusy) return true;
    }
    return false;
}

void requireDevice(Device device) {
    if (!device.isGpu() || device.ordinal < gpuCount()) return;
    throw Error(Status::GpuError,
                fmt::format("Cannot use {}. {}", device.name(),
                            gpuCount() == 0 ? whyNoGpu() : "The last GPU is " + allDevices().back().name()));
}

const DeviceProperties& properties(Device device) {
    if (!device.isGpu()) {
        static const DeviceProperties cpu = describeCpu();
        return cpu;
    }
    requireDevice(device);
    static std::mutex mutex;
    static std::map<int, DeviceProperties> gpus;
    const std::scoped_lock lock(mutex);
    if (!gpus.contains(device.ordinal)) gpus.emplace(device.ordinal, describeGpu(device));
    return gpus.at(device.ordinal);
}

std::uint64_t freeMemory(Device device) {
    if (!device.isGpu()) return freeHostMemory();
    const std::uint64_t idle = Pool::of(device)->idleBytes();
    std::size_t free = 0;
    std::size_t total = 0;
    gpu::check(gpu::getMemoryInfo(&free, &total), "read the GPU's free memory");
    return free + idle;
}

void select(Device device) {
    if (!device.isGpu()) return;
    requireDevice(device);
    const gpu::Result result = gpu::setDevice(device.ordinal);
    if (result != gpu::kSuccess) gpu::fail(result, "use " + device.name());
    if (!gpuStarted(device)) started |= bitOf(device);
}

void warmUp(Device device) {
    static_cast<void>(properties(device));
    synchronize(device);
}

void synchronize(Device device) {
    if (!device.isGpu()) return;
    select(device);
    gpu::check(gpu::synchronizeDevice(), "finish the GPU's work");
}

void synchronizeAll() {
    for (int ordinal = 0; gpuStarted() && ordinal < gpuCount(); ++ordinal) {
        if (gpuStarted(Device::gpu(ordinal))) synchronize(Device::gpu(ordinal));
    }
}

void reset(Device device) {
    if (!device.isGpu()) return;
    requireDevice(device);
    engine().cache().clear();
    engine().cache().dropSpares();
    select(device);
    Pool::close(device);
    const std::scoped_lock lock(resetsMutex);
    ++resets[device.ordinal];
    gpu::check(gpu::resetDevice(), "reset the GPU");
}

unsigned resetCount(Device device) {
    const std::scoped_lock lock(resetsMutex);
    return resets[device.ordinal];
}

std::string takeLastError() {
    if (!gpuStarted()) return {};
    const gpu::Result result = gpu::takeLastError();
    return result == gpu::kSuccess ? "" : gpu::errorText(result);
}

bool synchronousLaunches() { return waitAfterLaunch; }

void setSynchronousLaunches(bool on) { waitAfterLaunch = on; }

} // namespace h5prism::device
