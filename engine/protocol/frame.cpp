#include "engine/protocol/frame.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"

#include <cstring>
#include <utility>

namespace h5prism::protocol {
namespace {

/// In the host's byte order, which both ends share.
struct Header {
    std::uint32_t length;
    FrameKind kind;
    std::uint64_t id;
};

void checkLength(std::size_t length) {
    if (length <= kMaxMessageBytes) return;
    throw Error(Status::LimitExceeded, "A message of " + formatBytes(length) + " is past the limit of " +
                                           formatBytes(kMaxMessageBytes));
}

} // namespace

std::string Frame::header() const {
    checkLength(payload.size());
    const Header fields{static_cast<std::uint32_t>(payload.size()), kind, id};
    return {reinterpret_cast<const char*>(&fields), sizeof fields};
}

std::span<char> FrameReader::space() {
    header_.resize(sizeof(Header));
    return std::span(frame_ ? frame_->payload : header_).subspan(filled_);
}

std::optional<Frame> FrameReader::advance(std::size_t count) {
    filled_ += count;
    if (!frame_) {
        if (filled_ < sizeof(Header)) return std::nullopt;
        filled_ = 0;
        Header fields{};
        std::memcpy(&fields, header_.data(), sizeof fields);
        if (fields.kind > FrameKind::Restarted) {
            throw Error(Status::InvalidArgument, "A message to or from the engine is of no known kind");
        }
        checkLength(fields.length);
        frame_ = Frame{fields.kind, fields.id, std::string(fields.length, '\0')};
    }
    if (filled_ < frame_->payload.size()) return std::nullopt;
    filled_ = 0;
    return std::exchange(frame_, std::nullopt);
}

} // namespace h5prism::protocol
