#include "engine/ops/reduce/launch_sequence.hpp"

#include "engine/device/copy.hpp"
#include "engine/device/devices.hpp"
#include "engine/ops/reduce/kernels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

namespace h5prism::ops {
namespace {

using Place = LaunchSequence::Place;

LoopNest nestOf(const Loops& loops) {
    LoopNest nest;
    for (const Loop& loop : loops) {
        nest.loops[nest.depth++] = loop;
        nest.steps *= loop.extent;
    }
    return nest;
}

int shiftBelow(std::int64_t count) {
    return 63 - std::countl_zero(static_cast<std::uint64_t>(std::max<std::int64_t>(count, 1)));
}

/// Lays the threads along memory, and cuts the line to fill the GPU and to keep each sum short.
void spreadThreads(LineFold& fold, const DeviceProperties& gpu) {
    constexpr std::int64_t kFewTerms = 32;
    constexpr std::int64_t kMostTerms = 8192;
    const Loop fastest = fold.kept.depth == 0 ? Loop{} : fold.kept.loops[fold.kept.depth - 1];
    fold.keptIsFaster = fold.kept.depth > 0 && std::abs(fastest.in) < std::abs(fold.line.in);
    const int worthwhile =
        std::min(shiftBelow(fold.line.extent / (fold.keptIsFaster ? 8 : 16)), kFoldThreadsShift);
    const int room = fold.keptIsFaster ? kFoldThreadsShift - std::min(shiftBelow(2 * fastest.extent - 1), 6)
                                       : kFoldThreadsShift;
    fold.lineThreadsShift = std::min(worthwhile, room);

    const std::int64_t lineThreads = std::int64_t{1} << fold.lineThreadsShift;
    const auto keptBlocks = static_cast<std::int64_t>(divideUp(fold.kept.steps, kFoldThreads / lineThreads));
    const auto terms = static_cast<std::int64_t>(divideUp(fold.line.extent, lineThreads));
    const std::int64_t wanted = std::max<std::int64_t>(1, 32 * gpu.multiprocessors / keptBlocks);
    const auto termsPerPiece =
        std::clamp<std::int64_t>(roundUp(divideUp(terms, wanted), 8), kFewTerms, kMostTerms);
    fold.pieceLength = termsPerPiece * lineThreads;
    fold.pieces = std::max<std::int64_t>(1, divideUp(fold.line.extent, fold.pieceLength));
}

std::vector<Algorithm<Reduction::Addresses>>
sequenceFolds(const LaunchSequence& start, const TensorDescriptor& input,
              const std::vector<PlacedTarget>& targets,
              const std::function<void(LaunchSequence&)>& addEnding) {
    std::vector<Algorithm<Reduction::Addresses>> offered;
    for (const bool together : {true, false}) {
        LaunchSequence launches = start;
        std::vector<PlacedTarget> rest = targets;
        while (together && addVolumeSums(launches, input, rest)) {
        }
        if (together && rest.size() == targets.size()) continue;
        for (const auto& [target, states] : rest)
            launches.addFold(target.rule, loopsOver(input, target.strides), {}, states, target.asIntegers);
        addEnding(launches);
        offered.push_back(std::move(launches).algorithm(together ? "one-pass" : "per-output"));
    }
    return offered;
}

/// A result that is not simply its states.
struct Ending {
    Finish finish;
    Place states;
    std::optional<Place> counts;
    Place results;
    /// Of a float64 mean: the fold that is made if it has overflowed.
    std::optional<std::pair<FoldRule, Loops>> shrunk{};
};

void addFinish(LaunchSequence& launches, const Ending& ending, Finish::Overflow overflow, Place misfit) {
    Finish finish = ending.finish;
    finish.overflow = overflow;
    launches.add(16.0 * static_cast<double>(finish.elements.steps), [=](const LaunchSequence::Run& run) {
        launchFinish(finish, run[ending.states], ending.counts ? run[*ending.counts] : nullptr,
                     run[ending.results], static_cast<int*>(run[misfit]), run.stream);
    });
}

void addEnding(LaunchSequence& launches, const Ending& ending, bool mayNotFit) {
    const Place misfit = launches.reserve(sizeof(int));
    if (mayNotFit || ending.shrunk) {
        launches.add(0, [=](const LaunchSequence::Run& run) {
            device::fillBytes(run[misfit], run.stream.device(), 0, sizeof(int), run.stream);
        });
    }
    addFinish(launches, ending, ending.shrunk ? Finish::Overflow::Report : Finish::Overflow::Ignore, misfit);
    if (ending.shrunk) {
        launches.addFold(ending.shrunk->first, ending.shrunk->second, {}, ending.states, false, misfit);
        addFinish(launches, ending, Finish::Overflow::Mend, misfit);
    }
    if (!mayNotFit) return;
    launches.add(0, [=](const LaunchSequence::Run& run) {
        const Device gpu = run.stream.device();
        int failed = 0;
        device::copyBytes(&failed, Device::cpu(), run[misfit], gpu, sizeof failed, run.stream);
        run.stream.synchronize();
        if (failed != 0) throw sumDoesNotFit(ending.finish.part);
    });
}

} // namespace

void* LaunchSequence::Run::operator[](Place place) const {
    switch (place.kind) {
    case Place::Kind::Input: return const_cast<void*>(operands.input);
    case Place::Kind::Output: return operands.outputs[place.at];
    case Place::Kind::Workspace: break;
    }
    return static_cast<std::byte*>(workspace.data) + place.at;
}

Place LaunchSequence::reserve(std::uint64_t bytes) {
    return {Place::Kind::Workspace, std::exchange(workspaceBytes_, workspaceBytes_ + roundUp(bytes, 256))};
}

void LaunchSequence::add(double movedBytes, std::function<void(const Run&)> launch) {
    constexpr double kLaunchSeconds = 3e-6;
    seconds_ += kLaunchSeconds + movedBytes / gpu_->bytesPerSecond;
    launches_.push_back(std::move(launch));
}

void LaunchSequence::addFold(FoldRule rule, Loops loops, Place values, Place states, bool asIntegers,
                             std::optional<Place> onlyIf) {
    const auto isReduced = [](const Loop& loop) { return loop.out == 0; };
    if (std::ranges::any_of(loops, [&](const Loop& loop) { return loop.extent == 0 && !isReduced(loop); }))
        return;
    if (std::ranges::find(loops, 0, &Loop::extent) != loops.end()) {
        std::erase_if(loops, isReduced);
        loops.push_back({0, 0, 0});
    }
    loops = collapse(std::move(loops));

    LineFold fold{rule};
    if (const auto longest = std::ranges::max_element(
            loops, {}, [&](const Loop& loop) { return isReduced(loop) ? loop.extent : -1; });
        longest != loops.end() && isReduced(*longest)) {
        fold.line = *longest;
        loops.erase(longest);
    }
    fold.kept = nestOf(loops);
    spreadThreads(fold, *gpu_);

    // What is left to reduce goes to dense partial states, for the next launch.
    const bool isLast = fold.pieces == 1 && std::ranges::none_of(loops, isReduced);
    const std::uint64_t stateBytes = fold.kept.steps * fold.pieces * rule.stateBytes();
    const Place target = isLast ? states : reserve(stateBytes);
    fold.asIntegers = isLast && asIntegers;
    fold.isLast = isLast;
    std::int64_t stride = 1;
    for (int level = fold.kept.depth - 1; level >= 0 && !isLast; --level) {
        fold.kept.loops[level].out = loops[level].in = stride;
        stride *= loops[level].extent;
    }
    // One load an element reaches the memory's rate only from 4 bytes up.
    const double valueBytes = static_cast<double>(std::max<std::size_t>(byteSize(rule.part), 4));
    const double movedBytes = valueBytes * static_cast<double>(fold.kept.steps * fold.line.extent) +
                              static_cast<double>(stateBytes);
    add(onlyIf ? 0 : movedBytes, [=](const Run& run) {
        launchLineFold(fold, run[values], run[target], onlyIf ? static_cast<int*>(run[*onlyIf]) : nullptr,
                       run.stream);
    });
    if (isLast) return;
    loops.push_back({fold.pieces, fold.kept.steps, 0});
    addFold(rule.merging(), std::move(loops), target, states, asIntegers, onlyIf);
}

Algorithm<Reduction::Addresses> LaunchSequence::algorithm(std::string name) && {
    return {{std::move(name), workspaceBytes_, seconds_},
            [launches = std::move(launches_)](const Reduction::Addresses& operands, Workspace workspace,
                                              device::Stream& stream) {
                for (const auto& launch : launches) launch({operands, workspace, stream});
            }};
}

std::string Folding::key() const {
    std::string key = input.text();
    for (const auto& [rule, strides, asIntegers] : targets) {
        key += fmt::format(" {}{:d}{:d}{:d}{:d}{:d}{:d}{:d}:{}", static_cast<int>(rule.combine), rule.skipNan,
                           rule.counts, rule.wide, rule.shrinks, rule.centres, rule.skipsMissing, asIntegers,
                           fmt::join(strides, ","));
    }
    return key;
}

std::vector<Algorithm<Folding::Addresses>> Folding::algorithms(const Context& context) const {
    std::vector<PlacedTarget> placed;
    placed.reserve(targets.size());
    for (const Target& target : targets) placed.push_back({target, {Place::Kind::Output, placed.size()}});
    return sequenceFolds(LaunchSequence(device::properties(context.device())), input, placed,
                         [](LaunchSequence&) {});
}

std::vector<Algorithm<Reduction::Addresses>> gpuAlgorithms(const Reduction& reduction,
                                                           const Context& context) {
    const TensorDescriptor& input = reduction.input();
    const bool isSum = reduction.options().op == ReduceOp::Sum;
    LaunchSequence launches(device::properties(context.device()));
    std::vector<PlacedTarget> targets;
    std::vector<Ending> endings;
    for (std::size_t index = 0; index < reduction.outputs().size(); ++index) {
        const auto& [axes, output] = reduction.outputs()[index];
        const Fold fold(input.dtype(), input.extents(), axes, reduction.options());
        const Place results{Place::Kind::Output, index};
        if (isSum && !fold.rule.wide) {
            targets.push_back(
                {{fold.rule, fold.spread(output.strides()), isInteger(output.dtype())}, results});
            continue;
        }
        const Strides dense = fold.spread(rowMajorStrides(output.extents()));
        const auto addStates = [&](const FoldRule& rule) {
            return targets
                .emplace_back(PlacedTarget{
                    {rule, dense}, launches.reserve(output.size() * fold.parts() * rule.stateBytes())})
                .states;
        };
        Strides strides = output.strides();
        for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(fold.parts());
        const LoopNest elements = nestOf(
            collapse(loopsOver(TensorDescriptor::rowMajor(output.dtype(), output.extents()), strides)));
        endings.push_back({{elements, partType(output.dtype()), fold.rule.wide, fold.divisor},
                           addStates(fold.rule),
                           {},
                           results});
        if (fold.countRule) endings.back().counts = addStates(*fold.countRule);
        if (reduction.options().op == ReduceOp::Mean && fold.rule.part == DType::Float64)
            endings.back().shrunk.emplace(fold.rule, loopsOver(input, dense)).first.shrinks = true;
    }
    return sequenceFolds(launches, input, targets, [&](LaunchSequence& rest) {
        for (const Ending& ending : endings) addEnding(rest, ending, isSum && isInteger(ending.finish.part));
    });
}

} // namespace h5prism::ops
