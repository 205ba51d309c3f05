#include "engine/protocol/devices.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/device/bandwidth.hpp"
#include "engine/device/devices.hpp"
#include "engine/device/gpu_load.hpp"
#include "engine/service/handlers.hpp"
#include "engine/service/throughput.hpp"
#include "engine/stream/placement.hpp"
#include "engine/stream/traverse.hpp"
#include "engine/stream/upload.hpp"

#include <algorithm>
#include <chrono>
#include <ctime>

namespace h5prism::service {
namespace {

constexpr std::size_t kHoldingsListed = 6;

protocol::DeviceUse useOf(Device device) {
    protocol::DeviceUse use{device, device::properties(device).totalMemory};
    use.usedMemory = use.totalMemory - std::min(use.totalMemory, device::freeMemory(device));
    use.largest = engine().cache().holdings(device);
    for (const Holding& holding : use.largest) use.residentBytes += holding.bytes;
    use.largest.resize(std::min(use.largest.size(), kHoldingsListed));
    if (device.isGpu()) use.load = engine().part<device::GpuLoadMeter>().loadAt(device::busIdOf(device));
    return use;
}

} // namespace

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
protocol::Activity answer(const protocol::ActivityRequest& request, Call& /*call*/) {
    if (request.freesResident) {
        stream::releaseResident();
        engine().cache().dropSpares();
    }
    protocol::Activity activity{
        .seconds = std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(),
        .secondsPerCore = static_cast<double>(std::clock()) / CLOCKS_PER_SEC / engine().threads(),
        .inputBytes = engine().part<Throughput>().bytes(),
        .devices = {useOf(Device::cpu())}};
    for (int ordinal = 0; device::gpuStarted() && ordinal < device::gpuCount(); ++ordinal) {
        if (device::gpuStarted(Device::gpu(ordinal))) activity.devices.push_back(useOf(Device::gpu(ordinal)));
    }
    return activity;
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
