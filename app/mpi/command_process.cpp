#include "app/mpi/command_process.hpp"

#include "app/cli/commands.hpp"
#include "app/mpi/relay.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>
#include <new>

namespace h5prism::mpi {
namespace {

using protocol::FrameKind;

constexpr std::string_view kUsage = R"(Run a job of h5prism-cli on the ranks of mpirun or srun
Usage: mpirun -n RANKS h5prism-mpi sum|stats|compare|contract ARGUMENT...

The commands have the options and the output of h5prism-cli. For one of them:
  h5prism-mpi sum --help
)";

/// Whether the child is stopped, and whether its worker is. Both processes share this memory.
using StopFlags = std::array<std::atomic<bool>, 2>;
StopFlags* stopFlags = nullptr;
/// The index of the flag that stands for this process's own child.
std::size_t ownFlag = 0;

void watchForStoppedChildren() {
    void* const memory =
        mmap(nullptr, sizeof(StopFlags), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw systemError(Status::EngineStopped, "Cannot start the engine");
    stopFlags = new (memory) StopFlags{};
    struct sigaction action{};
    action.sa_sigaction = [](int, siginfo_t* child, void*) {
        (*stopFlags)[ownFlag] = child->si_code == CLD_STOPPED;
    };
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(SIGCHLD, &action, nullptr);
}

std::array<int, 2> makeSockets() {
    std::array<int, 2> sockets{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0)
        throw systemError(Status::EngineStopped, "Cannot connect to the engine");
    return sockets;
}

void silence(int descriptor) { dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), descriptor); }

cli::Exit runAsRank(const std::vector<std::string>& words, int reports) {
    if (!ranks::isFirst()) silence(STDOUT_FILENO);
    if (words.empty() || words[0] == "--help" || words[0] == "-h") {
        cli::Session::printText(kUsage);
        return words.empty() ? cli::Exit::Failed : cli::Exit::Done;
    }
    cli::CommonOptions options;
    return cli::runCommand(words, options, [&] {
        const auto namesHost = [](const std::string& word) {
            return word.find("ssh://") != std::string::npos;
        };
        if (std::ranges::any_of(words, namesHost))
            throw Error(Status::NotSupported, "The ranks cannot use ssh; start h5prism-mpi on that host");
        // Every rank would give the same warnings.
        if (!ranks::isFirst() && options.logLevel >= LogLevel::Warning) silence(STDERR_FILENO);
        static_cast<void>(
            service::writeFrame(reports, {FrameKind::Wait, 0, protocol::encode(options.waitSeconds)}));
    });
}

[[noreturn]] void runChild(const std::vector<std::string>& words, pid_t parent, int reports, int letters) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    ownFlag = 1;
    // Some MPI libraries print a backtrace on these as soon as they are loaded.
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) std::signal(signal, SIG_DFL);
    // These then only cancel the job, and cannot end the command between writing its file and saying so.
    sigset_t cancelling;
    sigemptyset(&cancelling);
    for (const int signal : {SIGINT, SIGTERM}) sigaddset(&cancelling, signal);
    sigprocmask(SIG_BLOCK, &cancelling, nullptr);
    NodeShare share;
    if (getppid() != parent || recv(reports, &share, sizeof share, MSG_WAITALL) != sizeof share)
        _exit(EXIT_FAILURE);
    RelayedTransport transport(letters);
    share.limits.impose();
    ranks::join(share.place, transport);
    try {
        _exit(static_cast<int>(runAsRank(words, reports)));
    } catch (...) {
        const std::string failure = protocol::encode(protocol::Failure::of(currentError()));
        static_cast<void>(service::writeFrame(reports, {FrameKind::Failure, 0, failure}));
        _exit(static_cast<int>(cli::Exit::Failed));
    }
}

} // namespace

CommandProcess::CommandProcess(const std::vector<std::string>& words)
    : reports_(makeSockets()), letters_(makeSockets()), input_(reports_[0]) {
    watchForStoppedChildren();
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) throw systemError(Status::EngineStopped, "Cannot start the engine");
    close(reports_[pid_ == 0 ? 0 : 1]);
    close(letters_[pid_ == 0 ? 0 : 1]);
    if (pid_ == 0) runChild(words, parent, reports_[1], letters_[1]);
}

// If the child is gone, `advance` finds that out.
void CommandProcess::start(const NodeShare& share) const {
    send(reports_[0], &share, sizeof share, MSG_NOSIGNAL);
}

pollfd CommandProcess::awaitedEvents() const { return {exitStatus_ ? -1 : reports_[0], POLLIN, 0}; }

void CommandProcess::advance(short events) {
    if (events == 0) return;
    if (const std::optional<protocol::Frame> frame = input_.read()) {
        if (frame->kind == FrameKind::Wait) waitSeconds_ = protocol::decode<double>(frame->payload);
        else failure_ = protocol::decode<protocol::Failure>(frame->payload).error();
    }
    if (!input_.ended()) return;
    int status = 0;
    waitpid(pid_, &status, 0);
    exitStatus_ = WIFEXITED(status) ? WEXITSTATUS(status) : static_cast<int>(cli::Exit::Failed);
    if (WIFSIGNALED(status))
        failure_.emplace(Status::EngineStopped,
                         std::string("The command ended on a signal: ") + strsignal(WTERMSIG(status)));
}

bool CommandProcess::isStopped() { return (*stopFlags)[0] || (*stopFlags)[1]; }

void CommandProcess::cancel() const {
    if (exitStatus_) return;
    ::kill(pid_, SIGTERM);
    ::kill(pid_, SIGCONT);
}

void CommandProcess::kill() const {
    if (!exitStatus_) ::kill(pid_, SIGKILL);
}

} // namespace h5prism::mpi
