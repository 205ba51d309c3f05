#pragma once

#include "engine/core/records/device_properties.hpp"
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
