#pragma once

#include "engine/protocol/messages.hpp"

#include <QPointer>

#include <cstdint>
#include <optional>

namespace h5prism::ui {

class EngineClient;

/// How a request ended: with a reply, or else with a failure.
template <class Reply>
struct Outcome {
    std::optional<Reply> reply;
    protocol::Failure failure{};

    explicit operator bool() const { return reply.has_value(); }
};

/// Stands for a request in flight. Dropping it, or assigning another, cancels the request and
/// silences its callbacks. That is safe inside those callbacks, and after the client is gone.
class [[nodiscard]] Ticket {
public:
    Ticket() = default;
    Ticket(Ticket&& other) noexcept;
    Ticket& operator=(Ticket other) noexcept;
    ~Ticket();

    /// True until the outcome is delivered.
    [[nodiscard]] bool pending() const;
    /// Stops the request and still delivers its outcome: Cancelled, unless it had just finished.
    void cancel();

private:
    friend class EngineClient;
    Ticket(EngineClient* client, std::uint64_t id);
    [[nodiscard]] EngineClient& client() const;

    QPointer<QObject> client_;
    std::uint64_t id_ = 0;
};

} // namespace h5prism::ui
