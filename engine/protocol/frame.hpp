#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

namespace h5prism::protocol {

inline constexpr std::size_t kMaxMessageBytes = 256U << 20;

/// The CPU time that a libhdf5 call may take with no sign of life, unless the user chooses otherwise.
inline constexpr double kDefaultWaitSeconds = 30;

/// What a frame means, and what its payload holds.
enum class FrameKind : std::uint32_t {
    // To the engine.
    Request, ///< An Envelope. Exactly one Reply or Failure with its id follows.
    Cancel,
    Restart,
    Wait, ///< Lifts the time limit on libhdf5 calls, and retries what it has stopped.
    Skip, ///< Stops the slow call, if there is one, and restores the time limit.
    /// The worker sends this to ask whether a request may put its file in place. The supervisor sends it back
    /// to agree, unless it has cancelled the request.
    Commit,
    // From the engine.
    Reply,
    Partial,  ///< The request's Reply type, as far as it is known.
    Progress, ///< A Progress.
    Failure,  ///< A Failure.
    Log,      ///< A LogLine, with no id.
    Slow,     ///< Text that names what libhdf5 is slow on, with no id. Empty once it has finished.
    // About other machines, with no id. protocol/hosts.hpp has the payloads.
    HostOrder,  ///< A HostOrder, to the engine.
    HostState,  ///< A HostState, from the engine.
    HostPrompt, ///< A HostPrompt, from the engine.
    // Only between the engines at the two ends of an ssh connection.
    Ping,    ///< A sign of life, which is sent back.
    Claim,   ///< The name of a scratch folder to make, or to take over from a connection that was lost.
    Goodbye, ///< The connection ends on purpose, so its scratch folders are removed.
    /// The worker was replaced; a Failure with no id says why. A worker also sends it, with the id of its
    /// request, to ask to be replaced. This kind must stay last.
    Restarted,
};

/// On the wire: the payload's length (4 bytes), the kind (4), the id (8), and the payload.
struct Frame {
    FrameKind kind = FrameKind::Request;
    std::uint64_t id = 0;
    std::string payload{};

    /// What goes before the payload. Throws LimitExceeded past kMaxMessageBytes.
    [[nodiscard]] std::string header() const;
};

/// Collects frames from a stream of bytes that arrive in pieces of any size.
class FrameReader {
public:
    /// Where the next bytes belong; never empty.
    [[nodiscard]] std::span<char> space();
    /// Takes note of `count` bytes put there, and returns the frame that they complete, if any.
    /// Throws LimitExceeded or InvalidArgument for a bad header; the stream is of no use after that.
    [[nodiscard]] std::optional<Frame> advance(std::size_t count);

private:
    std::string header_;
    std::optional<Frame> frame_; ///< Set once the header is complete.
    std::size_t filled_ = 0;
};

} // namespace h5prism::protocol
