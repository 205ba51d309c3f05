#pragma once

// Without a terminal, ssh asks its questions by running the program that SSH_ASKPASS names. That is this
// program, which passes them through a socket to the engine that started ssh.

#include "engine/core/file_descriptor.hpp"
#include "engine/protocol/hosts.hpp"

#include <poll.h>

#include <optional>
#include <string>
#include <vector>

namespace h5prism::service {

/// The engine's end. No call blocks.
class Askpass {
public:
    /// Throws FileIo.
    Askpass();
    Askpass(const Askpass&) = delete;
    Askpass& operator=(const Askpass&) = delete;
    ~Askpass() { hangUp(); }

    /// Call it in the process that is about to become ssh.
    void setEnvironment(int enginePid) const;

    void watch(std::vector<pollfd>& watched) const;
    /// A prompt that has just arrived. Its host is not filled in.
    [[nodiscard]] std::optional<protocol::HostPrompt> nextPrompt();
    /// Whether ssh has just withdrawn its prompt, as it does with a notice that no longer applies.
    [[nodiscard]] bool wasWithdrawn();
    void answer(const std::string& text);

private:
    void hangUp();

    std::string name_ = protocol::randomName();
    FileDescriptor listener_;
    FileDescriptor asker_;
};

/// Whether ssh has started this process to ask a question.
[[nodiscard]] bool isAskpass();
/// Passes the question to the engine's client, and prints the answer. Returns false if no answer comes.
[[nodiscard]] bool runAskpass(const std::string& prompt);

} // namespace h5prism::service
