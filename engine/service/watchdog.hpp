#pragma once

#include "engine/core/error.hpp"
#include "engine/core/stopwatch.hpp"
#include "engine/hdf5/library/gate.hpp"

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace h5prism::service {

/// Watches libhdf5 in a forked worker, through memory that both share, and remembers the objects that
/// it hung, crashed or took too long on.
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

    enum class Finding {
        None,
        Slow,    ///< The call has shown no sign of life for `slowSeconds`.
        TooSlow, ///< It has burnt `waitSeconds` of CPU time so.
        Hung,    ///< What it read last is damaged in a way that it can never get past.
    };
    /// Call it several times a second. Waiting for a disk counts towards no finding.
    [[nodiscard]] Finding examine(pid_t worker, double slowSeconds, double waitSeconds);
    /// What libhdf5 is reading, as the start of a sentence.
    [[nodiscard]] std::string subject() const;
    /// Whether a worker that ended with this waitpid() status crashed inside libhdf5.
    [[nodiscard]] static bool crashed(int status);

    enum class Accident { Hang, Crash, Slowness };
    /// Once the worker is gone: Damaged or, for slowness, LimitExceeded. It names the object that libhdf5 was
    /// reading, which later workers refuse. EngineStopped if there is no such object, or refusing it has not
    /// helped.
    [[nodiscard]] Error blame(Accident accident);
    void forgetDamage() { damages_.clear(); }
    /// Whether there was any.
    bool forgetSlowness() { return std::erase_if(damages_, std::mem_fn(&hdf5::Damage::isOnlySlow)) != 0; }

private:
    /// A stretch of time in which one thread stayed inside the gate without a step.
    struct Standstill {
        pid_t thread = 0;
        std::uint64_t steps = 0;
        std::optional<double> cpuSecondsAtStart{};
        double cpuSeconds = 0;
        bool wasSearchedForLoop = false;
        double readySeconds = 0; ///< In which it ran, or waited for a core.
        /// Of the file, early on: it may have been mended by the time of the verdict.
        std::optional<FileVersion> version{};
    };

    hdf5::Activity* activity_;
    Standstill standstill_;
    Stopwatch sinceExamined_;
    std::vector<hdf5::Damage> damages_;
};

} // namespace h5prism::service
