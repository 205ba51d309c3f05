#pragma once

#include "app/mpi/command_process.hpp"
#include "app/mpi/relay.hpp"

namespace h5prism::mpi {

/// Sees one rank's command through: it passes on the letters, and ends the job on all ranks together.
///
/// The outcome of rank 0's command is that of the job. A failure elsewhere goes to rank 0, which cancels its
/// command and prints that failure. Each rank also listens for the heartbeat of the next, so that one which
/// has stopped altogether is noticed.
class Rank {
public:
    Rank(World& world, CommandProcess& command, bool json);

    /// Returns this process's exit status. Only that of rank 0 tells the outcome, so that the launcher has
    /// only one to report.
    [[nodiscard]] int run();

private:
    /// What rank 0 is told.
    struct Report {
        protocol::Failure failure;
        /// A rank does not answer, so the job cannot end in the ordinary way.
        bool isRankLost = false;
    };

    /// Sleeps until there may be something to do, and does it. Returns the seconds that this took.
    double advance();
    void watchCommand(double seconds);
    void watchNextRank(double seconds);
    void fail(Error error);
    void tell(const Report& report);
    /// Cancels the command, and waits for it to end.
    void endCommand();
    [[nodiscard]] int lead();
    [[nodiscard]] int follow();
    [[noreturn]] void abortWith(const Error& error) const;

    World& world_;
    CommandProcess& command_;
    Relay relay_;
    bool json_;
    /// The first failure that this rank has met, or on rank 0 has been told of.
    std::optional<Report> first_;
    bool isRankLost_ = false;
    double stoppedSeconds_ = 0;
    double silentSeconds_ = 0;
    Stopwatch sinceHeartbeat_;
};

} // namespace h5prism::mpi
