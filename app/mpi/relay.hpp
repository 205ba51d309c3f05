#pragma once

// The engine's worker does not call MPI. It sends its letters over a socket to the rank's first process, and
// asks that for the next one from a rank. Letters that nobody has asked for stay with their senders.

#include "app/mpi/world.hpp"
#include "engine/core/ranks.hpp"
#include "engine/service/channel.hpp"

#include <poll.h>

namespace h5prism::mpi {

/// The worker's end of the socket.
class RelayedTransport final : public ranks::Transport {
public:
    explicit RelayedTransport(int socket) : socket_(socket), input_(socket) {}

    void send(unsigned rank, std::string_view bytes) override;
    [[nodiscard]] std::string receive(unsigned rank, const Job& job) override;

private:
    void write(const protocol::Frame& frame) const;

    int socket_;
    service::FrameInput input_;
};

/// The other end, which never blocks.
class Relay {
public:
    Relay(World& world, int socket) : world_(world), socket_(socket), input_(socket) {}

    [[nodiscard]] pollfd awaitedEvents() const;
    /// Passes on what it can, given the events that the socket has.
    void advance(short events);

private:
    World& world_;
    int socket_;
    service::FrameInput input_;
    /// The rank whose next piece the worker is waiting for.
    std::optional<unsigned> awaited_;
    std::string unwritten_;
    std::size_t written_ = 0;
};

} // namespace h5prism::mpi
