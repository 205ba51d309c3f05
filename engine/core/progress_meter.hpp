#pragma once

#include "engine/core/job.hpp"

#include <mutex>

namespace h5prism {

/// Adds up the work that several threads finish, and reports it to the job.
class ProgressMeter {
public:
    ProgressMeter(const Job& job, std::uint64_t totalBytes) : job_(job), progress_{0, totalBytes} {}

    /// Throws Cancelled if the job was stopped.
    void add(std::uint64_t bytes) {
        job_.throwIfStopped();
        if (!job_.onProgress) return;
        const std::scoped_lock lock(mutex_);
        progress_.done += bytes;
        job_.onProgress(progress_);
    }

private:
    const Job& job_;
    std::mutex mutex_;
    Progress progress_;
};

} // namespace h5prism
