#pragma once

#include "engine/core/job.hpp"
#include "engine/core/stopwatch.hpp"

namespace h5prism::cli {

/// A progress bar on standard error. It appears only on a terminal, and not for short jobs.
class ProgressBar {
public:
    ProgressBar() = default;
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;
    ~ProgressBar() { erase(); }

    void show(Progress progress);
    /// Clears the line for other output. The next show() draws it again.
    void erase();

private:
    Stopwatch stopwatch_;
    bool visible_ = false;
};

} // namespace h5prism::cli
