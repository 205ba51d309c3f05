#include "engine/ops/reduce/division.hpp"

#include "engine/core/ranks.hpp"

#include <algorithm>
#include <functional>
#include <optional>

namespace h5prism::ops {
namespace {

constexpr std::uint64_t kTileBytes = 512U << 10;
constexpr std::uint64_t kFramesBytes = 10U << 20;
constexpr std::uint64_t kBatchesToShare = 96;
constexpr std::uint64_t kSmallestBatchBytes = 1U << 20;
constexpr std::uint64_t kLargeBatch = 1U << 22;
/// States touched for each value read, below which a larger batch gains one process nothing.
constexpr double kLittleTraffic = 1.0 / 64;
/// The same where there are plenty of batches. A longer run of additions would round too much.
constexpr double kLeastTraffic = 1.0 / 512;
constexpr std::uint64_t kPlentyOfBatches = 256;

std::uint64_t boxSize(const Tiling& tiling) { return elementCount(tiling.tileExtents()); }

/// The states that one box touches and shares with others.
std::uint64_t sharedStates(const Tiling& tiling, std::span<const Fold> folds) {
    std::uint64_t states = 0;
    for (const Fold& fold : folds) {
        if (boxesPerResult(tiling, fold) > 1)
            states += elementCount(fold.project(wholeBox(tiling.tileExtents())).extents);
    }
    return states;
}

double traffic(const Tiling& tiling, std::span<const Fold> folds) {
    return static_cast<double>(sharedStates(tiling, folds)) / static_cast<double>(boxSize(tiling));
}

/// Of the tilings with boxes twice as long on one axis, the accepted one with the least traffic.
std::optional<Tiling> grown(const Tiling& tiling, std::span<const Fold> folds,
                            const std::function<bool(const Tiling&)>& accept) {
    std::optional<Tiling> best;
    for (std::size_t axis = tiling.counts().size(); axis-- > 0;) {
        if (tiling.counts()[axis] <= 1) continue;
        Tiling larger = tiling.doubled(axis);
        if (accept(larger) && (!best || traffic(larger, folds) < traffic(*best, folds)))
            best = std::move(larger);
    }
    return best;
}

std::uint64_t stateBytesOf(const Fold& fold) {
    return fold.rule.stateBytes() * fold.parts() * (fold.countRule ? 2 : 1);
}

/// No order of adding can change a bit of the result.
bool isExact(const Fold& fold) { return fold.rule.combine != Combine::Add || isInteger(fold.rule.part); }

/// Empty unless the smallest boxes are large frames, which are summed into a result of that size.
std::optional<Division> divideFrames(const Reading& reading, std::span<const Fold> folds,
                                     std::uint64_t memory) {
    constexpr std::uint64_t kLargeFrame = 1U << 19;
    constexpr std::uint64_t kLargeFrameOfFloats = 1U << 17;
    constexpr std::uint64_t kEnoughFrames = 16;
    constexpr std::uint64_t kShortestAxis = 16;
    constexpr std::uint64_t kWholeFramesBytes = 32U << 20;
    const auto statesOf = [](const Tiling& tiling, const Fold& fold) {
        return sharedStates(tiling, {&fold, 1});
    };
    const auto largest = std::ranges::max_element(folds, {}, std::bind_front(statesOf, reading.smallest));
    const std::uint64_t frame = statesOf(reading.smallest, *largest);
    // Floats keep their partial results. Even their minimum depends on the order, which picks 0 or -0.
    const bool sharesResult = isInteger(largest->rule.part);
    if (frame < (sharesResult ? kLargeFrame : kLargeFrameOfFloats) || (!sharesResult && !reading.allowsBands))
        return std::nullopt;
    const std::uint64_t fewestBatches = sharesResult ? 3 * ranks::plannedThreads() : kEnoughFrames;

    Tiling batches = reading.smallest;
    const std::uint64_t mostBytes =
        std::min(memory / (sharesResult ? 64 : 16), reading.allowsBands ? UINT64_MAX : kWholeFramesBytes);
    std::optional<std::size_t> across;
    for (std::size_t axis = largest->reduced.size(); axis-- > 0;) {
        if (!largest->reduced[axis] && batches.tileExtents()[axis] >= kShortestAxis) across = axis;
        while (largest->reduced[axis] && batches.counts()[axis] > 1 &&
               boxSize(batches) < kEnoughFrames * frame) {
            Tiling larger = batches.doubled(axis);
            if (boxSize(larger) * reading.valueBytes > mostBytes || larger.size() < fewestBatches) break;
            batches = std::move(larger);
        }
    }
    if (!across) return std::nullopt;

    const std::uint64_t rowBytes = boxSize(batches) / batches.tileExtents()[*across] * reading.valueBytes;
    // A band's states must stay in the cache too. Kernels take rows in pairs.
    const std::uint64_t rowStateBytes = frame / batches.tileExtents()[*across] * stateBytesOf(*largest);
    const Division::Bands bands{static_cast<std::size_t>(largest - folds.begin()), *across,
                                roundUp(divideUp(kTileBytes, rowBytes + rowStateBytes), 2)};
    const std::uint64_t partialStates =
        sharedStates(batches, folds) - (sharesResult ? statesOf(batches, *largest) : 0);
    return Division{reading.allowsBands ? batches.withLength(bands.axis, bands.length) : batches, batches,
                    partialStates * stateBytesOf(*largest),
                    sharesResult ? std::optional(bands) : std::nullopt, reading.allowsBands};
}

} // namespace

std::uint64_t boxesPerResult(const Tiling& tiling, const Fold& fold) {
    std::uint64_t boxes = 1;
    for (std::size_t axis = 0; axis < fold.reduced.size(); ++axis)
        boxes *= fold.reduced[axis] ? tiling.counts()[axis] : 1;
    return boxes;
}

Division divide(const Reading& reading, std::span<const Fold> folds, std::uint64_t memory) {
    if (auto ofFrames = divideFrames(reading, folds, memory)) return std::move(*ofFrames);
    const std::uint64_t elementBytes = reading.valueBytes;
    Tiling tiles = reading.smallest;
    const auto fitsCache = [&](const Tiling& larger) {
        return boxSize(larger) * elementBytes <= kTileBytes * 5 / 4;
    };
    while (const auto larger = grown(tiles, folds, fitsCache)) tiles = *larger;

    // Large frames leave the cache anyway. Several at once spare a trip through as many states for each.
    const auto holdsFewFrames = [&](const Tiling& larger) {
        return boxSize(larger) * elementBytes <= std::min(kFramesBytes, memory / 64) &&
               larger.size() >= kBatchesToShare / 3 && traffic(larger, folds) < 0.6 * traffic(tiles, folds);
    };
    while (traffic(tiles, folds) > 0.2) {
        const auto larger = grown(tiles, folds, holdsFewFrames);
        if (!larger) break;
        tiles = *larger;
    }

    const std::uint64_t stateBytes = stateBytesOf(folds.front());
    // Where no order of merging can change a bit, a few batches for each core will do.
    const std::uint64_t toShare = isExact(folds.front())
                                      ? std::min<std::uint64_t>(kBatchesToShare, 8 * ranks::plannedThreads())
                                      : kBatchesToShare;
    Tiling batches = tiles;
    const auto isUseful = [&](const Tiling& larger) {
        const bool shareable =
            larger.size() >= toShare || boxSize(larger) * elementBytes <= kSmallestBatchBytes;
        // Merging is serial, so heavy traffic is worse than few batches.
        const bool needed = traffic(batches, folds) > 4 * kLittleTraffic && larger.size() >= toShare / 3;
        return (shareable || needed) && sharedStates(larger, folds) * stateBytes <=
                                            std::max(memory / 64, sharedStates(batches, folds) * stateBytes);
    };
    while (batches.size() > 1 &&
           (boxSize(batches) < kLargeBatch || traffic(batches, folds) > kLittleTraffic)) {
        const auto larger = grown(batches, folds, isUseful);
        if (!larger) break;
        batches = *larger;
    }
    // Ranks send partial results of floats to each other, so a large input gets larger batches still.
    const auto leavesPlenty = [&](const Tiling& larger) {
        return larger.size() >= kPlentyOfBatches &&
               sharedStates(larger, folds) <= sharedStates(batches, folds);
    };
    while (reading.allowsLongBatches && !isInteger(folds.front().rule.part) &&
           traffic(batches, folds) > kLeastTraffic) {
        const auto larger = grown(batches, folds, leavesPlenty);
        if (!larger) break;
        batches = *larger;
    }
    return {tiles, batches, sharedStates(batches, folds) * stateBytes};
}

} // namespace h5prism::ops
