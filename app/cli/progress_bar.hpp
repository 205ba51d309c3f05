#pragma once

#include "engine/core/job.hpp"

#include <chrono>

namespace h5prism::cli {

/// Shown on standard error if that is a terminal, once a job has lasted long enough to be waited for.
class ProgressBar {
public:
    ProgressBar() = default;
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { erase(); }

    void show(Progress progress);
    /// Makes way for other output, until the next show().
    void erase();

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
    bool visible_ = false;
};

} // namespace h5prism::cli
