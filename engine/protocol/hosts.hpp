#pragma once

// Files on other machines are named "ssh://[user@]host[:port]/path". A client sends every request to its own
// engine, which passes those that name such files on to an engine on that host.

#include "engine/protocol/messages.hpp"

#include <cstdint>
#include <string>
#include <string_view>

namespace h5prism::protocol {

/// A path on a host that starts with one of these is in the home folder there, or is a scratch file.
inline constexpr std::string_view kHomeOnHost = "/~/";
inline constexpr std::string_view kScratchOnHost = "/~results/";

[[nodiscard]] bool isOnHost(std::string_view file);
/// "user@host:22" as the name spells it, or nothing for any other kind of name.
[[nodiscard]] std::string hostOf(std::string_view file);
/// What follows the host. It is taken as it stands: '%', '?' and '#' mean nothing special.
[[nodiscard]] std::string pathOnHost(std::string_view file);
/// The name of the file at `path`, which starts with '/'.
[[nodiscard]] std::string nameOn(std::string_view host, std::string_view path);

struct HostAddress {
    std::string user{};
    std::string name{};
    std::string port{};

    /// Reads "[user@]host[:port]". Throws InvalidArgument for what ssh or a shell could take as more than a
    /// name.
    [[nodiscard]] static HostAddress parse(std::string_view host);
};

/// What the engine on a host is started through, such as "srun --gpus=1". The window and the command line
/// share these in the user's configuration folder. One that is set for "host" also serves "user@host:22".
[[nodiscard]] std::string prefixFor(const std::string& host);
/// An empty prefix removes the host's line. It applies from the next connection on. Throws InvalidArgument or
/// FileIo.
void setPrefix(const std::string& host, const std::string& prefix);

/// Letters and digits that no other process will choose.
[[nodiscard]] std::string randomName();

/// Sent whenever a connection changes.
struct HostState {
    enum class Phase : std::uint8_t {
        Connecting,  ///< Requests wait, as they do in the next three phases.
        NeedsEngine, ///< The client answers with CopyEngine or Disconnect.
        Copying,
        Lost, ///< It is tried again. Views are then sent again, and jobs that were running have failed.
        Connected,
        Stalled, ///< The connection is open, but the host has said nothing for a while.
        Failed,  ///< Requests fail at once, until the client orders Connect.
    };

    std::string host;
    Phase phase = Phase::Connecting;
    /// A sentence for the user. The host may have written a part of it.
    std::string message{};
    /// Of Copying. While the phase is NeedsEngine, `total` is what would be copied.
    Progress progress{};
};

/// What ssh asks or tells the user. The next HostState of that host withdraws it.
struct HostPrompt {
    enum class Kind : std::uint8_t { Secret, YesOrNo, Notice };

    std::string host;
    Kind kind = Kind::Secret;
    std::string text{};
};

struct HostOrder {
    enum class Action : std::uint8_t {
        Connect,    ///< Tries now, unless the host is connected or on its way.
        Disconnect, ///< Also refuses a prompt. The host's scratch files are removed, and its phase is Failed.
        CopyEngine, ///< Connects if need be, and copies this engine to the user's cache folder there.
        Answer,     ///< To the host's prompt: the secret, "yes" or "no". A notice needs none.
    };

    std::string host;
    Action action = Action::Connect;
    std::string answer{};
};

} // namespace h5prism::protocol
