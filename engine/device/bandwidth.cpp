#include "engine/device/bandwidth.hpp"

#include "engine/core/parallel.hpp"
#include "engine/device/copy.hpp"
#include "engine/device/devices.hpp"

#include <algorithm>
#include <limits>

namespace h5prism::device {
namespace {

constexpr std::uint64_t kTileBytes = 4 << 20;

/// Runs `body(offset, bytes)` over a range of host memory on all cores.
void inTiles(std::uint64_t size, const Job& job,
             const std::function<void(std::uint64_t, std::uint64_t)>& body) {
    parallelFor(divideUp(size, kTileBytes), availableThreads(), [&](std::uint64_t tile, unsigned /*worker*/) {
        job.throwIfStopped();
        body(tile * kTileBytes, std::min(kTileBytes, size - tile * kTileBytes));
    });
}

/// Memory that was never written is one shared page of zeros, and would be read from the cache.
Memory written(Memory memory, const Job& job) {
    Stream blocking;
    inTiles(memory.size(), job, [&](std::uint64_t offset, std::uint64_t bytes) {
        fillBytes(memory.data() + offset, memory.device(), 1, bytes, blocking);
    });
    return memory;
}

/// The best of a few copies, in bytes a second.
double copyRate(const Memory& to, const Memory& from, Stream& stream, const Job& job) {
    constexpr int kRuns = 5;
    Event start(stream.device(), Event::Timing::On);
    Event end(stream.device(), Event::Timing::On);
    const auto copyRange = [&](std::uint64_t offset, std::uint64_t bytes) {
        copyBytes(to.data() + offset, to.device(), from.data() + offset, from.device(), bytes, stream);
    };
    double best = std::numeric_limits<double>::infinity();
    for (int run = 0; run < kRuns; ++run) {
        job.throwIfStopped();
        start.record(stream);
        if (stream.device().isGpu()) copyRange(0, to.size());
        else inTiles(to.size(), job, copyRange);
        end.record(stream);
        best = std::min(best, end.secondsSince(start));
    }
    return static_cast<double>(to.size()) / best;
}

} // namespace

Bandwidth measureBandwidth(Device device, const Job& job) {
    constexpr std::uint64_t kLargest = 256 << 20;
    const std::uint64_t size =
        std::max(kTileBytes, std::min({kLargest, job.hostBudget() / 2, freeMemory(device) / 4}));
    Stream stream(device);
    const Memory first = written({device, size}, job);
    Bandwidth measured{.withinDevice = 2 * copyRate(written({device, size}, job), first, stream, job)};
    if (!device.isGpu()) return measured;
    const Memory pinned = written(Memory::pinned(device, size), job);
    measured.pinnedToDevice = copyRate(first, pinned, stream, job);
    measured.deviceToPinned = copyRate(pinned, first, stream, job);
    const Memory pageable = written({Device::cpu(), size}, job);
    measured.hostToDevice = copyRate(first, pageable, stream, job);
    measured.deviceToHost = copyRate(pageable, first, stream, job);
    return measured;
}

} // namespace h5prism::device
