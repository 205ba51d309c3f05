#include "engine/device/stream.hpp"

#include "engine/core/error.hpp"
#include "engine/device/devices.hpp"
#include "engine/device/gpu_api.hpp"

namespace h5prism::device {
namespace {

gpu::NativeStream asStream(void* native) { return static_cast<gpu::NativeStream>(native); }
gpu::NativeEvent asEvent(void* native) { return static_cast<gpu::NativeEvent>(native); }

} // namespace

Stream::Stream(Device device) : device_(device) {
    if (!device.isGpu()) return;
    select(device);
    gpu::NativeStream made = nullptr;
    gpu::check(gpu::createStream(&made, gpu::kNonBlocking), "create a stream");
    native_ = {static_cast<void*>(made),
               [](void* native) { gpu::ignore(gpu::destroyStream(asStream(native))); }};
}

Stream Stream::wrap(Device device, void* native) {
    requireDevice(device);
    Stream stream;
    stream.device_ = device;
    stream.native_ = {native, [](void* /*native*/) {}};
    return stream;
}

void Stream::synchronize() {
    if (!device_.isGpu()) return;
    select(device_);
    gpu::check(gpu::synchronizeStream(asStream(native())), "finish the GPU's work");
}

void Stream::wait(const Event& event) {
    if (!device_.isGpu() || event.native() == nullptr) return event.synchronize();
    select(device_);
    gpu::check(gpu::waitForEvent(asStream(native()), asEvent(event.native()), 0U), "wait for an event");
}

Event::Event(Device device, Timing timing)
    : device_(device),
      native_(nullptr, [](void* native) { gpu::ignore(gpu::destroyEvent(asEvent(native))); }) {
    if (!device.isGpu()) return;
    select(device);
    gpu::NativeEvent made = nullptr;
    gpu::check(gpu::createEvent(&made, timing == Timing::On ? 0 : gpu::kUntimed), "create an event");
    native_.reset(made);
}

void Event::record(Stream& stream) {
    if (stream.device() != device_) {
        throw Error(Status::InvalidArgument, "An event of " + device_.name() +
                                                 " cannot be recorded in a stream of " +
                                                 stream.device().name());
    }
    hostTime_ = std::chrono::steady_clock::now();
    if (!native_) return;
    select(device_);
    gpu::check(gpu::recordEvent(asEvent(native()), asStream(stream.native())), "record an event");
}

bool Event::reached() const {
    if (!native_) return true;
    const gpu::Result result = gpu::queryEvent(asEvent(native()));
    if (result == gpu::kNotReady) gpu::ignore(result);
    else gpu::check(result, "finish the GPU's work");
    return result == gpu::kSuccess;
}

void Event::synchronize() const {
    if (native_) gpu::check(gpu::synchronizeEvent(asEvent(native())), "finish the GPU's work");
}

double Event::secondsSince(const Event& start) const {
    if (!native_) return std::chrono::duration<double>(hostTime_ - start.hostTime_).count();
    synchronize();
    float milliseconds = 0;
    gpu::check(gpu::millisecondsBetween(&milliseconds, asEvent(start.native()), asEvent(native())),
               "time two events");
    return milliseconds / 1e3;
}

} // namespace h5prism::device
