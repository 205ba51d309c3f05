#pragma once

// The engine's worker does not call MPI. It sends its letters over a socket to the rank's first process, and
// asks that for the next one from a rank. Letters that nobody has asked for stay with their senders.

#include "app/mpi/world.hpp"
#include "engine/core/ranks.hpp"

#include <poll.h>

namespace h5prism::mpi {

/// The worker's end of the socket.
class RelayedTransport final : public ranks::Transport {
public:
    explicit RelayedTransport(int socket) : socket_(socket) {}

    void send(unsigned rank, std::string_view bytes) override;
    [[nodiscard]] std::string receive(unsigned rank, const Job& job) override;

private:
    void write(std::string_view bytes) const;
    void read(std::span<char> bytes, const Job& job) const;

    int socket_;
};

/// The other end, which never blocks. A letter goes from rank to rank in pieces.
class Relay {
public:
    Relay(World& world, int socket);

    [[nodiscard]] pollfd awaitedEvents() const;
    /// Passes on what it can, given the events that the socket has.
    void advance(short events);

private:
    /// Each returns false if it has to wait.
    [[nodiscard]] bool readFromWorker();
    [[nodiscard]] bool writeToWorker();

    /// A letter on its way through this process.
    struct Passage {
        /// The other rank. Empty between letters.
        std::optional<unsigned> rank;
        std::string piece;
        /// How much of the piece has been read or written.
        std::size_t done = 0;
        /// The letter's bytes after this piece.
        std::uint64_t rest = 0;
    };

    World& world_;
    /// Negative once the worker has ended.
    int socket_;
    Passage out_;
    Passage in_;
};

} // namespace h5prism::mpi
