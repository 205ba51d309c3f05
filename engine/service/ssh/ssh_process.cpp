#include "engine/service/ssh/ssh_process.hpp"

#include "engine/core/stopwatch.hpp"
#include "engine/service/channel.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <vector>

namespace h5prism::service {
namespace {

std::vector<std::string> sshWords(const protocol::HostAddress& address) {
    // Whatever the user's configuration gives a login, the engine gets no terminal, agent, display or tunnel.
    // A LocalCommand would share ssh's standard input, and could take our bytes from it.
    // ssh uses a shared connection but does not offer one, because other logins would then end with it.
    // The time limit includes a jump host's questions, so it is as long as a server waits for a login.
    std::vector<std::string> words{"ssh",
                                   "-Tax",
                                   "-oClearAllForwardings=yes",
                                   "-oRemoteCommand=none",
                                   "-oPermitLocalCommand=no",
                                   "-oControlMaster=no",
                                   "-oConnectTimeout=120"};
    if (!address.user.empty()) words.insert(words.end(), {"-l", address.user});
    if (!address.port.empty()) words.insert(words.end(), {"-p", address.port});
    words.insert(words.end(), {"--", address.name, "exec sh"});
    return words;
}

/// Our end, and then the child's.
std::array<FileDescriptor, 2> socketPair() {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
        throw systemError(Status::FileIo, "Cannot start ssh");
    return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
}

[[noreturn]] void becomeSsh(std::vector<std::string> words) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    // Ctrl-C reaches ssh too, but the connection must stay until the request has been cancelled over it.
    std::signal(SIGINT, SIG_IGN);
    std::signal(SIGPIPE, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);

    std::vector<char*> pointers;
    pointers.reserve(words.size() + 1);
    for (std::string& word : words) pointers.push_back(word.data());
    pointers.push_back(nullptr);
    execvp(pointers.front(), pointers.data());
    static_cast<void>(writeAll(STDERR_FILENO, systemError(Status::FileIo, "Cannot run ssh").what()));
    _exit(EXIT_FAILURE);
}

} // namespace

SshProcess::SshProcess(const protocol::HostAddress& address, const Askpass* askpass) {
    auto [stream, childStream] = socketPair();
    auto [errors, childErrors] = socketPair();
    const pid_t parent = getpid();
    pid_ = fork();
    if (pid_ < 0) throw systemError(Status::FileIo, "Cannot start ssh");
    if (pid_ == 0) {
        dup2(childStream.get(), STDIN_FILENO);
        dup2(childStream.get(), STDOUT_FILENO);
        dup2(childErrors.get(), STDERR_FILENO);
        if (askpass != nullptr) {
            setsid(); // Before version 8.4, ssh prefers a terminal if it has one.
            askpass->setEnvironment(parent);
        }
        becomeSsh(sshWords(address));
    }
    stream_ = std::move(stream);
    errors_ = std::move(errors);
    fcntl(errors_.get(), F_SETFL, O_NONBLOCK);
}

SshProcess::~SshProcess() {
    constexpr double kPatienceSeconds = 0.2;
    shutdown(stream_.get(), SHUT_RDWR);
    kill(pid_, SIGTERM); // It restores the terminal, if it was reading a password.
    for (const Stopwatch waited; waitpid(pid_, nullptr, WNOHANG) == 0; poll(nullptr, 0, 1)) {
        if (waited.seconds() > kPatienceSeconds) kill(pid_, SIGKILL);
    }
}

std::string SshProcess::readErrors() {
    std::string text(16U << 10, '\0');
    const ssize_t count = errors_ ? read(errors_.get(), text.data(), text.size()) : 0;
    if (count == 0) errors_ = {};
    text.resize(count > 0 ? count : 0);
    return text;
}

} // namespace h5prism::service
