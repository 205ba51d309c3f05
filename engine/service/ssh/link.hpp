#pragma once

#include "engine/core/stopwatch.hpp"
#include "engine/protocol/frame.hpp"

#include <poll.h>

#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace h5prism::service {

/// One end of the byte stream between two machines. It carries lines of text while the engine is started, and
/// compressed frames after that. No call blocks.
class Link {
public:
    /// The descriptors are the same socket, or two pipes. It does not own them.
    Link(int input, int output);

    /// Throws LimitExceeded.
    void send(const protocol::Frame& frame);
    void sendBytes(std::string bytes);
    /// Drops the frames with this id that have not begun to leave.
    void discard(std::uint64_t id);
    [[nodiscard]] bool hasUnsent() const { return !unsent_.empty(); }

    /// Adds the events that the next `exchange` waits for.
    void watch(std::vector<pollfd>& watched) const;
    /// Writes and reads as much as it can without blocking.
    void exchange();

    /// These take from what `exchange` has read. A line that is longer than any of ours loses its start.
    [[nodiscard]] std::optional<std::string> nextLine();
    /// Throws if the bytes are not a frame; the stream is of no use after that.
    [[nodiscard]] std::optional<protocol::Frame> nextFrame();
    void dropInput() { taken_ = received_.size(); }

    [[nodiscard]] bool ended() const { return ended_; }
    [[nodiscard]] double silentSeconds() const { return sinceHeard_.seconds(); }

private:
    struct Unsent {
        std::uint64_t id;
        std::string bytes;
        std::size_t sent = 0;
    };

    void flush();

    int input_;
    int output_;
    std::deque<Unsent> unsent_;
    std::string received_;
    std::size_t taken_ = 0;
    protocol::FrameReader reader_;
    Stopwatch sinceHeard_;
    bool ended_ = false;
};

} // namespace h5prism::service
