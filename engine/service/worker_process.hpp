#pragma once

#include "engine/service/channel.hpp"
#include "engine/service/watchdog.hpp"
#include "engine/service/worker.hpp"

#include <poll.h>
#include <sys/types.h>

#include <array>
#include <string>

namespace h5prism::service {

/// A forked worker. It is killed when this object is destroyed, or when the thread that made it ends.
class WorkerProcess {
public:
    /// The caller must have no other threads. Throws EngineStopped.
    WorkerProcess(const Router& router, const WorkerOptions& options, const Watchdog& watchdog);
    WorkerProcess(const WorkerProcess&) = delete;
    WorkerProcess& operator=(const WorkerProcess&) = delete;
    ~WorkerProcess();

    /// Never blocks: what the socket does not take now waits for exchange().
    void send(const protocol::Frame& frame);
    /// The events to poll for before the next exchange().
    [[nodiscard]] pollfd awaitedEvents() const;
    /// Writes and reads as far as `events` allow.
    [[nodiscard]] std::optional<protocol::Frame> exchange(short events);
    [[nodiscard]] bool ended() const { return input_.ended(); }

    [[nodiscard]] pid_t pid() const { return pid_; }
    /// Ends the process if it still runs, and returns its status as waitpid() gives it.
    int stop();

private:
    void flush();

    std::array<int, 2> sockets_; ///< The supervisor's end, then the worker's.
    FrameInput input_;
    std::string unsent_;
    pid_t pid_;
    std::optional<int> status_;
};

} // namespace h5prism::service
