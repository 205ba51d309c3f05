#include "engine/protocol/devices.hpp"

#include "engine/core/error.hpp"
#include "engine/device/bandwidth.hpp"
#include "engine/device/devices.hpp"
#include "engine/service/handlers.hpp"
#include "engine/stream/placement.hpp"
#include "engine/stream/upload.hpp"

namespace h5prism::service {

template <>
protocol::DeviceList answer(const protocol::DevicesRequest& /*request*/, Call& /*call*/) {
    protocol::DeviceList list{.whyNoGpu = device::whyNoGpu()};
    for (const Device found : device::allDevices()) {
        protocol::DeviceEntry& entry = list.devices.emplace_back();
        entry.properties.device = found;
        try {
            entry.properties = device::properties(found);
            entry.freeMemory = device::freeMemory(found);
        } catch (const Error& error) { // Such as a GPU that is full, or reserved by another process.
            entry.problem = error.what();
        }
    }
    return list;
}

template <>
protocol::GpuStarted answer(const protocol::StartGpuRequest& /*request*/, Call& call) {
    const std::optional<Device> gpu = stream::startBestGpu(call.job());
    if (gpu) stream::prepareUploads(*gpu);
    return {gpu};
}

template <>
Bandwidth answer(const protocol::BandwidthRequest& request, Call& call) {
    return device::measureBandwidth(request.device, call.job());
}

} // namespace h5prism::service
