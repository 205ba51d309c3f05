#pragma once

#include "engine/core/job.hpp"

#include <atomic>

namespace h5prism::service {

/// Adds up the progress of all requests, in bytes of their input. Usable from any thread.
class Throughput {
public:
    /// One request went from `before` to `now`. Each of its passes counts from 0 again.
    void add(Progress before, Progress now) {
        bytes_ += static_cast<double>(now.done >= before.done ? now.done - before.done : now.done);
    }
    [[nodiscard]] double bytes() const { return bytes_; }

private:
    std::atomic<double> bytes_ = 0; // Unwritten datasets may add up to more than 64 bits hold.
};

} // namespace h5prism::service
