#pragma once

#include "engine/core/records/device_properties.hpp"
#include "engine/core/records/holding.hpp"
#include "engine/protocol/purpose.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace h5prism::protocol {

struct DeviceEntry {
    DeviceProperties properties;
    std::optional<std::uint64_t> freeMemory;
    std::string problem; ///< Why a GPU that is listed cannot be used; it then has no free memory.
};

struct DeviceList {
    std::vector<DeviceEntry> devices; ///< The CPU, then each GPU.
    std::string whyNoGpu;             ///< Empty if there is one.
};

struct DevicesRequest {
    static constexpr std::string_view kName = "devices";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = DeviceList;
};

/// How one device is used at this moment.
struct DeviceUse {
    Device device;
    std::uint64_t totalMemory = 0;
    std::uint64_t usedMemory = 0; ///< By all programs.
    /// What the engine keeps for the next job, and the largest parts of that.
    std::uint64_t residentBytes = 0;
    std::vector<Holding> largest{};
    /// For a GPU whose driver tells it: the share of the time in which kernels of any program ran, 0 to 1.
    std::optional<double> load{};
};

/// The first three only grow, until the engine is replaced. Two readings give rates.
struct Activity {
    double seconds = 0;
    double secondsPerCore = 0;        ///< The engine's CPU time, divided by its cores.
    double inputBytes = 0;            ///< What all requests have reported as done.
    std::vector<DeviceUse> devices{}; ///< The CPU, then each GPU that has been started.
};

/// Starts no GPU and opens no file, so it is cheap enough to poll.
struct ActivityRequest {
    static constexpr std::string_view kName = "activity";
    static constexpr Purpose kPurpose = Purpose::Plan;
    using Reply = Activity;

    /// First frees all that is resident. What running jobs use goes when they end.
    bool freesResident = false;
};

struct GpuStarted {
    std::optional<Device> gpu; ///< Empty if the settings name the CPU, or no GPU is fit for work.
};

/// Starts a GPU now, so that the first job on a large dataset need not wait for that.
struct StartGpuRequest {
    static constexpr std::string_view kName = "start-gpu";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = GpuStarted;
};

struct BandwidthRequest {
    static constexpr std::string_view kName = "bandwidth";
    static constexpr Purpose kPurpose = Purpose::Job;
    using Reply = Bandwidth;

    Device device;
};

} // namespace h5prism::protocol
