#pragma once

#include "engine/core/device_id.hpp"

#include <cstdint>
#include <functional>
#include <stop_token>

namespace h5prism {

/// The user's choices that apply to every operation.
struct Settings {
    DeviceChoice device{};
    /// The most bytes that all running jobs and the cache may hold together, on the host and on each GPU. 0
    /// is half the host's memory, and most of the GPU's.
    std::uint64_t memory = 0;
    /// Keeps decoded data for the next operation. Off is quicker when there will be none.
    bool keepResident = true;
};

/// How far a job has come, in bytes of its input.
struct Progress {
    std::uint64_t done = 0;
    std::uint64_t total = 0;
};

/// What a running operation knows of its caller.
struct Job {
    Settings settings{};
    std::stop_token stop{};
    /// Called often, from any worker thread but one at a time. It must be quick.
    std::function<void(Progress)> onProgress{};

    /// Throws Cancelled.
    void throwIfStopped() const;
    [[nodiscard]] std::uint64_t hostBudget() const;
    /// For a part of the work: it stops with this job, but reports no progress.
    [[nodiscard]] Job quiet() const { return {settings, stop}; }
};

} // namespace h5prism
