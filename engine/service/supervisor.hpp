#pragma once

#include "engine/protocol/messages.hpp"
#include "engine/service/worker_process.hpp"

#include <chrono>
#include <functional>
#include <initializer_list>
#include <map>
#include <vector>

namespace h5prism::service {

/// Runs requests in a worker process, and sees that each is answered exactly once whatever becomes of
/// that process. It forks, so it belongs in a program with one thread.
class Supervisor {
public:
    /// `deliver` gets every frame for the client. It must not call the supervisor.
    Supervisor(const Router& router, const WorkerOptions& options,
               std::function<void(protocol::Frame)> deliver);

    /// Starts the worker now, so that the first request does not wait for that.
    void startWorker();
    /// Takes a frame from the client.
    void submit(protocol::Frame frame);
    /// Waits briefly for the worker or for `descriptors`, and handles what the worker sent. Returns one of
    /// `descriptors` that can be read, or -1. The `others` also end the wait.
    int wait(std::initializer_list<int> descriptors = {}, const std::vector<pollfd>& others = {});
    /// Cancels every request and serves until all are answered.
    void finish();
    [[nodiscard]] bool idle() const { return pending_.empty(); }

private:
    using Clock = std::chrono::steady_clock;
    struct Pending {
        protocol::Frame frame;
        bool isJob = false;
        bool wasRetried = false;
        /// The request may now put its file in place, so it can no longer be cancelled.
        bool isCommitting = false;
        /// Set on cancelling. If the handler is still running at this time, the supervisor itself replies
        /// "Cancelled".
        std::optional<Clock::time_point> deadline{};
    };

    void accept(Pending request);
    void cancel(std::uint64_t id);
    void allowCommit(std::uint64_t id);
    void receive(protocol::Frame frame);
    void fail(std::uint64_t id, const Error& error);
    void expireCancelled();
    void watchWorker(short events);
    void waitWithoutLimit();
    void stopWorkerFor(Watchdog::Fault fault);
    /// Tells the client when libhdf5 turns slow, and when that is over.
    void announceSlowness(bool isSlow);
    /// Pending views run again in the new worker. Jobs do so only if the cause is known.
    void replaceWorker(const Error& reason, bool isCauseKnown);
    WorkerProcess& worker();

    const Router& router_;
    WorkerOptions options_;
    std::function<void(protocol::Frame)> deliver_;
    std::map<std::uint64_t, Pending> pending_;
    bool isSlow_ = false;
    bool waitsWithoutLimit_ = false;
    Watchdog watchdog_;
    std::optional<WorkerProcess> worker_; ///< Started when a request needs it.
};

} // namespace h5prism::service
