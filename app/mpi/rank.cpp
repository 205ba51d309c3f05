#include "app/mpi/rank.hpp"

#include "app/cli/commands.hpp"
#include "app/cli/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>

namespace h5prism::mpi {
namespace {

constexpr int kFailed = static_cast<int>(cli::Exit::Failed);
/// The time that a cancelled command gets to end, beyond --wait.
constexpr double kGraceSeconds = 5;

volatile std::sig_atomic_t wasInterrupted = 0;

} // namespace

Rank::Rank(World& world, CommandProcess& command, bool json)
    : world_(world), command_(command), relay_(world, command.letters()), json_(json) {
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { wasInterrupted = 1; });
}

double Rank::advance() {
    // A job that was suspended as a whole must not count that time against its ranks.
    constexpr double kLongestStep = 0.1;
    const Stopwatch stopwatch;
    std::array watched{relay_.awaitedEvents(), command_.awaitedEvents()};
    const timespec pause{0, std::chrono::nanoseconds(world_.pause()).count()};
    ppoll(watched.data(), watched.size(), &pause, nullptr);
    relay_.advance(watched[0].revents);
    command_.advance(watched[1].revents);
    // While letters flow, their transfers come first.
    if (watched[0].revents == 0) world_.advance();

    const double seconds = std::min(stopwatch.seconds(), kLongestStep);
    watchCommand(seconds);
    watchNextRank(seconds);
    return seconds;
}

void Rank::watchCommand(double seconds) {
    stoppedSeconds_ = CommandProcess::isStopped() ? stoppedSeconds_ + seconds : 0;
    if (first_) return;
    if (wasInterrupted != 0) fail({Status::Cancelled, "Cancelled"});
    else if (const std::optional<Error>& failure = command_.failure()) fail(*failure);
    else if (stoppedSeconds_ > command_.waitSeconds())
        fail({Status::EngineStopped,
              fmt::format("A process has been stopped for {} s", command_.waitSeconds())});
}

void Rank::watchNextRank(double seconds) {
    const unsigned count = world_.size();
    if (count == 1) return;
    if (sinceHeartbeat_.seconds() > std::min(1.0, command_.waitSeconds() / 4)) {
        world_.send((world_.rank() + count - 1) % count, Channel::Heartbeat);
        sinceHeartbeat_ = {};
    }
    const unsigned next = (world_.rank() + 1) % count;
    silentSeconds_ = world_.receive(Channel::Heartbeat, next) ? 0 : silentSeconds_ + seconds;
    // A short --wait is meant for libhdf5, and a busy node may keep a rank from its turn for a moment.
    const double patience = std::max(2.0, command_.waitSeconds());
    if (silentSeconds_ <= patience || isRankLost_) return;
    const Error lost(Status::EngineStopped, fmt::format("Rank {} has not answered for {} s", next, patience));
    if (next == 0) abortWith(lost);
    tell({protocol::Failure::of(lost), true});
}

void Rank::fail(Error error) {
    if (error.status() == Status::EngineStopped || error.status() == Status::GpuError) {
        error = {error.status(),
                 fmt::format("{} (rank {}, on {})", error.what(), world_.rank(), World::nodeName()),
                 error.remedy()};
    }
    tell({protocol::Failure::of(error)});
}

void Rank::tell(const Report& report) {
    if (!first_) first_ = report;
    isRankLost_ |= report.isRankLost;
    if (world_.rank() != 0) world_.send(0, Channel::Failure, protocol::encode(report));
}

void Rank::endCommand() {
    command_.cancel();
    for (double seconds = 0; !command_.exitStatus(); seconds += advance()) {
        if (seconds > kGraceSeconds + command_.waitSeconds()) command_.kill();
    }
}

int Rank::lead() {
    while (!command_.exitStatus() && !first_) {
        advance();
        if (const auto bytes = world_.receive(Channel::Failure)) tell(protocol::decode<Report>(*bytes));
    }
    endCommand();
    // A command that succeeded had all that it needed, whatever became of the other ranks afterwards.
    if (command_.failure()) cli::report(first_.value().failure.error(), json_);
    const int status = command_.exitStatus().value();
    if (isRankLost_) World::abort(status);
    for (unsigned rank = 1; rank < world_.size(); ++rank) world_.send(rank, Channel::End);
    world_.finish(kGraceSeconds + command_.waitSeconds(), status);
    return status;
}

int Rank::follow() {
    for (double unanswered = 0; !world_.receive(Channel::End, 0);) {
        const double seconds = advance();
        unanswered += isRankLost_ ? seconds : 0;
        // Rank 0 has not acted on our report, so it has stopped too, and nobody has noticed.
        if (unanswered > 2 * (kGraceSeconds + command_.waitSeconds()))
            abortWith(first_.value().failure.error());
    }
    // The job is over, so nothing that happens now is a failure, and the next rank's heartbeat has ended.
    first_.emplace();
    isRankLost_ = true;
    endCommand();
    // This waits twice as long as rank 0 does, so that rank 0, which knows the exit status, aborts first.
    world_.finish(2 * (kGraceSeconds + command_.waitSeconds()), kFailed);
    return 0;
}

int Rank::run() { return world_.rank() == 0 ? lead() : follow(); }

void Rank::abortWith(const Error& error) const {
    cli::report(error, json_);
    World::abort(kFailed);
}

} // namespace h5prism::mpi
