#pragma once

// How long work is expected to take on each device, in seconds. These are functions of plain data, so they
// can be tried on any machine for any other.

#include "engine/core/records/device_properties.hpp"
#include "engine/stream/read_load.hpp"

namespace h5prism::stream {

/// What a job does with its values beyond one quick pass over them.
struct Arithmetic {
    double flops = 0;
    bool needsFloat64 = false;
    /// It takes statistics of each value, or compares it.
    bool measures = false;
    /// How many of the `flops` belong to a contraction.
    double contractionFlops = 0;
};

/// One input of a job, and how much of it a GPU has already.
struct InputOnGpu {
    ReadLoad load;
    bool isResident = false;
    /// How many of its stored bytes the GPU keeps.
    std::uint64_t keptBytes = 0;
    /// It is sent in this many tiles, one after another.
    std::uint64_t tiles = 1;
};

/// What a process pays for a GPU once: loading the driver, making a context, pinning memory, and ending all
/// that.
inline constexpr double kGpuStartSeconds = 0.42;

/// As good a GPU as there is likely to be. If the CPU beats it, there is no need to look for the real ones.
[[nodiscard]] DeviceProperties bestLikelyGpu();

[[nodiscard]] double secondsOnCpu(std::span<const ReadLoad> inputs, const Arithmetic& arithmetic,
                                  unsigned cores);
/// This leaves out the time to start the GPU.
[[nodiscard]] double secondsOnGpu(std::span<const InputOnGpu> inputs, const Arithmetic& arithmetic,
                                  unsigned cores, const DeviceProperties& gpu);

/// Whether the values get to the GPU sooner if it decodes them than if the cores do. A few large chunks do
/// not.
[[nodiscard]] bool gpuDecodesSooner(const InputOnGpu& input, unsigned cores, const DeviceProperties& gpu);

} // namespace h5prism::stream
