#pragma once

// The command line is tested as users run it: as a process.

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

namespace h5prism::test {

using Words = std::vector<std::string>;

struct Finished {
    int exitStatus = 0; ///< 128 more than the signal, if one ended it.
    std::string out;
    std::string err;
    std::uint64_t peakBytes = 0; ///< The most memory that it, or its worker, had resident.

    /// Throws unless the output is one JSON value.
    [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
};

struct Launch {
    std::string folder{};
    Words environment{}; ///< Added to the test's own, as "NAME=value".
    /// Runs in the child just before the program, to set a limit or redirect a stream.
    std::function<void()> prepare{};
};

/// A running program in a process group of its own, which is killed with this object.
class Process {
public:
    /// The first word is the program.
    explicit Process(const Words& words, const Launch& launch = {});
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    [[nodiscard]] pid_t pid() const { return pid_; }
    /// The process that it forked; 0 while there is none.
    [[nodiscard]] pid_t worker() const;
    /// Signals the whole group, as a terminal does.
    void signalGroup(int signal) const;
    /// Throws if it does not end within a minute.
    Finished wait();

private:
    int out_;
    int err_;
    pid_t pid_;
    bool ended_ = false;
};

/// The words with h5prism-cli's path in front.
[[nodiscard]] Words cli(Words arguments);
Finished runCli(const Words& arguments, const Launch& launch = {});
/// Adds --json, and throws unless the exit status is 0.
nlohmann::json runJson(Words arguments, const Launch& launch = {});
/// Adds --json. Holds if it exits with 2 and reports that status and message, on both streams.
[[nodiscard]] testing::AssertionResult cliFailsWith(const std::string& status, const std::string& messagePart,
                                                    Words arguments, const Launch& launch = {});

/// Polls. False if the condition does not come true within a minute.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

} // namespace h5prism::test
