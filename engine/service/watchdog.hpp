#pragma once

#include "engine/core/error.hpp"
#include "engine/core/file_version.hpp"
#include "engine/hdf5/gate.hpp"

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace h5prism::service {

/// Watches libhdf5 in a forked worker, through memory that both share, and remembers the objects that
/// it hung or crashed on.
class Watchdog {
public:
    /// Throws AllocationFailed.
    Watchdog();
    Watchdog(const Watchdog&) = delete;
    Watchdog& operator=(const Watchdog&) = delete;
    ~Watchdog();

    /// In a new worker: lets it be watched, and keeps it away from the damaged objects.
    void attach() const;
    /// On each of its threads that serves requests: lets a stack overflow be blamed as well.
    static void prepareThread();

    /// Call it several times a second. True once a call has burnt `patience` seconds of CPU time with
    /// no sign of life. Waiting for a disk burns none.
    [[nodiscard]] bool hangs(pid_t worker, double patience);
    /// Whether a worker that ended with this waitpid() status crashed inside libhdf5.
    [[nodiscard]] static bool crashed(int status);

    /// Once the worker is gone: Damaged, naming the object that libhdf5 `did` something on, which later
    /// workers refuse. EngineStopped if there is no such object, or refusing it has not helped.
    [[nodiscard]] Error blame(const std::string& did);
    void forgetDamage() { damages_.clear(); }

private:
    struct Damage {
        std::string file;
        std::string object;
        std::string attribute;
        FileVersion version;
        std::string message;
    };
    /// A stretch of time in which one thread stayed inside the gate without a step.
    struct Standstill {
        pid_t thread = 0;
        std::uint64_t steps = 0;
        std::optional<double> cpuSecondsAtStart{};
    };

    hdf5::Activity* activity_;
    Standstill standstill_;
    std::vector<Damage> damages_;
};

} // namespace h5prism::service
