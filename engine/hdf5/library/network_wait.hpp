#pragma once

// How a thread waits for a server without keeping others out of libhdf5.
//
// libhdf5 cannot be left in the middle of a call. So a thread that needs remote bytes inside the gate waits
// there only until another thread asks for the gate. Then its read fails, it leaves the gate, waits outside,
// and does its work again.

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>

namespace h5prism::hdf5 {

/// Something that is on its way from a server.
class Awaited {
public:
    virtual ~Awaited() = default;
    /// Whether it has arrived or failed, at the latest after this time.
    [[nodiscard]] virtual bool waitFor(std::chrono::milliseconds time) const = 0;
};

/// Returns when it has arrived or failed. The wait ends early if `stop` or the current job is stopped, or if
/// the gate must be left. It then throws what `repeatAfterWaits` catches, or without one Cancelled.
void await(const std::shared_ptr<const Awaited>& awaited, const std::stop_token& stop = {});

/// How long one wait may keep another thread out of the gate. Work that is dear to repeat is given some time.
using Patience = std::chrono::milliseconds;
inline constexpr Patience kNeverRepeat = std::chrono::years(1);

/// Calls `work` until it has run without having to leave the gate. Inside the gate it calls it once.
void repeatAfterWaits(const std::function<void()>& work, Patience patience);

/// The same for a short piece of work that enters the gate and has a result.
template <class Work>
[[nodiscard]] auto givingWay(const Work& work) {
    std::optional<decltype(work())> result;
    repeatAfterWaits([&] { result.emplace(work()); }, Patience::zero());
    return std::move(*result);
}

/// The work of the innermost `repeatAfterWaits` is about to do what must not be done twice.
void stopRepeating();

/// While one lives, libhdf5 is in the middle of a read, and none of its objects may be closed.
class DriverCall {
public:
    DriverCall();
    DriverCall(const DriverCall&) = delete;
    DriverCall& operator=(const DriverCall&) = delete;
    ~DriverCall();
};

/// Changes the engine's cache, which may close objects. During a DriverCall that is put off until a gate
/// ends.
void changeCache(std::function<void()> change);

/// Inside the gate and a catch block: if a call fails for this error of a server, `fail` throws it as it is.
void noteServerError();

// For the gate.

void throwIfInterrupted();
void throwIfServerFailed();
void endOfGate(bool isOutermost) noexcept;
[[nodiscard]] bool isInsideGate();
/// Whether a thread is waiting to enter.
[[nodiscard]] bool isGateWanted();

} // namespace h5prism::hdf5
