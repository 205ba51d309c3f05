#include "app/mpi/relay.hpp"

#include <sys/socket.h>

namespace h5prism::mpi {
namespace {

using protocol::Frame;
using protocol::FrameKind;

// A frame's id is the other rank. A Request asks for a piece, and a Reply is one.

/// A letter goes in pieces of this size, and ends with a shorter one.
constexpr std::size_t kPieceBytes = 1U << 20;

Error lostConnection() {
    return {Status::EngineStopped, "The engine lost its connection to the other ranks"};
}

} // namespace

void RelayedTransport::write(const Frame& frame) const {
    if (!service::writeFrame(socket_, frame)) throw lostConnection();
}

void RelayedTransport::send(unsigned rank, std::string_view bytes) {
    for (std::size_t at = 0; at <= bytes.size(); at += kPieceBytes)
        write({FrameKind::Reply, rank, std::string(bytes.substr(at, kPieceBytes))});
}

std::string RelayedTransport::receive(unsigned rank, const Job& job) {
    constexpr int kMillisecondsToCancel = 20;
    for (std::string letter;;) {
        write({FrameKind::Request, rank});
        std::optional<Frame> piece;
        while (!piece) {
            job.throwIfStopped();
            if (input_.ended()) throw lostConnection();
            pollfd readable{socket_, POLLIN, 0};
            if (poll(&readable, 1, kMillisecondsToCancel) > 0) piece = input_.read();
        }
        const bool isLast = piece->payload.size() < kPieceBytes;
        if (letter.empty()) letter = std::move(piece->payload);
        else letter += piece->payload;
        if (isLast) return letter;
    }
}

pollfd Relay::awaitedEvents() const {
    return {input_.ended() ? -1 : socket_, static_cast<short>(unwritten_.empty() ? POLLIN : POLLIN | POLLOUT),
            0};
}

void Relay::advance(short events) {
    if (events != 0) world_.noteActivity();
    if (std::optional<Frame> frame = (events & ~POLLOUT) != 0 ? input_.read() : std::nullopt) {
        const auto rank = static_cast<unsigned>(frame->id);
        if (frame->kind == FrameKind::Request) awaited_ = rank;
        else world_.send(rank, Channel::Data, std::move(frame->payload));
    }
    if (std::optional<std::string> bytes =
            awaited_ ? world_.receive(Channel::Data, awaited_) : std::nullopt) {
        const Frame piece{FrameKind::Reply, 0, std::move(*bytes)};
        unwritten_.append(piece.header()).append(piece.payload);
        awaited_.reset();
    }
    if (unwritten_.empty()) return;
    const ssize_t count = ::send(socket_, unwritten_.data() + written_, unwritten_.size() - written_,
                                 MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count > 0) written_ += count;
    if (written_ < unwritten_.size()) return;
    unwritten_.clear();
    written_ = 0;
}

} // namespace h5prism::mpi
