#include "engine/hdf5/library/network_wait.hpp"

#include "engine/core/current_job.hpp"
#include "engine/core/log.hpp"
#include "engine/hdf5/library/gate.hpp"

#include <exception>
#include <utility>
#include <vector>

namespace h5prism::hdf5 {
namespace {

constexpr std::chrono::milliseconds kPollTime{5};

/// It is no Error, so that code which skips what it cannot read does not skip this.
class Interrupted final : public std::exception {
public:
    [[nodiscard]] const char* what() const noexcept override { return "A wait for a server was interrupted"; }
};

struct ThreadState {
    /// The patience of the innermost `repeatAfterWaits`, if there is one.
    std::optional<Patience> patience;
    /// Set from an interruption until the work starts again. libhdf5 goes on after some failed reads, so an
    /// exception alone would not always tell.
    std::shared_ptr<const Awaited> interruptedBy;
    std::stop_token stop;
    std::exception_ptr serverError;
    int driverCalls = 0;
    std::vector<std::function<void()>> cacheChanges;
};

// The gate is also used while the program ends, after this thread's state is gone.
thread_local bool hasState = false;

ThreadState& state() {
    thread_local struct Owner : ThreadState {
        Owner() { hasState = true; }
        ~Owner() { hasState = false; }
    } own;
    return own;
}

bool isStopped(const std::stop_token& stop) {
    return stop.stop_requested() || CurrentJob::get().stop.stop_requested();
}

/// Sets the thread's patience while it lives.
struct WithPatience {
    explicit WithPatience(Patience patience) : outer(std::exchange(state().patience, patience)) {}
    WithPatience(const WithPatience&) = delete;
    WithPatience& operator=(const WithPatience&) = delete;
    ~WithPatience() { state().patience = outer; }

    std::optional<Patience> outer;
};

} // namespace

void await(const std::shared_ptr<const Awaited>& awaited, const std::stop_token& stop) {
    ThreadState& own = state();
    const auto start = std::chrono::steady_clock::now();
    for (std::chrono::milliseconds time{0}; !awaited->waitFor(time); time = kPollTime) {
        throwIfInterrupted();
        const bool mustLeave = own.patience && isInsideGate() && isGateWanted() &&
                               std::chrono::steady_clock::now() - start >= *own.patience;
        if (mustLeave || isStopped(stop)) {
            if (!own.patience) throw Error(Status::Cancelled, "Cancelled");
            own.interruptedBy = awaited;
            own.stop = stop;
            throw Interrupted();
        }
        if (isInsideGate()) Gate::step(); // So the watchdog does not take the wait for a hang.
    }
}

void repeatAfterWaits(const std::function<void()>& work, Patience patience) {
    if (isInsideGate()) {
        work();
        return throwIfInterrupted(); // Or the caller might keep a result that has gaps.
    }
    throwIfInterrupted();
    ThreadState& own = state();
    const WithPatience scope(patience);
    // Holding what has arrived lets each run get further than the last, even if the cache has no room.
    std::vector<std::shared_ptr<const Awaited>> arrived;
    for (;;) {
        try {
            work();
            if (!own.interruptedBy) return;
        } catch (...) {
            if (!own.interruptedBy) throw;
        }
        while (!isStopped(own.stop) && !own.interruptedBy->waitFor(kPollTime)) {
        }
        if (isStopped(own.stop) && scope.outer) throw Interrupted();
        arrived.push_back(std::exchange(own.interruptedBy, nullptr));
        if (isStopped(std::exchange(own.stop, {}))) throw Error(Status::Cancelled, "Cancelled");
    }
}

void stopRepeating() {
    if (state().patience) state().patience = kNeverRepeat;
}

DriverCall::DriverCall() { ++state().driverCalls; }

DriverCall::~DriverCall() { --state().driverCalls; }

void changeCache(std::function<void()> change) {
    if (state().driverCalls > 0) state().cacheChanges.push_back(std::move(change));
    else change();
}

void noteServerError() { state().serverError = std::current_exception(); }

void throwIfInterrupted() {
    if (hasState && state().interruptedBy) throw Interrupted();
}

void throwIfServerFailed() {
    throwIfInterrupted();
    if (hasState && state().serverError) std::rethrow_exception(std::exchange(state().serverError, nullptr));
}

void endOfGate(bool isOutermost) noexcept {
    if (!hasState || state().driverCalls > 0) return;
    if (isOutermost) state().serverError = nullptr;
    try {
        for (const std::function<void()>& change : std::exchange(state().cacheChanges, {})) change();
    } catch (...) {
        log(LogLevel::Warning, "There was no memory to update the cache");
    }
}

} // namespace h5prism::hdf5
