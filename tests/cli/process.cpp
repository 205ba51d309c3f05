#include "tests/cli/process.hpp"

#include "tests/support/running_job.hpp"

#include <fmt/format.h>

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

namespace h5prism::test {
namespace {

std::string contentOf(int descriptor) {
    std::string content(lseek(descriptor, 0, SEEK_END), '\0');
    if (pread(descriptor, content.data(), content.size(), 0) != std::ssize(content)) {
        throw std::runtime_error("Cannot read the program's output");
    }
    return content;
}

[[noreturn]] void becomeProgram(Words words, Launch launch) {
    for (std::string& setting : launch.environment) putenv(setting.data());
    if (!launch.folder.empty() && chdir(launch.folder.c_str()) != 0) _exit(126);
    if (launch.prepare) launch.prepare();
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    execvp(arguments.front(), arguments.data());
    _exit(127);
}

} // namespace

Process::Process(const Words& words, const Launch& launch)
    : out_(memfd_create("out", MFD_CLOEXEC)), err_(memfd_create("err", MFD_CLOEXEC)), pid_(fork()) {
    if (pid_ < 0) throw std::runtime_error("Cannot fork");
    setpgid(pid_, 0); // On both sides, as either may come first.
    if (pid_ > 0) return;
    dup2(out_, STDOUT_FILENO);
    dup2(err_, STDERR_FILENO);
    becomeProgram(words, launch);
}

Process::~Process() {
    if (!ended_) {
        signalGroup(SIGKILL);
        waitpid(pid_, nullptr, 0);
    }
    close(out_);
    close(err_);
}

pid_t Process::worker() const { return childOf(pid_); }

void Process::signalGroup(int signal) const { kill(-pid_, signal); }

Finished Process::wait() {
    int status = 0;
    rusage usage{};
    ended_ = eventually([&] { return wait4(pid_, &status, WNOHANG, &usage) == pid_; });
    if (!ended_) throw std::runtime_error("The program did not end");
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), contentOf(out_),
            contentOf(err_), static_cast<std::uint64_t>(usage.ru_maxrss) * 1024};
}

Words cli(Words arguments) {
    arguments.insert(arguments.begin(), H5PRISM_CLI);
    return arguments;
}

Finished runCli(const Words& arguments, const Launch& launch) {
    return Process(cli(arguments), launch).wait();
}

nlohmann::json runJson(Words arguments, const Launch& launch) {
    arguments.emplace_back("--json");
    const Finished run = runCli(arguments, launch);
    if (run.exitStatus != 0)
        throw std::runtime_error(fmt::format("Exit status {}: {}", run.exitStatus, run.err));
    return run.json();
}

testing::AssertionResult cliFailsWith(const std::string& status, const std::string& messagePart,
                                      Words arguments, const Launch& launch) {
    arguments.emplace_back("--json");
    const Finished run = runCli(arguments, launch);
    if (run.exitStatus == 2 && run.err.find(status) != std::string::npos) {
        const nlohmann::json error = run.json().at("error");
        const auto message = error.at("message").get<std::string>();
        if (error.at("status") == status && message.find(messagePart) != std::string::npos) {
            return testing::AssertionSuccess();
        }
    }
    return testing::AssertionFailure() << "it exited with " << run.exitStatus << ": " << run.out << run.err;
}

bool eventually(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(1);
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) return false;
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return true;
}

} // namespace h5prism::test
