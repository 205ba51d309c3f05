#include "engine/core/parallel.hpp"

#include "engine/core/engine.hpp"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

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

    std::atomic<std::uint64_t> next = 0;
    std::mutex failureMutex;
    std::exception_ptr failure;
    std::uint64_t failedIndex = count;
    const auto work = [&](unsigned worker) {
        isWorker = true;
        for (std::uint64_t index = next++; index < count; index = next++) {
            try {
                body(index, worker);
            } catch (...) {
                next = count;
                const std::scoped_lock lock(failureMutex);
                if (index < failedIndex) {
                    failedIndex = index;
                    failure = std::current_exception();
                }
            }
        }
        isWorker = false;
    };
    {
        std::vector<std::jthread> others;
        others.reserve(workers - 1);
        for (unsigned worker = 1; worker < workers; ++worker) others.emplace_back(work, worker);
        work(0);
    }
    if (failure) std::rethrow_exception(failure);
}

} // namespace h5prism
