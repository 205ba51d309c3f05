#pragma once

#include "engine/core/job.hpp"

namespace h5prism {

/// Opening a source takes no job, as it reads next to nothing. The exception is a filtered or sorted table,
/// whose rows must be found first. That work belongs to the job that one of these names, while it lives.
class CurrentJob {
public:
    explicit CurrentJob(const Job& job);
    CurrentJob(const CurrentJob&) = delete;
    CurrentJob& operator=(const CurrentJob&) = delete;
    ~CurrentJob();

    /// This thread's, or else one with the default settings.
    [[nodiscard]] static const Job& get();

private:
    const Job* before_;
};

} // namespace h5prism
