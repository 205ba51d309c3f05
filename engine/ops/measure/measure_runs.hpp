#pragma once

// The algorithm that statistics and comparisons share: measure each run, and merge in order.

#include "engine/core/parallel.hpp"
#include "engine/core/tile_loop.hpp"
#include "engine/device/devices.hpp"
#include "engine/device/stream.hpp"
#include "engine/ops/measure/runs.hpp"

#include <algorithm>

namespace h5prism::ops {

/// A run of a tensor's elements in row-major order.
struct Run {
    Box box;
    std::uint64_t start = 0;
    std::uint64_t count = 0;
    std::byte* scratch = nullptr;
};

struct RunLayout {
    Tiling runs;
    std::uint64_t scratchBytes = 0; ///< For one run.
    std::uint64_t movedBytes = 0;

    [[nodiscard]] Run run(std::uint64_t index, void* scratch) const {
        const Box box = runs[index];
        return {box, indexInWhole(0, box, runs.extents()), elementCount(box.extents),
                static_cast<std::byte*>(scratch)};
    }
    [[nodiscard]] double seconds(Device device) const {
        return static_cast<double>(movedBytes) / device::properties(device).bytesPerSecond;
    }
};

/// `measure(operands, run, stream)` returns a run's result. Runs go to all cores.
template <class Operation, class Measure>
Algorithm<typename Operation::Addresses> measureRunsOnCpu(const RunLayout& layout, const Measure& measure) {
    const auto slots = static_cast<unsigned>(
        std::clamp<std::uint64_t>(layout.runs.size(), 1, device::properties(Device::cpu()).multiprocessors));
    return {{"runs", slots * layout.scratchBytes, layout.seconds(Device::cpu())},
            [=](const typename Operation::Addresses& operands, Workspace workspace, device::Stream& stream) {
                const unsigned workers = std::min(slots, availableThreads());
                typename Operation::State total{};
                std::vector<typename Operation::State> partials(workers == 1 ? 1 : 8 * workers);
                const auto visit = [&](const TileLoop::Step& step) {
                    std::byte* scratch =
                        static_cast<std::byte*>(workspace.data) + step.worker * layout.scratchBytes;
                    partials[step.slot] = measure(operands, layout.run(step.batchIndex, scratch), stream);
                };
                TileLoop(layout.runs, {}, wholeBox(layout.runs.extents()))
                    .run(workers, partials.size(),
                         {visit, [&](std::size_t slot) { total.merge(partials[slot]); }});
                *operands.result = total;
            }};
}

/// `queue(operands, run, partials, stream)` merges a run into the result, which the run that starts
/// at 0 overwrites. An empty tensor has one empty run.
template <class Operation, class Queue>
Algorithm<typename Operation::Addresses> measureRunsOnGpu(const RunLayout& layout, Device gpu,
                                                          std::uint64_t partialBytes, const Queue& queue) {
    return {{"runs", layout.scratchBytes + partialBytes, layout.seconds(gpu)},
            [=](const typename Operation::Addresses& operands, Workspace workspace, device::Stream& stream) {
                void* partials = static_cast<std::byte*>(workspace.data) + layout.scratchBytes;
                if (layout.runs.size() == 0)
                    queue(operands, Run{wholeBox(layout.runs.extents())}, partials, stream);
                for (std::uint64_t index = 0; index < layout.runs.size(); ++index) {
                    queue(operands, layout.run(index, workspace.data), partials, stream);
                }
            }};
}

} // namespace h5prism::ops
