#include "engine/service/channel.hpp"

#include <unistd.h>

#include <cerrno>

namespace h5prism::service {

bool writeAll(int descriptor, std::string_view bytes) {
    while (!bytes.empty()) {
        const ssize_t count = write(descriptor, bytes.data(), bytes.size());
        if (count >= 0) bytes.remove_prefix(count);
        else if (errno != EINTR) return false;
    }
    return true;
}

bool writeFrame(int descriptor, const protocol::Frame& frame) {
    // A short frame goes in one write, so that the other process is woken only once.
    constexpr std::size_t kShortPayload = 16U << 10;
    if (frame.payload.size() <= kShortPayload) return writeAll(descriptor, frame.header() + frame.payload);
    return writeAll(descriptor, frame.header()) && writeAll(descriptor, frame.payload);
}

std::optional<protocol::Frame> FrameInput::read() {
    const std::span<char> space = reader_.space();
    const ssize_t count = ::read(descriptor_, space.data(), space.size());
    if (count > 0) return reader_.advance(count);
    ended_ = count == 0 || errno != EINTR;
    return std::nullopt;
}

} // namespace h5prism::service
