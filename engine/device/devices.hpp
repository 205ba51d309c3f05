#pragma once

// Finding and controlling devices. Given the CPU, nothing here touches the GPU runtime.

#include "engine/core/records/device_properties.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace h5prism::device {

/// 0 without a driver or toolkit. The first call loads the driver, which takes about 0.1 s.
[[nodiscard]] int gpuCount();
/// A sentence that says why there is no GPU. It is empty if there is one.
[[nodiscard]] const std::string& whyNoGpu();
/// Whether `gpuCount` and `whyNoGpu` now answer at no cost.
[[nodiscard]] bool gpusAreCounted();
/// The CPU, then each GPU.
[[nodiscard]] std::vector<Device> allDevices();
/// Whether this process has already paid for starting a GPU. Asking costs nothing.
[[nodiscard]] bool gpuStarted();
[[nodiscard]] bool gpuStarted(Device device);

/// Whether a kernel has faulted, after which every GPU call of this process fails.
[[nodiscard]] bool hasFaulted();

/// Throws GpuError, saying why, for a GPU that is not there. So does everything below.
void requireDevice(Device device);
/// Starts the GPU, and throws GpuError if this build has no code for its architecture.
void requireKernels(Device device);
/// Cached.
[[nodiscard]] const DeviceProperties& properties(Device device);
/// On a GPU this includes what lies idle in the process's pool.
[[nodiscard]] std::uint64_t freeMemory(Device device);

/// Makes it the calling thread's GPU. Whatever in this layer uses a GPU selects it, and leaves it so.
void select(Device device);
/// Pays for starting the device now, so that the first operation does not.
void warmUp(Device device);
/// Waits for all its streams.
void synchronize(Device device);
/// Waits for all streams of every GPU that has been started.
void synchronizeAll();
/// Empties the engine's cache and destroys all that this process has on the GPU. No job may be running, and
/// the caller may have no buffer, stream or event of it left.
void reset(Device device);
/// How often the GPU has been reset. Whatever was made on it under an earlier count is gone.
[[nodiscard]] unsigned resetCount(Device device);
/// Takes the error that an unchecked call left on this thread; empty if there is none.
[[nodiscard]] std::string takeLastError();

/// Whether each kernel launch waits for its kernel, so that a fault names the right line. It starts
/// on if the environment variable H5PRISM_SYNC_LAUNCHES is set.
[[nodiscard]] bool synchronousLaunches();
void setSynchronousLaunches(bool on);

} // namespace h5prism::device
