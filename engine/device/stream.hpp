#pragma once

#include "engine/core/device_id.hpp"

#include <chrono>
#include <memory>

namespace h5prism::device {

class Event;

/// A queue of work on a device. The CPU's costs nothing to make, and does its work at once.
class Stream {
public:
    /// A GPU's stream does not wait for the default stream. Throws GpuError.
    explicit Stream(Device device = Device::cpu());
    Stream(Stream&&) = default;
    Stream& operator=(Stream&&) = default;
    /// A cudaStream_t or hipStream_t that the caller keeps; null is the default stream.
    [[nodiscard]] static Stream wrap(Device device, void* native);

    [[nodiscard]] Device device() const { return device_; }
    [[nodiscard]] void* native() const { return native_.get(); }

    /// Returns when all that was queued is done. Throws GpuError if some of it failed.
    void synchronize();
    /// What is queued from now on starts after the event.
    void wait(const Event& event);

private:
    friend class Memory;

    Device device_;
    std::shared_ptr<void> native_; // Memory that is freed in this stream holds it too.
};

/// A point in a stream. Until it is first recorded it counts as reached.
class Event {
public:
    enum class Timing : bool { Off, On };

    explicit Event(Device device = Device::cpu(), Timing timing = Timing::Off);

    /// The stream must be of the event's device.
    void record(Stream& stream);
    [[nodiscard]] bool reached() const;
    void synchronize() const;
    /// Waits for this event. Both must have been recorded, with timing on.
    [[nodiscard]] double secondsSince(const Event& start) const;

    [[nodiscard]] void* native() const { return native_.get(); }

private:
    Device device_;
    std::unique_ptr<void, void (*)(void*)> native_;
    std::chrono::steady_clock::time_point hostTime_;
};

} // namespace h5prism::device
