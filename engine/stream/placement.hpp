#pragma once

#include "engine/core/job.hpp"
#include "engine/stream/array.hpp"
#include "engine/stream/gpu_standing.hpp"

#include <vector>

namespace h5prism::stream {

/// What the choice of a device goes by.
struct Work {
    std::vector<Array> inputs;
    /// The arithmetic that the job does besides one quick pass over the inputs.
    double flops = 0;
    /// More operations on the same data will follow, as when a view is live.
    bool repeated = false;
    /// Set if the work can be done on only one device, such as the one where a caller's tensor lies.
    DeviceChoice device{};
    /// The host memory of a result that is filled bit by bit, and is not to come on top of the budget.
    std::uint64_t resultBytes = 0;
    /// It takes statistics of each value, or compares it, which is many times the work of a sum.
    bool measures = false;
    /// The `flops` are those of a contraction.
    bool contracts = false;
};

/// The device that the settings name, or the one expected to be quicker.
/// Throws GpuError if a GPU is named and is not there.
[[nodiscard]] Device expectedDevice(const Work& work, const Job& job);
/// The same, for work that now begins: it logs the choice and why.
[[nodiscard]] Device chooseDevice(const Work& work, const Job& job,
                                  GpuStanding& standing = GpuStanding::ofProcess());

/// Starts the GPU that work is most likely to go to, and returns it. Empty if the settings name the CPU, or
/// if no GPU is fit for work.
std::optional<Device> startBestGpu(const Job& job, GpuStanding& standing = GpuStanding::ofProcess());

} // namespace h5prism::stream
