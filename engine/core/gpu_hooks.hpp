#pragma once

#include "engine/core/device_id.hpp"

#include <cstdint>

namespace h5prism {

struct GpuMemory {
    std::uint64_t free = 0;      ///< With what lies idle in this process's pool.
    std::uint64_t allocated = 0; ///< By this process, and not yet freed.
};

/// What the budget and the cache need from the device layer. That layer lies above this one, so it fills
/// these in while the program starts.
struct GpuHooks {
    GpuMemory (*memory)(Device gpu) = [](Device) { return GpuMemory{}; };
    /// Says how much the GPU's pool may hold, in use and idle together, before it gives freed memory back.
    void (*setPoolLimit)(Device gpu, std::uint64_t bytes) = [](Device, std::uint64_t) {};
    /// Hands the idle memory of all pools back to the driver.
    void (*returnIdleMemory)() = [] {};
};

inline constinit GpuHooks gpuHooks;

} // namespace h5prism
