#pragma once

#include <cstdint>
#include <filesystem>

namespace h5prism {

/// What this process may use of its machine. A container, a batch system or `ulimit` may allow less than the
/// machine has.
struct ProcessLimits {
    std::uint64_t memory = UINT64_MAX;
    unsigned cores = UINT32_MAX;

    /// The lowest of the machine's own limits, the control groups' and the resource limits.
    [[nodiscard]] static ProcessLimits now();
    /// The same as they were when this was first called, so that all jobs plan with the same numbers.
    [[nodiscard]] static const ProcessLimits& atStart();
    /// Makes these the limits at the start, for a rank's share of its node. Call it before the engine is
    /// used.
    void impose() const;
    /// The lowest limits of the process's control groups, version 1 or 2, and of the groups above them. It
    /// reads "proc/self" and the mounted groups under `root`.
    [[nodiscard]] static ProcessLimits ofControlGroups(const std::filesystem::path& root = "/");
};

} // namespace h5prism
