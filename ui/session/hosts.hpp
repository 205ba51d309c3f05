#pragma once

#include "engine/protocol/hosts.hpp"
#include "ui/client/engine_client.hpp"

#include <map>
#include <optional>

namespace h5prism::ui {

class LogModel;

/// The connections to ssh hosts. The engine makes one when a request first names a file there.
class Hosts : public QObject {
    Q_OBJECT

public:
    using Phase = protocol::HostState::Phase;

    struct Connection {
        protocol::HostState state;
        /// What ssh waits to be told.
        std::optional<protocol::HostPrompt> prompt{};
        /// The user has ended it, or has seen that it failed.
        bool isDismissed = false;
    };

    Hosts(EngineClient& engine, LogModel& log);

    [[nodiscard]] const std::map<std::string, Connection>& all() const { return connections_; }
    [[nodiscard]] bool isIn(const std::string& host, Phase phase) const;
    /// Whether a request for this file is answered without connecting or waiting for a connection.
    [[nodiscard]] bool canReach(const std::string& file) const;
    /// Whether requests wait for any host.
    [[nodiscard]] bool isWaiting() const;

    /// Tries now, if the connection has failed or is lost.
    void retry(const std::string& host);
    void answer(const std::string& host, const std::string& text);
    void copyEngine(const std::string& host);
    /// Also gives up an attempt to connect.
    void disconnectFrom(const std::string& host);
    void dismiss(const std::string& host);

    /// While a dialog shows a host's news, the window behind it does not.
    [[nodiscard]] const std::string& inDialog() const { return inDialog_; }
    void setInDialog(const std::string& host);

signals:
    void changed(const std::string& host);
    /// A host that had failed is tried again, so what failed with it can be asked for again.
    void retried(const std::string& host);

private:
    void receive(const protocol::HostState& state);
    /// Sends the order, and takes the phase that it leads to for granted.
    void order(const protocol::HostOrder& order, Phase phase, const std::string& message);

    EngineClient& engine_;
    LogModel& log_;
    std::map<std::string, Connection> connections_;
    std::string inDialog_;
};

} // namespace h5prism::ui
