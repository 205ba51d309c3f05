#pragma once

#include "engine/core/log.hpp"
#include "engine/device/devices.hpp"
#include "engine/protocol/frame.hpp"
#include "engine/service/router.hpp"

namespace h5prism::service {

struct WorkerOptions {
    LogLevel logLevel = LogLevel::Info;
    /// Runs jobs at a lower priority than views. A command, which has no views, turns this off.
    bool favourViews = true;
    /// The CPU time after which a libhdf5 call that shows no sign of life is reported as slow.
    double slowSeconds = 2;
    /// The CPU time after which such a call is stopped.
    double waitSeconds = protocol::kDefaultWaitSeconds;
    bool (*hasGpuFaulted)() = device::hasFaulted;
};

/// The worker's main function. It serves the requests that arrive on `socket`, side by side, and
/// ends the process when the socket closes.
[[noreturn]] void runWorker(int socket, const Router& router, const WorkerOptions& options);

} // namespace h5prism::service
