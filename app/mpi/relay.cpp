#include "app/mpi/relay.hpp"

#include "engine/service/channel.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace h5prism::mpi {
namespace {

/// Small enough to stay in the cache from one copy to the next.
constexpr std::uint64_t kPieceBytes = 256U << 10;

/// A header goes before each letter, all the way to the other worker. With `isRequest` it has no letter, and
/// asks for the next one from `rank`.
struct Header {
    std::uint32_t isRequest = 0;
    std::uint32_t rank = 0;
    std::uint64_t size = 0;

    [[nodiscard]] std::string_view bytes() const {
        return {reinterpret_cast<const char*>(this), sizeof(Header)};
    }
    [[nodiscard]] static Header atStartOf(const std::string& bytes) {
        Header header;
        std::memcpy(static_cast<void*>(&header), bytes.data(), sizeof header);
        return header;
    }
};

Error lostConnection() {
    return {Status::EngineStopped, "The engine lost its connection to the other ranks"};
}

} // namespace

void RelayedTransport::write(std::string_view bytes) const {
    if (!service::writeAll(socket_, bytes)) throw lostConnection();
}

void RelayedTransport::read(std::span<char> bytes, const Job& job) const {
    constexpr int kMillisecondsToCancel = 20;
    while (!bytes.empty()) {
        job.throwIfStopped();
        const ssize_t count = recv(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT);
        pollfd readable{socket_, POLLIN, 0};
        if (count > 0) bytes = bytes.subspan(count);
        else if (count < 0 && errno == EAGAIN) poll(&readable, 1, kMillisecondsToCancel);
        else throw lostConnection();
    }
}

void RelayedTransport::send(unsigned rank, std::string_view bytes) {
    write(Header{0, rank, bytes.size()}.bytes());
    write(bytes);
}

std::string RelayedTransport::receive(unsigned rank, const Job& job) {
    write(Header{1, rank}.bytes());
    std::string letter(sizeof(Header), '\0');
    read(letter, job);
    letter.resize(Header::atStartOf(letter).size);
    read(letter, job);
    return letter;
}

Relay::Relay(World& world, int socket) : world_(world), socket_(socket) { out_.piece.resize(sizeof(Header)); }

pollfd Relay::awaitedEvents() const {
    return {socket_, static_cast<short>(in_.piece.empty() ? POLLIN : POLLIN | POLLOUT), 0};
}

void Relay::advance(short events) {
    // The heartbeat must go on during a long letter.
    constexpr int kMostSteps = 64;
    if (events != 0) world_.noteActivity();
    for (int step = 0; step < kMostSteps && events != 0 && readFromWorker();) ++step;
    for (int step = 0; step < kMostSteps && writeToWorker();) ++step;
}

bool Relay::readFromWorker() {
    auto& [rank, piece, done, rest] = out_;
    const ssize_t count = recv(socket_, piece.data() + done, piece.size() - done, MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN)) socket_ = -1;
    if (count <= 0) return false;
    done += count;
    if (done < piece.size()) return false;

    const bool hasOnlyHeader = !rank;
    if (hasOnlyHeader) {
        const Header header = Header::atStartOf(piece);
        if (header.isRequest != 0) {
            in_.rank = header.rank;
            done = 0;
            return true;
        }
        rank = header.rank;
        rest = header.size;
    }
    // The first piece is the header and the start of the letter.
    if (!hasOnlyHeader || rest == 0) {
        world_.send(*rank, Channel::Data, std::exchange(piece, {}));
        done = 0;
    }
    const std::uint64_t next = std::min(rest, kPieceBytes);
    rest -= next;
    piece.resize(next == 0 ? sizeof(Header) : done + next);
    if (next == 0) rank.reset();
    return true;
}

bool Relay::writeToWorker() {
    auto& [rank, piece, done, rest] = in_;
    if (piece.empty()) {
        std::optional<std::string> next = rank ? world_.receive(Channel::Data, rank) : std::nullopt;
        if (!next) return false;
        piece = std::move(*next);
        if (rest == 0) rest = sizeof(Header) + Header::atStartOf(piece).size;
        rest -= piece.size();
        if (rest == 0) rank.reset();
    }
    const ssize_t count =
        ::send(socket_, piece.data() + done, piece.size() - done, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count > 0) done += count;
    if (done < piece.size()) return false;
    piece.clear();
    done = 0;
    return true;
}

} // namespace h5prism::mpi
