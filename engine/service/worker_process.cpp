#include "engine/service/worker_process.hpp"

#include "engine/core/error.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace h5prism::service {
namespace {

std::array<int, 2> makeSockets() {
    std::array<int, 2> sockets{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
        throw systemError(Status::EngineStopped, "Cannot connect to the engine");
    }
    return sockets;
}

void prepareChild(pid_t parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_SUCCESS);

    // A terminal sends SIGINT and SIGHUP to the whole process group, but only the supervisor acts on them.
    // With SIGPIPE and SIGXFSZ ignored, the write that would raise them returns an error.
    for (const int ignored : {SIGINT, SIGHUP, SIGPIPE, SIGXFSZ}) std::signal(ignored, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);

    // What a plugin prints must not get among the parent's frames or JSON.
    dup2(STDERR_FILENO, STDOUT_FILENO);
}

} // namespace

WorkerProcess::WorkerProcess(const Router& router, const WorkerOptions& options, const Watchdog& watchdog)
    : sockets_(makeSockets()), input_(sockets_[0]) {
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ == 0) {
        close(sockets_[0]);
        prepareChild(parent);
        watchdog.attach();
        runWorker(sockets_[1], router, options);
    }
    close(sockets_[1]);
    if (pid_ > 0) return;
    close(sockets_[0]);
    throw systemError(Status::EngineStopped, "Cannot start the engine");
}

WorkerProcess::~WorkerProcess() {
    stop();
    close(sockets_[0]);
}

void WorkerProcess::send(const protocol::Frame& frame) {
    unsent_ += frame.header();
    unsent_ += frame.payload;
    flush();
}

void WorkerProcess::flush() {
    const ssize_t count = ::send(sockets_[0], unsent_.data(), unsent_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count > 0) unsent_.erase(0, count);
}

pollfd WorkerProcess::awaitedEvents() const {
    return {sockets_[0], static_cast<short>(unsent_.empty() ? POLLIN : POLLIN | POLLOUT), 0};
}

std::optional<protocol::Frame> WorkerProcess::exchange(short events) {
    if ((events & POLLOUT) != 0) flush();
    return (events & ~POLLOUT) != 0 ? input_.read() : std::nullopt;
}

int WorkerProcess::stop() {
    if (!status_) {
        kill(pid_, SIGKILL);
        status_ = 0;
        while (waitpid(pid_, &*status_, 0) < 0 && errno == EINTR) {
        }
    }
    return *status_;
}

} // namespace h5prism::service
