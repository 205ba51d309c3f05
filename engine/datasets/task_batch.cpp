#include "engine/datasets/task_batch.hpp"

#include "engine/core/parallel.hpp"
#include "engine/core/ranks.hpp"

#include <algorithm>
#include <utility>

namespace h5prism::datasets {

void TaskBatch::add(Task task) {
    constexpr std::size_t kMostWaiting = 256; // Each holds its datasets open.
    if (isSmall(task.bytes)) {
        waitingBytes_ += task.bytes;
        waiting_.push_back(std::move(task));
        if (waiting_.size() == kMostWaiting || waitingBytes_ > 4 * kLargeBytes * ranks::plannedThreads())
            finish();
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
    if (tasks.empty()) return;
    const std::size_t first = tasks.size() * ranks::self() / ranks::count();
    const std::size_t end = tasks.size() * (ranks::self() + 1) / ranks::count();
    runOwn(std::span(tasks).subspan(first, end - first));
    if (ranks::count() > 1) {
        Letter own;
        for (std::size_t index = first; index < end; ++index) {
            own.put(index);
            tasks[index].carry(own);
        }
        ranks::tellAll("which datasets to read\n" + std::to_string(tasks.size()), std::move(own),
                       [&](Letter& letter) {
                           while (letter.hasMore()) tasks.at(letter.take<std::size_t>()).carry(letter);
                       });
    }
    for (const Task& task : tasks) {
        if (task.then) task.then();
    }
}

void TaskBatch::runOwn(std::span<const Task> tasks) {
    const ranks::Alone alone;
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
}

void TaskBatch::report(std::uint64_t done, std::uint64_t atLeast) const {
    if (job_.onProgress) job_.onProgress({done, std::max(expectedBytes_, atLeast)});
}

} // namespace h5prism::datasets
