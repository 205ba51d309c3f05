#pragma once

#include "engine/core/job.hpp"
#include "engine/hdf5/objects/object.hpp"

#include <map>
#include <mutex>
#include <span>

namespace h5prism::hdf5 {

/// Remembers what is read from one open file, so that a second look can tell whether a writer touched it.
/// Usable from any thread.
class Witness {
public:
    explicit Witness(SourceFile file) : file_(std::move(file)) {}

    /// Notes stored values that were read at `address`.
    void noteBytes(std::uint64_t address, std::span<const std::byte> bytes);
    /// Inside the gate: notes the layout of a dataset that was just opened.
    void noteLayout(const Object& dataset);
    /// Something was read, from this file or its sources, that no witness could note.
    void noteUnseenRead() { hasUnseenReads_ = true; }
    [[nodiscard]] bool hasUnseenReads() const { return hasUnseenReads_; }

    /// Throws FileChanged unless the file is unchanged, or `allWasSeen` and all that was noted is the same in
    /// it now. Call it once reading has ended.
    void lookAgain(bool allWasSeen, const Job& job) const;

private:
    struct Read {
        std::uint64_t address;
        std::uint64_t size;
        std::size_t hash;
    };

    [[nodiscard]] bool findsTheSame(const Job& job) const;

    SourceFile file_;
    mutable std::mutex mutex_;
    std::vector<Read> reads_;
    std::map<std::string, std::optional<std::size_t>> layouts_; // By path.
    bool hasLayouts_ = true;
    std::atomic<bool> hasUnseenReads_ = false;
};

} // namespace h5prism::hdf5
