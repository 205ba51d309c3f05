#include "engine/datasets/task_batch.hpp"

#include "engine/core/parallel.hpp"

#include <algorithm>
#include <utility>

namespace h5prism::datasets {

void TaskBatch::add(Task task) {
    constexpr std::size_t kMostWaiting = 256; // Each holds its datasets open.
    if (isSmall(task.bytes)) {
        waitingBytes_ += task.bytes;
        waiting_.push_back(std::move(task));
        if (waiting_.size() == kMostWaiting || waitingBytes_ > 4 * kLargeBytes * availableThreads()) finish();
        return;
    }
    finish();
    Job alone = job_.quiet();
    alone.onProgress = [&](Progress progress) {
        const long double share =
            static_cast<long double>(progress.done) / std::max<std::uint64_t>(progress.total, 1);
        report(done_ + static_cast<std::uint64_t>(share * task.storedBytes), done_ + task.storedBytes);
    };
    task.work(alone);
    done_ += task.storedBytes;
    if (task.then) task.then();
}

void TaskBatch::finish() {
    const std::vector<Task> tasks = std::exchange(waiting_, {});
    waitingBytes_ = 0;
    const Job quiet = job_.quiet();
    // A pass inside a parallel loop never waits for memory, so only as many run as the budget has room for.
    const auto threads =
        std::clamp<std::uint64_t>(job_.hostBudget() / (4 * kLargeBytes), 1, availableThreads());
    parallelFor(tasks.size(), static_cast<unsigned>(threads), [&](std::uint64_t index, unsigned /*worker*/) {
        quiet.throwIfStopped();
        tasks[index].work(quiet);
        const std::scoped_lock lock(progressMutex_);
        done_ += tasks[index].storedBytes;
        report(done_, done_);
    });
    for (const Task& task : tasks) {
        if (task.then) task.then();
    }
}

void TaskBatch::report(std::uint64_t done, std::uint64_t atLeast) const {
    if (job_.onProgress) job_.onProgress({done, std::max(expectedBytes_, atLeast)});
}

} // namespace h5prism::datasets
