#include "engine/service/supervisor.hpp"

#include <fmt/format.h>

#include <sys/wait.h>

#include <cmath>
#include <csignal>
#include <cstring>
#include <vector>

namespace h5prism::service {
namespace {

using protocol::Frame;
using protocol::FrameKind;

constexpr std::chrono::milliseconds kCancelGrace{100};
constexpr int kTickMilliseconds = 20;
/// The watchdog also runs when nothing is pending, because the handler of a cancelled request may still hang.
constexpr int kIdleTickMilliseconds = 250;

const Error kCancelled(Status::Cancelled, "Cancelled");

std::string describeExit(int status) {
    if (!WIFSIGNALED(status)) return fmt::format("The engine ended with exit status {}", WEXITSTATUS(status));
    if (WTERMSIG(status) == SIGKILL) return "The engine was killed, perhaps because memory ran out";
    return fmt::format("The engine ended on a signal: {}", strsignal(WTERMSIG(status)));
}

} // namespace

Supervisor::Supervisor(const Router& router, const WorkerOptions& options, std::function<void(Frame)> deliver)
    : router_(router), options_(options), deliver_(std::move(deliver)) {}

void Supervisor::startWorker() {
    try {
        worker();
    } catch (const Error&) {
        return; // The first request tries again, and reports the failure.
    }
}

void Supervisor::submit(Frame frame) {
    switch (frame.kind) {
    case FrameKind::Request: accept({std::move(frame)}); break;
    case FrameKind::Cancel: cancel(frame.id); break;
    case FrameKind::Restart:
        watchdog_.forgetDamage();
        replaceWorker({Status::Ok, "The engine was restarted on request"}, false);
        break;
    case FrameKind::Wait: waitWithoutLimit(); break;
    case FrameKind::Skip:
        waitsWithoutLimit_ = false;
        if (isSlow_) stopWorkerFor(Watchdog::Fault::Slowness);
        break;
    default: throw Error(Status::InvalidArgument, "The engine was sent a message that only it may send");
    }
}

void Supervisor::waitWithoutLimit() {
    waitsWithoutLimit_ = true;
    if (watchdog_.forgetSlowness())
        replaceWorker({Status::Ok, "The engine was restarted to wait for libhdf5"}, true);
}

void Supervisor::accept(Pending request) {
    const std::uint64_t id = request.frame.id;
    if (pending_.contains(id)) throw Error(Status::InvalidArgument, "Two requests have the same id");
    try {
        request.isJob = router_.find(protocol::decode<protocol::Envelope>(request.frame.payload).name).isJob;
        worker().send(request.frame);
        pending_.emplace(id, std::move(request));
    } catch (const Error& error) {
        fail(id, error);
    }
}

void Supervisor::cancel(std::uint64_t id) {
    const auto found = pending_.find(id);
    if (found == pending_.end() || found->second.deadline || found->second.isCommitting) return;
    found->second.deadline = Clock::now() + kCancelGrace;
    worker().send({FrameKind::Cancel, id});
}

void Supervisor::allowCommit(std::uint64_t id) {
    Pending& request = pending_.at(id);
    if (request.deadline) return;
    request.isCommitting = true;
    worker().send({FrameKind::Commit, id});
}

int Supervisor::wait(std::initializer_list<int> descriptors, const std::vector<pollfd>& others) {
    std::vector<pollfd> watched{worker_ ? worker_->awaitedEvents() : pollfd{-1, 0, 0}};
    for (const int descriptor : descriptors) watched.push_back({descriptor, POLLIN, 0});
    watched.insert(watched.end(), others.begin(), others.end());
    poll(watched.data(), watched.size(), idle() ? kIdleTickMilliseconds : kTickMilliseconds);

    if (worker_) watchWorker(watched.front().revents);
    expireCancelled();
    for (const pollfd& other : std::span(watched).subspan(1, descriptors.size())) {
        if (other.revents != 0) return other.fd;
    }
    return -1;
}

void Supervisor::finish() {
    for (const auto& [id, request] : pending_) cancel(id);
    while (!idle()) wait();
}

void Supervisor::receive(Frame frame) {
    if (frame.kind == FrameKind::Restarted) {
        const Error error = protocol::decode<protocol::Failure>(frame.payload).error();
        if (pending_.contains(frame.id)) fail(frame.id, error);
        return replaceWorker(error, true);
    }
    if (frame.kind != FrameKind::Log && !pending_.contains(frame.id)) return;
    if (frame.kind == FrameKind::Commit) return allowCommit(frame.id);
    if (frame.kind == FrameKind::Reply || frame.kind == FrameKind::Failure) pending_.erase(frame.id);
    deliver_(std::move(frame));
}

void Supervisor::fail(std::uint64_t id, const Error& error) {
    pending_.erase(id);
    deliver_({FrameKind::Failure, id, encode(protocol::Failure::of(error))});
}

void Supervisor::expireCancelled() {
    const Clock::time_point now = Clock::now();
    for (auto next = pending_.begin(); next != pending_.end();) {
        const auto& [id, request] = *next++;
        if (request.deadline && *request.deadline <= now) fail(id, kCancelled);
    }
}

void Supervisor::watchWorker(short events) {
    using Finding = Watchdog::Finding;
    using Fault = Watchdog::Fault;
    const Finding finding = watchdog_.examine(worker_->pid(), options_.slowSeconds,
                                              waitsWithoutLimit_ ? HUGE_VAL : options_.waitSeconds);
    announceSlowness(finding == Finding::Slow);
    if (finding == Finding::Hung || finding == Finding::TooSlow) {
        stopWorkerFor(finding == Finding::Hung ? Fault::Hang : Fault::Slowness);
    } else if (std::optional<Frame> frame = worker_->exchange(events)) {
        receive(std::move(*frame));
    } else if (worker_->ended()) {
        const int status = worker_->stop();
        if (Watchdog::crashed(status)) stopWorkerFor(Fault::Crash);
        else replaceWorker({Status::EngineStopped, describeExit(status)}, false);
    }
}

void Supervisor::stopWorkerFor(Watchdog::Fault fault) {
    worker_->stop();
    const Error reason = watchdog_.blame(fault);
    replaceWorker(reason, reason.status() != Status::EngineStopped);
}

void Supervisor::announceSlowness(bool isSlow) {
    if (std::exchange(isSlow_, isSlow) == isSlow) return;
    deliver_({FrameKind::Slow, 0,
              isSlow ? watchdog_.subject() + " is slow to read: libhdf5 is still working on it" : ""});
}

void Supervisor::replaceWorker(const Error& reason, bool isCauseKnown) {
    worker_.reset();
    announceSlowness(false);
    deliver_({FrameKind::Restarted, 0, encode(protocol::Failure::of(reason))});

    // If the cause is known, every request runs again, and only those that reach the damaged object fail. If
    // it is not, jobs do not run again, because one of them may have used up the memory.
    const bool isEngineFault =
        reason.status() == Status::EngineStopped || reason.status() == Status::GpuError;
    for (auto& [id, request] : std::exchange(pending_, {})) {
        if (request.deadline) {
            fail(id, kCancelled);
        } else if (request.isCommitting) {
            // Its file may be in place already, and a dataset that replaces itself would be converted twice.
            fail(id,
                 {Status::EngineStopped,
                  fmt::format("{}. The result was just being put in place, so its file is either complete "
                              "or as it was",
                              reason.what())});
        } else if ((request.isJob && !isCauseKnown) || (isEngineFault && request.wasRetried)) {
            fail(id, {Status::EngineStopped, reason.what()});
        } else {
            request.wasRetried |= isEngineFault;
            accept(std::move(request));
        }
    }
}

WorkerProcess& Supervisor::worker() {
    return worker_ ? *worker_ : worker_.emplace(router_, options_, watchdog_);
}

} // namespace h5prism::service
