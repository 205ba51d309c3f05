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

    /// A new worker calls this. It then reports what libhdf5 is doing, and refuses the objects known to be
    /// damaged.
    void attach() const;
    /// Each thread that serves requests calls this, so that the crash handler also runs after a stack
    /// overflow.
    static void prepareThread();

    enum class Finding {
        None,
        Slow,    ///< The call has shown no sign of life for `slowSeconds`.
        TooSlow, ///< It has shown none for `waitSeconds` of CPU time.
        Hung,    ///< What it read last is damaged in a way that it can never get past.
    };
    /// Call it several times a second. Time spent waiting for a disk does not count.
    [[nodiscard]] Finding examine(pid_t worker, double slowSeconds, double waitSeconds);
    /// What libhdf5 is reading, as the start of a sentence.
    [[nodiscard]] std::string subject() const;
    /// Whether a worker that ended with this waitpid() status crashed inside libhdf5.
    [[nodiscard]] static bool crashed(int status);

    enum class Fault { Hang, Crash, Slowness };
    /// Call it once the worker has ended. It records the object that libhdf5 was reading, which later workers
    /// refuse, and names it in a Damaged error, or a LimitExceeded for slowness. The error is EngineStopped
    /// if there is no such object, or if refusing it has not helped.
    [[nodiscard]] Error blame(Fault fault);
    void forgetDamage() { damages_.clear(); }
    /// Lets the objects that were only slow be tried again. Returns whether there were any.
    bool forgetSlowness() { return std::erase_if(damages_, std::mem_fn(&hdf5::Damage::isOnlySlow)) != 0; }

private:
    /// A period in which one thread has stayed inside libhdf5 without a sign of life, such as a read.
    struct Stall {
        pid_t thread = 0;
        std::uint64_t steps = 0;
        std::optional<double> cpuSecondsAtStart{};
        double cpuSeconds = 0;
        bool wasSearchedForLoop = false;
        double readySeconds = 0; ///< The time in which it ran or waited for a core.
        /// The file's version when the stall began. The file may be repaired before the stall is judged.
        std::optional<FileVersion> version{};
    };

    hdf5::Activity* activity_;
    Stall stall_;
    Stopwatch sinceExamined_;
    std::vector<hdf5::Damage> damages_;
};

} // namespace h5prism::service
