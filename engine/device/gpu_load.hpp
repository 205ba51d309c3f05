#pragma once

#include "engine/core/device_id.hpp"

#include <optional>
#include <string>

namespace h5prism::device {

/// Such as "0000:3b:00.0"; empty if the runtime does not tell it.
[[nodiscard]] std::string busIdOf(Device gpu);

/// Asks NVML, a library that comes with NVIDIA's driver, how busy a GPU is. The CUDA runtime cannot tell
/// that. Usable from any thread.
class GpuLoadMeter {
public:
    /// The library stays loaded until the process ends.
    explicit GpuLoadMeter(const char* library = "libnvidia-ml.so.1");

    /// The share of the last moments in which a kernel ran, from 0 to 1. Empty without the library, and for a
    /// GPU that does not report it, such as a partitioned one. NVML and CUDA number the GPUs differently, so
    /// the GPU is named by its PCI bus id.
    [[nodiscard]] std::optional<double> loadAt(const std::string& busId) const;

private:
    /// As nvmlUtilization_t, in percent.
    struct Utilization {
        unsigned gpu = 0;
        unsigned memory = 0;
    };

    int (*findGpu_)(const char* busId, void** gpu) = nullptr;
    int (*readUtilization_)(void* gpu, Utilization* utilization) = nullptr;
};

} // namespace h5prism::device
