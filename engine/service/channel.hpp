#pragma once

#include "engine/protocol/frame.hpp"

#include <optional>
#include <string_view>

namespace h5prism::service {

/// Blocks until all is written. False, with errno set, if that fails.
[[nodiscard]] bool writeAll(int descriptor, std::string_view bytes);
/// Writes a whole frame in the same way. Throws LimitExceeded before writing any of it.
[[nodiscard]] bool writeFrame(int descriptor, const protocol::Frame& frame);

/// Reads frames from a descriptor, which it does not own.
class FrameInput {
public:
    explicit FrameInput(int descriptor) : descriptor_(descriptor) {}

    /// Reads once, so it does not block after poll(). Returns the frame that this completes, if any.
    [[nodiscard]] std::optional<protocol::Frame> read();
    [[nodiscard]] bool ended() const { return ended_; }

private:
    int descriptor_;
    protocol::FrameReader reader_;
    bool ended_ = false;
};

} // namespace h5prism::service
