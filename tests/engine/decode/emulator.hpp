#pragma once

// Runs the decoding kernels on the host, so that they are tested where there is no GPU.

#include "engine/decode/tasks.hpp"

namespace h5prism::test {

/// A decode::Launcher for the CPU's stream and memory. Each thread of a block is a fiber that runs until it
/// must wait for others. The order of the threads alternates, so a missing barrier shows as a wrong result.
/// Threads that wait for each other at different barriers end the program.
void launchOnEmulator(const decode::Launch& launch, device::Stream& stream);

/// The emulator for the CPU, and the real thing for a GPU.
inline decode::Launcher launcherFor(Device device) {
    return device.isGpu() ? decode::launchOnGpu : launchOnEmulator;
}

} // namespace h5prism::test
