#include "engine/service/ssh/host.hpp"

#include "engine/service/ssh/enum_count.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace h5prism::service {
namespace {

using protocol::Failure;
using protocol::Frame;
using protocol::FrameKind;
using Step = Connection::Step;

constexpr double kPingSeconds = 2;
constexpr double kStalledSeconds = 6;
constexpr double kLostSeconds = 60;
/// How long a host has to say whether a cancelled job has written its file.
constexpr double kCancelSeconds = 3;
constexpr unsigned kWindowRetries = 25;
constexpr unsigned kCommandRetries = 4;
/// A view's request is given up after this many lost connections, because it may be what ends them.
constexpr unsigned kMostLossesOfView = 3;

const Error kCancelled(Status::Cancelled, "Cancelled");

double secondsBeforeRetry(unsigned losses) { return std::min(0.1 * std::pow(3, losses - 1), 30.0); }

Failure checkedFailure(std::string_view bytes) {
    auto failure = protocol::decode<Failure>(bytes);
    if (failure.status > Status::Internal) failure.status = Status::Internal;
    if (static_cast<std::size_t>(failure.remedy) >= enumCount<Remedy>()) failure.remedy = Remedy::None;
    return failure;
}

Error jobInDoubt(const std::string& cause) {
    return {
        Status::EngineStopped,
        cause +
            ". The job is not run again. If it writes a file there, that is either complete or as it was"};
}

} // namespace

Host::Host(std::string name, const HostOptions& options, Receiver tell)
    : name_(std::move(name)), options_(options), tell_(std::move(tell)) {}

std::uint64_t Host::ask(protocol::Envelope request, Receiver receiver, StandIns standIns) {
    if (!state_) connect(false);
    const bool isJob = findRequestKind(request.name)->purpose == protocol::Purpose::Job;
    pending_.emplace(++lastNumber_, Pending{.request = std::move(request),
                                            .receiver = std::move(receiver),
                                            .standIns = std::move(standIns),
                                            .isJob = isJob,
                                            .failure = failure_});
    return lastNumber_;
}

void Host::cancel(std::uint64_t number) {
    const auto found = pending_.find(number);
    if (found == pending_.end() || found->second.sinceCancelled) return;
    Pending& request = found->second;
    request.sinceCancelled.emplace();
    // Only the host knows whether a job is past cancelling, so its answer is awaited.
    const bool isInDoubt = request.sent && request.isJob;
    if (request.sent)
        connection_->link().send({FrameKind::Cancel, number, std::string(isInDoubt ? "" : kUnwanted)});
    if (!isInDoubt && !request.failure) request.failure = kCancelled;
}

void Host::obey(const protocol::HostOrder& order) {
    using Action = protocol::HostOrder::Action;
    if (order.action == Action::Disconnect) return disconnect();
    if (!connection_ && order.action != Action::Answer) {
        losses_ = failure_ ? 0 : losses_;
        return connect(order.action == Action::CopyEngine);
    }
    if (connection_ && order.action == Action::CopyEngine) connection_->copyEngine();
    if (connection_ && order.action == Action::Answer) connection_->answer(order.answer);
}

void Host::pass(FrameKind kind) {
    if (kind != FrameKind::Restart) waitsWithoutLimit_ = kind == FrameKind::Wait;
    if (connection_ && connection_->step() == Step::Open) connection_->link().send({kind});
}

void Host::connect(bool copiesEngine) {
    failure_.reset();
    if (losses_ == 0) enter(Phase::Connecting, "Connecting to " + name_);
    const auto tell = [this](Frame frame) {
        if (frame.kind == FrameKind::HostState && state_) frame.payload = encode(*state_);
        tell_(std::move(frame));
    };
    try {
        connection_ = std::make_unique<Connection>(name_, options_, copiesEngine, tell);
    } catch (const Error& error) {
        giveUp(error);
    }
}

void Host::disconnect() {
    const bool needsEngine = connection_ && connection_->step() == Step::NeedsEngine;
    const Error reason = needsEngine ? Error(Status::NotSupported, connection_->need())
                                     : Error(Status::FileIo, "The connection to " + name_ + " was closed");
    if (connection_ && connection_->step() == Step::Open) {
        connection_->close();
        closing_.push_back(std::move(connection_));
        scratchFolders_.clear();
    }
    dropConnection(reason.what());
    giveUp(reason);
}

void Host::watch(std::vector<pollfd>& watched) const {
    if (connection_) connection_->watch(watched);
    for (const auto& each : closing_) each->watch(watched);
}

void Host::advance() {
    closing_.remove_if([](const std::unique_ptr<Connection>& each) {
        try {
            each->advance();
            return false;
        } catch (const Error&) {
            return true;
        }
    });
    if (!connection_ && !failure_ && losses_ != 0 && sinceLost_.seconds() > secondsBeforeRetry(losses_))
        connect(false);
    try {
        if (connection_) follow(*connection_);
    } catch (...) {
        lose(currentError());
    }
    deliverFailures();
}

void Host::follow(Connection& connection) {
    const bool wasOpen = connection.step() == Step::Open;
    connection.advance();
    if (connection.step() == Step::NeedsEngine)
        enter(Phase::NeedsEngine, connection.need(), connection.copied());
    if (connection.step() == Step::Copying)
        enter(Phase::Copying, "Copying the engine to " + name_, connection.copied());
    if (connection.step() != Step::Open) return;

    if (!wasOpen) {
        for (const std::string& folder : scratchFolders_)
            connection.link().send({FrameKind::Claim, 0, folder});
        if (waitsWithoutLimit_) connection.link().send({FrameKind::Wait});
    }
    checkLife(connection.link());
    while (const std::optional<Frame> frame = connection.nextFrame()) receive(*frame);
    if (!connection.link().ended()) sendWaiting(connection);
}

void Host::checkLife(Link& link) {
    const double silence = link.silentSeconds();
    if (silence > kLostSeconds)
        throw Error(Status::FileIo, fmt::format("It has said nothing for {} s", kLostSeconds));
    if (silence > kStalledSeconds) enter(Phase::Stalled, name_ + " is not answering");
    else enter(Phase::Connected, "Connected to " + name_);
    if (sincePing_.seconds() < kPingSeconds) return;
    sincePing_ = {};
    link.send({FrameKind::Ping});
}

void Host::sendWaiting(Connection& connection) {
    for (auto& [number, pending] : pending_) {
        // A job would fail if the connection proved to be lost.
        const bool isHeldBack = pending.isJob && connection.link().silentSeconds() > kStalledSeconds;
        if (pending.sent || pending.failure || isHeldBack) continue;
        try {
            protocol::Envelope request = pending.request;
            Translation translation(name_, connection.folders(), request, pending.standIns);
            for (const std::string& folder : translation.scratchFolders()) {
                if (scratchFolders_.insert(folder).second)
                    connection.link().send({FrameKind::Claim, 0, folder});
            }
            connection.link().send({FrameKind::Request, number, encode(request)});
            pending.sent = std::move(translation);
        } catch (const Error& error) {
            pending.failure = error;
        }
    }
}

void Host::receive(const Frame& frame) {
    const std::string speaker = name_ + ": ";
    switch (frame.kind) {
    case FrameKind::Reply:
    case FrameKind::Partial:
    case FrameKind::Progress:
    case FrameKind::Failure: return receiveAnswer(frame);
    case FrameKind::Ping: losses_ = 0; return;
    case FrameKind::Slow:
        isSlow_ = !frame.payload.empty();
        return tell_({frame.kind, 0, isSlow_ ? speaker + frame.payload : ""});
    case FrameKind::Log: {
        auto line = protocol::decode<protocol::LogLine>(frame.payload);
        line.level = std::min(line.level, LogLevel::Error);
        line.message = speaker + line.message;
        return tell_({frame.kind, 0, encode(line)});
    }
    case FrameKind::Restarted: {
        Failure reason = checkedFailure(frame.payload);
        const std::string said = reason.message;
        for (const auto& [number, pending] : pending_) {
            if (pending.sent && reason.message == said) reason.message = pending.sent->sentence(said);
        }
        if (reason.message == said) reason.message = speaker + said;
        return tell_({frame.kind, 0, encode(reason)});
    }
    default: throw Error(Status::InvalidArgument, "It sent a message that only a client may send");
    }
}

void Host::receiveAnswer(const Frame& frame) {
    const auto found = pending_.find(frame.id);
    if (found == pending_.end() || found->second.failure) return;
    Pending& request = found->second;
    if (!request.sent) return;
    Frame answer{frame.kind};
    try {
        if (frame.kind == FrameKind::Progress) {
            const auto progress = protocol::decode<Progress>(frame.payload);
            answer.payload =
                protocol::encode(Progress{std::min(progress.done, progress.total), progress.total});
        } else if (frame.kind == FrameKind::Failure) {
            Failure failure = checkedFailure(frame.payload);
            failure.status = failure.status == Status::Ok ? Status::Internal : failure.status;
            failure.message = request.sent->sentence(failure.message);
            answer.payload = encode(failure);
        } else {
            answer.payload = request.sent->reply(frame.payload);
        }
        static_cast<void>(answer.header()); // Longer names may have taken it past the limit.
    } catch (...) {
        request.failure.emplace(Status::ReadFailed, fmt::format("Cannot use the reply from {}: {}", name_,
                                                                currentError().what()));
        return;
    }
    if (frame.kind == FrameKind::Progress || frame.kind == FrameKind::Partial)
        return request.receiver(std::move(answer));
    losses_ = 0;
    pending_.extract(found).mapped().receiver(std::move(answer));
}

void Host::lose(const Error& cause) {
    const bool wasOpen = connection_->step() == Step::Open;
    const bool mayRetry = (wasOpen || losses_ != 0) && !connection_->wasRefused() &&
                          cause.status() != Status::NotSupported &&
                          losses_ < (options_.isForWindow ? kWindowRetries : kCommandRetries);
    const std::string message = wasOpen
                                    ? fmt::format("The connection to {} was lost: {}", name_, cause.what())
                                    : fmt::format("Cannot connect to {}: {}", name_, cause.what());
    dropConnection(message);
    if (!mayRetry)
        return giveUp({cause.status() == Status::NotSupported ? cause.status() : Status::FileIo, message});
    ++losses_;
    sinceLost_ = {};
    enter(Phase::Lost, message);
}

void Host::dropConnection(const std::string& cause) {
    connection_.reset();
    if (std::exchange(isSlow_, false)) tell_({FrameKind::Slow});
    for (auto& [number, request] : pending_) {
        if (!std::exchange(request.sent, std::nullopt) || request.failure) continue;
        if (request.isJob) request.failure = jobInDoubt(cause);
        else if (++request.losses == kMostLossesOfView) request.failure.emplace(Status::EngineStopped, cause);
    }
}

void Host::giveUp(const Error& error) {
    failure_ = error;
    for (auto& [number, request] : pending_) {
        if (!request.failure) request.failure = error;
    }
    enter(Phase::Failed, error.what());
}

void Host::deliverFailures() {
    // A receiver may add or cancel requests, so the search starts anew after each call of one.
    for (auto next = pending_.begin(); next != pending_.end();) {
        Pending& request = next->second;
        if (!request.failure && request.sinceCancelled && request.sinceCancelled->seconds() > kCancelSeconds)
            request.failure = jobInDoubt(name_ + " has not confirmed that the job was cancelled");
        if (!request.failure) {
            ++next;
            continue;
        }
        const Frame failure{FrameKind::Failure, 0, encode(Failure::of(*request.failure))};
        pending_.extract(next).mapped().receiver(failure);
        next = pending_.begin();
    }
}

void Host::enter(Phase phase, std::string message, Progress progress) {
    const bool isKnown = state_ && state_->phase == phase && state_->message == message &&
                         state_->progress.done == progress.done;
    if (isKnown) return;
    state_ = {name_, phase, std::move(message), progress};
    tell_({FrameKind::HostState, 0, encode(*state_)});
}

} // namespace h5prism::service
