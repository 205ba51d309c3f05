#include "engine/service/ssh/link.hpp"

#include "engine/core/error.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

namespace h5prism::service {
namespace {

using protocol::Frame;

constexpr int kCompressionLevel = 1;
constexpr std::size_t kLongestLine = 4096;
constexpr int kReadsAtOnce = 16;

/// A newline ends each payload, because a launcher such as srun may hold output back until it sees one.
std::string compressed(const std::string& payload) {
    std::string packed(ZSTD_compressBound(payload.size()), '\0');
    const std::size_t size =
        ZSTD_compress(packed.data(), packed.size(), payload.data(), payload.size(), kCompressionLevel);
    if (ZSTD_isError(size) != 0) throw Error(Status::AllocationFailed, ZSTD_getErrorName(size));
    packed.resize(size);
    packed.push_back('\n');
    return packed;
}

std::string decompressed(std::string_view packed) {
    packed.remove_suffix(packed.empty() ? 0 : 1);
    // The codes for a bad header and for an unknown size are past the limit too.
    const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size <= protocol::kMaxMessageBytes) {
        std::string payload(size, '\0');
        if (ZSTD_decompress(payload.data(), size, packed.data(), packed.size()) == size) return payload;
    }
    throw Error(Status::InvalidArgument, "A message to or from the engine cannot be decompressed");
}

bool isTemporary(int error) { return error == EAGAIN || error == EINTR; }

} // namespace

Link::Link(int input, int output) : input_(input), output_(output) {
    for (const int end : {input, output}) fcntl(end, F_SETFL, fcntl(end, F_GETFL) | O_NONBLOCK);
}

void Link::send(const Frame& frame) {
    const Frame packed{frame.kind, frame.id, compressed(frame.payload)};
    unsent_.push_back({frame.id, packed.header() + packed.payload});
    flush();
}

void Link::sendBytes(std::string bytes) {
    unsent_.push_back({0, std::move(bytes)});
    flush();
}

void Link::discard(std::uint64_t id) {
    std::erase_if(unsent_, [id](const Unsent& each) { return each.id == id && each.sent == 0; });
}

void Link::watch(std::vector<pollfd>& watched) const {
    watched.push_back({input_, POLLIN, 0});
    if (hasUnsent()) watched.push_back({output_, POLLOUT, 0});
}

void Link::flush() {
    while (hasUnsent()) {
        Unsent& next = unsent_.front();
        const std::string_view rest = std::string_view(next.bytes).substr(next.sent);
        const ssize_t count = input_ == output_ ? ::send(output_, rest.data(), rest.size(), MSG_NOSIGNAL)
                                                : write(output_, rest.data(), rest.size());
        if (count < 0) {
            // The input will end too, but it may first bring a message that explains why.
            if (!isTemporary(errno)) unsent_.clear();
            return;
        }
        next.sent += count;
        if (next.sent == next.bytes.size()) unsent_.pop_front();
    }
}

void Link::exchange() {
    flush();
    received_.erase(0, std::exchange(taken_, 0));
    static std::array<char, 64U << 10> block;
    for (int reads = 0; reads < kReadsAtOnce && !ended_; ++reads) {
        const ssize_t count = read(input_, block.data(), block.size());
        if (count < 0 && isTemporary(errno)) return;
        ended_ = count <= 0;
        if (ended_) return;
        received_.append(block.data(), count);
        sinceHeard_ = {};
    }
}

std::optional<std::string> Link::nextLine() {
    const std::size_t newline = received_.find('\n', taken_);
    const std::size_t end = std::min(newline, received_.size());
    taken_ = std::max(taken_, end - std::min(end, kLongestLine));
    if (newline == std::string::npos) return std::nullopt;
    const std::size_t begin = std::exchange(taken_, end + 1);
    return received_.substr(begin, end - begin);
}

std::optional<Frame> Link::nextFrame() {
    while (taken_ < received_.size()) {
        const std::span<char> space = reader_.space();
        const std::size_t count = received_.copy(space.data(), space.size(), taken_);
        taken_ += count;
        if (std::optional<Frame> frame = reader_.advance(count))
            return Frame{frame->kind, frame->id, decompressed(frame->payload)};
    }
    return std::nullopt;
}

} // namespace h5prism::service
