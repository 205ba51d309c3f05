#pragma once

#include "engine/service/ssh/connection.hpp"
#include "engine/service/ssh/translation.hpp"

#include <list>
#include <map>
#include <set>

namespace h5prism::service {

/// Runs requests on another machine, and sees that each is answered exactly once whatever becomes of the
/// connection. No call blocks, and only `advance` calls a request's receiver.
class Host {
public:
    /// Gets a request's Progress and Partial frames, and then its Reply or Failure. Their ids mean nothing.
    using Receiver = std::function<void(protocol::Frame)>;

    /// `tell` gets the frames for the client that have no id.
    Host(std::string name, const HostOptions& options, Receiver tell);

    [[nodiscard]] const std::string& name() const { return name_; }

    /// Connects, if this is the first request. Returns a number for `cancel`.
    std::uint64_t ask(protocol::Envelope request, Receiver receiver, StandIns standIns = {});
    void cancel(std::uint64_t number);
    void obey(const protocol::HostOrder& order);
    /// Passes on a Restart, Wait or Skip, if the host is connected.
    void pass(protocol::FrameKind kind);

    void watch(std::vector<pollfd>& watched) const;
    void advance();
    /// Whether the engine there has been told to end, and has not yet.
    [[nodiscard]] bool isClosing() const { return !closing_.empty(); }

private:
    using Phase = protocol::HostState::Phase;
    struct Pending {
        protocol::Envelope request;
        Receiver receiver;
        StandIns standIns;
        bool isJob = false;
        std::optional<Translation> sent{}; ///< Set while the present connection has the request.
        unsigned losses = 0;
        std::optional<Stopwatch> sinceCancelled{};
        std::optional<Error> failure{};
    };

    void connect(bool copiesEngine);
    void disconnect();
    void follow(Connection& connection);
    void checkLife(Link& link);
    void sendWaiting(Connection& connection);
    void receive(const protocol::Frame& frame);
    void receiveAnswer(const protocol::Frame& frame);
    void lose(const Error& cause);
    void dropConnection(const std::string& cause);
    void giveUp(const Error& error);
    void deliverFailures();
    void enter(Phase phase, std::string message = {}, Progress progress = {});

    std::string name_;
    HostOptions options_;
    Receiver tell_;
    std::unique_ptr<Connection> connection_;
    std::list<std::unique_ptr<Connection>> closing_;
    std::optional<protocol::HostState> state_; ///< Empty until the first request or order.
    std::optional<Error> failure_;             ///< Set in the phase Failed.

    std::map<std::uint64_t, Pending> pending_;
    std::uint64_t lastNumber_ = 0;
    std::set<std::string> scratchFolders_;
    unsigned losses_ = 0; ///< How many connections were lost since the host last answered.
    bool isSlow_ = false;
    bool waitsWithoutLimit_ = false;
    Stopwatch sinceLost_;
    Stopwatch sincePing_;
};

} // namespace h5prism::service
