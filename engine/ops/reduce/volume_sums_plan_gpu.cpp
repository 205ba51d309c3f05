// Finds the sums that one pass of the volume kernel can serve, and the tile that moves least.

#include "engine/ops/reduce/kernels.hpp"
#include "engine/ops/reduce/launch_sequence.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace h5prism::ops {
namespace {

using Group = std::vector<PlacedTarget>;

/// An axis of the input, and of each sum in a group.
struct JointLoop {
    std::int64_t extent = 1;
    std::int64_t in = 0;
    std::array<std::int64_t, 3> out{1, 1, 1};
};

/// The input as planes, rows and columns, with the target that is summed along each, if any.
struct Volume {
    std::array<JointLoop, 3> axes;
    std::array<std::optional<std::size_t>, 3> targets;
};

bool suitsVolumeKernel(const FoldRule& rule) {
    const bool needsWide = isInteger(rule.part) && byteSize(rule.part) == 8;
    return rule.combine == Combine::Add && !rule.counts && !rule.shrinks && !(rule.pairs && rule.skipNan) &&
           rule.wide == needsWide && rule.part != DType::Bit;
}

std::optional<Volume> asVolume(const TensorDescriptor& input, const Group& group) {
    std::vector<JointLoop> loops;
    for (std::size_t axis = 0; axis < input.rank(); ++axis) {
        if (input.extents()[axis] == 1) continue;
        JointLoop loop{static_cast<std::int64_t>(input.extents()[axis]),
                       input.strides()[axis] * (isComplex(input.dtype()) ? 2 : 1),
                       {}};
        for (std::size_t i = 0; i < group.size(); ++i) loop.out.at(i) = group[i].target.strides[axis];
        loops.push_back(loop);
    }
    std::ranges::sort(loops, std::greater(), [](const JointLoop& loop) { return std::abs(loop.in); });
    for (std::size_t i = loops.size(); i-- > 1;) {
        const JointLoop inner = loops[i];
        const auto continues = [&](std::int64_t outer, std::int64_t step) {
            return outer == step * inner.extent;
        };
        if (!continues(loops[i - 1].in, inner.in) ||
            !std::ranges::equal(loops[i - 1].out, inner.out, continues))
            continue;
        loops[i - 1] = {loops[i - 1].extent * inner.extent, inner.in, inner.out};
        loops.erase(loops.begin() + static_cast<std::ptrdiff_t>(i));
    }
    if (loops.size() > 3) return std::nullopt;

    Volume volume;
    std::ranges::copy_backward(loops, volume.axes.end());
    for (std::size_t i = 0; i < group.size(); ++i) {
        const auto isSummed = [i](const JointLoop& loop) { return loop.out.at(i) == 0; };
        if (std::ranges::count_if(volume.axes, isSummed) != 1) return std::nullopt;
        auto& target = volume.targets.at(std::ranges::find_if(volume.axes, isSummed) - volume.axes.begin());
        if (std::exchange(target, i)) return std::nullopt;
    }
    return volume;
}

int widthOf(DType part) { return columnsPerThread(byteSize(part), isInteger(part)); }

std::int64_t partialSums(const VolumeSums& plan, int axis) {
    return plan.blocks[axis] << (axis == 0 ? plan.threadShifts[0] : 0);
}

/// The values in the sum along `axis`.
std::int64_t sumSize(const VolumeSums& plan, int axis) {
    return plan.extents[0] * plan.extents[1] * plan.extents[2] / plan.extents[axis] *
           (axis == 2 && plan.pairs ? 2 : 1);
}

FoldRule partialRule(const FoldRule& rule) {
    if (isInteger(rule.part) && byteSize(rule.part) < 4) return {.part = DType::Int32};
    return rule.merging();
}

std::size_t partialBytes(const FoldRule& rule) {
    return rule.wide ? rule.stateBytes() : byteSize(partialRule(rule).part);
}

/// The time that a plan takes, as bytes at the memory's full rate.
struct Cost {
    double pass = 0;
    double merges = 0;
};

Cost costOf(const VolumeSums& plan, const FoldRule& rule, const DeviceProperties& gpu) {
    constexpr double kBusyShare = 0.75;    // Of a full tile's time, what its instructions alone take.
    constexpr double kRunOverhead = 8;     // Bytes that each separate run of a row wastes.
    constexpr double kStartUpPlanes = 1.5; // A block waits for its first plane, and stores after its last.
    const auto bytes = static_cast<double>(byteSize(plan.part));
    const double width = widthOf(plan.part);
    const double tileBytes = kFoldThreads * VolumeSums::kRowsPerThread * width * bytes;
    const auto blocks = static_cast<double>(plan.blocks[0] * plan.blocks[1] * plan.blocks[2]);
    const auto steps = static_cast<double>(plan.planesPerBlock >> plan.threadShifts[0]);

    Cost cost{static_cast<double>(plan.extents[0] * plan.extents[1] * plan.extents[2]) * bytes};
    if (plan.blocks[2] > 1) cost.pass *= 1 + kRunOverhead / (width * bytes * (1 << plan.threadShifts[2]));
    for (int axis = 0; axis < 3; ++axis) {
        if (plan.sums[axis].store == VolumeSums::Store::Nothing) continue;
        const auto size = static_cast<double>(sumSize(plan, axis));
        const auto partials = static_cast<double>(partialSums(plan, axis));
        const double traffic = partials > 1 ? partials * size * static_cast<double>(partialBytes(rule)) : 0;
        cost.pass += partials > 1 ? traffic : size * sizeof(double);
        cost.merges += partials > 1 ? traffic + size * sizeof(double) : 0;
    }
    cost.pass = std::max(cost.pass, blocks * (steps + kStartUpPlanes) * tileBytes * kBusyShare);
    const double waves = blocks / (2.0 * gpu.multiprocessors);
    cost.pass *= waves < 1 ? 1 / waves : 1 + 0.75 * (std::ceil(waves) - waves) / waves;
    return cost;
}

VolumeSums withBestTile(VolumeSums plan, const FoldRule& rule, const DeviceProperties& gpu) {
    constexpr std::int64_t kMostSteps = 4096; // Keeps sums accurate, and int32 ones from overflowing.
    const std::int64_t width = widthOf(plan.part);
    VolumeSums best = plan;
    double leastCost = std::numeric_limits<double>::infinity();
    for (int x = 0; x <= kFoldThreadsShift; ++x) {
        for (int y = 0; x + y <= kFoldThreadsShift; ++y) {
            const int z = kFoldThreadsShift - x - y;
            std::ranges::copy(std::array{z, y, x}, plan.threadShifts);
            plan.blocks[2] = divideUp(plan.extents[2], width << x);
            plan.blocks[1] = divideUp(plan.extents[1], VolumeSums::kRowsPerThread << y);
            const auto steps = static_cast<std::int64_t>(divideUp(plan.extents[0], 1U << z));
            for (std::int64_t groups = divideUp(steps, kMostSteps); groups <= steps;
                 groups += 1 + groups / 16) {
                plan.planesPerBlock = divideUp(steps, groups) << z;
                plan.blocks[0] = divideUp(plan.extents[0], plan.planesPerBlock);
                const Cost cost = costOf(plan, rule, gpu);
                if (cost.pass + cost.merges >= leastCost) continue;
                leastCost = cost.pass + cost.merges;
                best = plan;
            }
        }
    }
    return best;
}

/// Makes the batch longer for as long as the shared memory of two blocks still fits one multiprocessor.
void lengthenBatch(VolumeSums& plan, const FoldRule& rule, const DeviceProperties& gpu) {
    constexpr int kLongestBatchShift = 3;
    constexpr std::uint64_t kSystemBytes = 1024;
    const std::uint64_t room =
        std::min(gpu.largestSharedMemoryPerBlock, gpu.sharedMemoryPerMultiprocessor / 2 - kSystemBytes);
    const std::int64_t steps = plan.planesPerBlock >> plan.threadShifts[0];
    for (VolumeSums longer = plan; longer.batchShift++ < kLongestBatchShift && 1 << plan.batchShift < steps;
         plan = longer) {
        if (sharedBytes(longer, widthOf(plan.part), partialBytes(rule)) > room) break;
    }
}

VolumeSums describe(const Volume& volume, const FoldRule& rule) {
    VolumeSums plan{.part = rule.part, .pairs = rule.pairs, .skipNan = rule.skipNan};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        plan.extents[axis] = volume.axes.at(axis).extent;
        plan.strides[axis] = volume.axes.at(axis).in;
        if (volume.targets.at(axis)) plan.sums[axis].store = VolumeSums::Store::Partial;
    }
    const std::int64_t parts = rule.pairs ? 2 : 1;
    plan.extents[2] *= parts;
    const std::int64_t width = widthOf(rule.part);
    plan.vectorLoads = plan.strides[2] == parts && plan.extents[2] % width == 0 &&
                       plan.strides[1] % width == 0 && plan.strides[0] % width == 0;
    return plan;
}

/// Adds the pass, and the merges of its partial sums.
void addPass(LaunchSequence& launches, VolumeSums plan, const Volume& volume, const Group& group) {
    const FoldRule& rule = group.front().target.rule;
    plan = withBestTile(plan, rule, launches.gpu());
    lengthenBatch(plan, rule, launches.gpu());
    std::array<LaunchSequence::Place, 3> places;
    std::array<Loops, 3> merges;
    for (int axis = 0; axis < 3; ++axis) {
        if (!volume.targets.at(axis)) continue;
        const std::size_t member = *volume.targets.at(axis);
        VolumeSums::Sum& sum = plan.sums[axis];
        const std::int64_t partials = partialSums(plan, axis);
        if (partials == 1) {
            for (int other = 0; other < 3; ++other) sum.strides[other] = volume.axes.at(other).out.at(member);
            sum.store =
                group[member].target.asIntegers ? VolumeSums::Store::Integer : VolumeSums::Store::Double;
            places.at(axis) = group[member].states;
            continue;
        }
        std::int64_t stride = plan.pairs ? 2 : 1;
        merges.at(axis) = {{stride, 1, 1}};
        for (int other = 2; other >= 0; --other) {
            if (other == axis) continue;
            const JointLoop& loop = volume.axes.at(other);
            merges.at(axis).push_back({loop.extent, stride, loop.out.at(member)});
            sum.strides[other] = std::exchange(stride, stride * loop.extent);
        }
        sum.strides[axis] = stride;
        merges.at(axis).push_back({partials, stride, 0});
        places.at(axis) = launches.reserve(partials * stride * partialBytes(rule));
    }

    launches.add(costOf(plan, rule, launches.gpu()).pass, [plan, places](const LaunchSequence::Run& run) {
        VolumeSums actual = plan;
        actual.vectorLoads &= reinterpret_cast<std::uintptr_t>(run.operands.input) % 16 == 0;
        launchVolumeSums(actual, run.operands.input, {run[places[0]], run[places[1]], run[places[2]]},
                         run.stream);
    });
    for (int axis = 0; axis < 3; ++axis) {
        if (merges.at(axis).empty()) continue;
        const auto& [target, states] = group[*volume.targets.at(axis)];
        launches.addFold(partialRule(rule), merges.at(axis), places.at(axis), states, target.asIntegers);
    }
}

} // namespace

bool addVolumeSums(LaunchSequence& launches, const TensorDescriptor& input,
                   std::vector<PlacedTarget>& targets) {
    if (input.size() == 0) return false;
    Group group;
    std::vector<PlacedTarget> others;
    for (const PlacedTarget& candidate : targets) {
        group.push_back(candidate);
        if (group.size() <= 3 && suitsVolumeKernel(candidate.target.rule) && asVolume(input, group)) continue;
        others.push_back(candidate);
        group.pop_back();
    }
    if (group.size() < 2) return false;
    const Volume volume = *asVolume(input, group);
    addPass(launches, describe(volume, group.front().target.rule), volume, group);
    targets = std::move(others);
    return true;
}

} // namespace h5prism::ops
