#include "engine/core/parallel.hpp"

#include "engine/core/current_job.hpp"
#include "engine/core/engine.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>

namespace h5prism {
namespace {

thread_local bool isWorker = false;

} // namespace

unsigned availableThreads() { return isWorker ? 1 : engine().threads(); }

void parallelFor(std::uint64_t count, unsigned threads,
                 const std::function<void(std::uint64_t, unsigned)>& body) {
    const auto workers =
        static_cast<unsigned>(std::min<std::uint64_t>(count, std::min(threads, availableThreads())));
    if (workers <= 1) {
        for (std::uint64_t index = 0; index < count; ++index) body(index, 0);
        return;
    }

    const Job job = CurrentJob::get().quiet(); // So that a worker that waits for a server can be stopped.
    std::atomic<std::uint64_t> next = 0;
    std::mutex failureMutex;
    std::exception_ptr failure;
    std::uint64_t failedIndex = count;
    // Each worker starts two more, so the last one starts long before a single thread could start them all.
    const std::function<void(unsigned)> work = [&](unsigned worker) {
        isWorker = true;
        const CurrentJob current(job);
        std::array<std::jthread, 2> others;
        std::uint64_t index = count;
        try {
            for (unsigned i = 0; i < others.size(); ++i) {
                const unsigned other = (2 * worker) + 1 + i;
                if (other < workers && next < count) others[i] = std::jthread(std::cref(work), other);
            }
            for (index = next++; index < count; index = next++) body(index, worker);
        } catch (...) {
            next = count;
            const std::scoped_lock lock(failureMutex);
            if (!failure || index < failedIndex) {
                failedIndex = index;
                failure = std::current_exception();
            }
        }
        isWorker = false;
    };
    work(0);
    if (failure) std::rethrow_exception(failure);
}

} // namespace h5prism
