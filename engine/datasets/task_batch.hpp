#pragma once

#include "engine/core/job.hpp"

#include <mutex>
#include <span>
#include <vector>

namespace h5prism {
class Letter;
}

namespace h5prism::datasets {

/// Runs a job's passes over many datasets. A large one gets all cores, while small ones are gathered and run
/// side by side, each on one core of one rank.
class TaskBatch {
public:
    struct Task {
        /// The size of the values that it goes through.
        std::uint64_t bytes = 0;
        /// What it counts for in the progress: its values' size in the file.
        std::uint64_t storedBytes = 0;
        /// It may run on any thread, so the files that it reads must be open already.
        std::function<void(const Job&)> work;
        /// Writes what the work has found to a letter, or reads it on a rank that did not do the work.
        std::function<void(Letter&)> carry;
        /// If set, it is called after the work, on the caller's thread and in the order of the tasks.
        std::function<void()> then{};
    };

    /// The job must outlive it. The progress counts up to `expectedBytes`, or further if it must.
    TaskBatch(const Job& job, std::uint64_t expectedBytes) : job_(job), expectedBytes_(expectedBytes) {}

    [[nodiscard]] static bool isSmall(std::uint64_t bytes) { return bytes < kLargeBytes; }
    void add(Task task);
    /// Runs the tasks that are waiting.
    void finish();

private:
    static constexpr std::uint64_t kLargeBytes = 8U << 20;

    /// Runs the tasks of this rank, side by side.
    void runOwn(std::span<const Task> tasks);
    void report(std::uint64_t done, std::uint64_t atLeast) const;

    const Job& job_;
    std::uint64_t expectedBytes_;
    std::vector<Task> waiting_;
    std::uint64_t waitingBytes_ = 0;
    std::mutex progressMutex_;
    std::uint64_t done_ = 0;
};

} // namespace h5prism::datasets
