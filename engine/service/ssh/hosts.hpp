#pragma once

#include "engine/service/ssh/host.hpp"

#include <deque>

namespace h5prism::service {

/// Stands between a client and its supervisor, and sends each request that names "ssh://" files to an engine
/// on that host. It forks, so it belongs in a program with one thread. Only the destructor blocks.
class Hosts {
public:
    explicit Hosts(const HostOptions& options) : options_(options) {}
    Hosts(const Hosts&) = delete;
    Hosts& operator=(const Hosts&) = delete;
    /// Closes the connections, and waits briefly for their engines to end.
    ~Hosts();

    /// Takes a frame from the client. Returns it if it is for this machine's supervisor.
    [[nodiscard]] std::optional<protocol::Frame> route(protocol::Frame frame);
    /// Takes a frame from that supervisor. A local file may hold names that start with "ssh://", and the
    /// client would connect by following them, so they are made into the relative paths that they are.
    [[nodiscard]] protocol::Frame screen(protocol::Frame frame);

    /// The events that the next `advance` waits for. Call that several times a second in any case.
    [[nodiscard]] std::vector<pollfd> watched() const;
    /// Does what can be done now, and returns the frames for the client.
    [[nodiscard]] std::deque<protocol::Frame> advance();

    void cancelAll();
    [[nodiscard]] bool idle() const { return cancellers_.empty() && outbox_.empty(); }

private:
    /// False if the request is for this machine.
    bool accept(protocol::Frame& frame);
    Host& hostNamed(const std::string& name);

    HostOptions options_;
    std::map<std::string, Host> hosts_;
    std::map<std::uint64_t, std::function<void()>> cancellers_;
    std::map<std::uint64_t, const RequestKind*> localRequests_;
    std::deque<protocol::Frame> outbox_;
};

} // namespace h5prism::service
