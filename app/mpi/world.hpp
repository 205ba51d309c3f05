#pragma once

#include "engine/core/stopwatch.hpp"

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace h5prism::mpi {

/// Messages on one channel from one rank arrive in order.
enum class Channel : std::uint8_t { Data, Heartbeat, Failure, End };

/// The only code that calls MPI. Its blocking calls keep a core busy, so none is used while a job runs.
class World {
public:
    /// Starts MPI. The process must not fork afterwards.
    World();
    World(const World&) = delete;
    World& operator=(const World&) = delete;
    ~World();

    [[nodiscard]] unsigned rank() const;
    [[nodiscard]] unsigned size() const;
    [[nodiscard]] static std::string nodeName();

    /// Returns every rank's bytes, one after another. All ranks must give the same number of bytes.
    [[nodiscard]] std::string gatherAll(const std::string& own);

    void send(unsigned rank, Channel channel, std::string bytes = {});
    /// The next message, if all of it has come. Without `rank`, it may be from any. Until it has come, ask
    /// for the same rank on that channel.
    [[nodiscard]] std::optional<std::string> receive(Channel channel, std::optional<unsigned> rank = {});
    /// Frees the messages that have been received. Call it often.
    void advance();
    /// How long to sleep before looking again. It grows while nothing happens.
    [[nodiscard]] std::chrono::microseconds pause() const;
    void noteActivity() { sinceActivity_ = {}; }

    /// Drops what is still on its way, and ends MPI. It aborts if another rank has not come within `seconds`.
    void finish(double seconds, int abortStatus);
    /// Has the launcher kill all ranks.
    [[noreturn]] static void abort(int status);

private:
    struct State;

    std::unique_ptr<State> state_;
    Stopwatch sinceActivity_;
};

} // namespace h5prism::mpi
