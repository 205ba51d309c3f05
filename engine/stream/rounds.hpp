#pragma once

#include "engine/core/ranks.hpp"

namespace h5prism::stream {

/// How the ranks of an MPI job go through the batches of a shared trip. In each round, every rank takes a run
/// of batches that follows the run of the rank before it. The ranks then send their letters, and read them
/// one round later, so that a rank that is a little slower holds nobody up.
struct Rounds {
    std::uint64_t batches = 0;
    /// The bytes that all of them read.
    std::uint64_t inputBytes = 0;
    /// A rank works on one batch at a time.
    bool isSerial = false;
    /// The memory for the letters that a rank writes in one round.
    std::uint64_t letterBytes = 0;
    std::span<ranks::Mailing* const> mailings{};

    /// Calls `work(first, end)` for each of this rank's runs, and then `check`. If either throws on any rank,
    /// all throw the error of the earliest batch.
    void run(const std::function<void(std::uint64_t, std::uint64_t)>& work,
             const std::function<void()>& check) const;

private:
    [[nodiscard]] std::uint64_t longestRun() const;
    void send(const std::optional<Error>& failure) const;
    /// Reads one round's letters. Once there is a failure, it only takes them in.
    void receive(std::optional<Error>& failure) const;
};

} // namespace h5prism::stream
