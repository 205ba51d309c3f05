#pragma once

#include "app/mpi/node_share.hpp"
#include "engine/protocol/messages.hpp"
#include "engine/service/channel.hpp"

#include <poll.h>
#include <sys/types.h>

#include <array>

namespace h5prism::mpi {

/// A child process that runs the command as h5prism-cli does, with a supervised worker of its own. It reports
/// its failure here and does not print it. It is killed when this process ends.
class CommandProcess {
public:
    /// Forks, so it comes before MPI is started. The child waits for `start`. Throws EngineStopped.
    explicit CommandProcess(const std::vector<std::string>& words);
    CommandProcess(const CommandProcess&) = delete;
    CommandProcess& operator=(const CommandProcess&) = delete;
    ~CommandProcess() = default;

    void start(const NodeShare& share) const;
    /// The socket on which the worker sends its letters.
    [[nodiscard]] int letters() const { return letters_[0]; }

    [[nodiscard]] pollfd awaitedEvents() const;
    /// Takes in what the child has reported, given the events that its socket has.
    void advance(short events);

    /// The command's --wait.
    [[nodiscard]] double waitSeconds() const { return waitSeconds_; }
    /// Whether a signal has stopped the child or its worker.
    [[nodiscard]] static bool isStopped();
    /// Set once the child has ended.
    [[nodiscard]] std::optional<int> exitStatus() const { return exitStatus_; }
    [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }

    /// Cancels the command as Ctrl-C would, unless its file is already being put in place.
    void cancel() const;
    void kill() const;

private:
    /// This process's end, then the child's.
    std::array<int, 2> reports_;
    std::array<int, 2> letters_;
    service::FrameInput input_;
    pid_t pid_ = -1;
    double waitSeconds_ = protocol::kDefaultWaitSeconds;
    std::optional<int> exitStatus_;
    std::optional<Error> failure_;
};

} // namespace h5prism::mpi
