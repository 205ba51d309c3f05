#pragma once

#include "engine/core/device_id.hpp"

#include <cstdint>
#include <string>

namespace h5prism {

/// What does not change about a device. Sizes are in bytes; what a CPU lacks is 0 or empty.
struct DeviceProperties {
    Device device;
    std::string name;
    int capabilityMajor = 0;
    int capabilityMinor = 0;
    unsigned multiprocessors = 0; ///< For the CPU, the threads that this process may use.
    unsigned warpSize = 0;
    unsigned threadsPerBlock = 0;
    unsigned threadsPerMultiprocessor = 0;
    unsigned registersPerBlock = 0;
    std::uint64_t totalMemory = 0;
    std::uint64_t constantMemory = 0;
    std::uint64_t sharedMemoryPerBlock = 0;
    std::uint64_t largestSharedMemoryPerBlock = 0; ///< What a launch can ask for beyond the usual.
    std::uint64_t sharedMemoryPerMultiprocessor = 0;
    std::uint64_t l2Cache = 0;
    std::string driverVersion;
    std::string runtimeVersion;

    // For planning: a GPU's theoretical peaks, and rough guesses for the CPU.
    double bytesPerSecond = 0;
    double float32Flops = 0;
    double float64Flops = 0;
    double float64MatrixFlops = 0; ///< With tensor cores, where there are any for float64.
};

/// Measured rates of copying, in bytes a second. The CPU has only the first.
struct Bandwidth {
    double withinDevice = 0; ///< Bytes read plus bytes written by a copy.
    double pinnedToDevice = 0;
    double deviceToPinned = 0;
    double hostToDevice = 0;
    double deviceToHost = 0;
};

} // namespace h5prism
