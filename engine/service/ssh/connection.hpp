#pragma once

#include "engine/service/ssh/engine_copy.hpp"
#include "engine/service/ssh/identity.hpp"
#include "engine/service/ssh/link.hpp"
#include "engine/service/ssh/ssh_process.hpp"

#include <functional>
#include <memory>
#include <optional>
#include <string>

namespace h5prism::service {

struct HostOptions {
    LogLevel logLevel = LogLevel::Warning;
    double waitSeconds = protocol::kDefaultWaitSeconds;
    /// For a window, ssh's questions are sent to the client, and a lost connection is retried for longer. For
    /// a command, ssh asks on the terminal.
    bool isForWindow = false;
};

/// One run of ssh: it logs in, finds or copies the engine, and then carries frames. No call blocks.
class Connection {
public:
    enum class Step : std::uint8_t { Starting, NeedsEngine, Copying, Greeted, Open, Closing };

    /// With `copiesEngine`, it does not look for one first. `tell` gets the HostPrompt and Log frames, and an
    /// empty HostState frame when a prompt is withdrawn. Throws InvalidArgument or FileIo.
    Connection(std::string host, const HostOptions& options, bool copiesEngine,
               std::function<void(protocol::Frame)> tell);

    void watch(std::vector<pollfd>& watched) const;
    /// Moves bytes, and takes the next steps. It throws once the connection is of no more use.
    void advance();

    [[nodiscard]] Step step() const { return step_; }
    /// While it is open: the next frame that `advance` has read. Throws if the bytes are not a frame.
    [[nodiscard]] std::optional<protocol::Frame> nextFrame() { return link_.nextFrame(); }
    [[nodiscard]] Link& link() { return link_; }
    [[nodiscard]] const HostFolders& folders() const { return folders_; }

    /// Why an engine is needed, and how much of it has been sent.
    [[nodiscard]] const std::string& need() const { return need_; }
    [[nodiscard]] Progress copied() const { return copy_ ? copy_->progress() : Progress{}; }
    void copyEngine();
    void answer(const std::string& text);

    /// Whether a retry would only put a question to the user again, or count as another failed login.
    [[nodiscard]] bool wasRefused() const;

    /// Has the engine remove its scratch files and end. `advance` throws once it has, or has run out of time.
    void close();

private:
    void readErrors();
    void passPrompts();
    void readAnswer(const std::string& line);
    void noteMissing(const std::string& answer);
    void sendStart(bool search);
    void sendEngine();
    [[nodiscard]] std::string lastErrors() const;

    std::string host_;
    HostOptions options_;
    std::function<void(protocol::Frame)> tell_;
    std::unique_ptr<Askpass> askpass_;
    SshProcess ssh_;
    Link link_;

    std::string mark_ = protocol::randomName();
    Step step_ = Step::Starting;
    bool copiesEngine_;
    bool isSendingEngine_ = false;
    bool hasCopied_ = false;
    bool hasAsked_ = false;
    std::optional<EngineCopy> copy_;
    std::string need_;
    HostFolders folders_;
    std::string errors_; ///< The end of what ssh and the host have printed since the last prompt or step.
    Stopwatch sinceClosed_;
};

} // namespace h5prism::service
