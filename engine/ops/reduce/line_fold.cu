#include "engine/core/missing.hpp"
#include "engine/device/kernel.cuh"
#include "engine/ops/reduce/kernels.hpp"

#include <algorithm>

namespace h5prism::ops {
namespace {

constexpr std::int64_t kMostBlocks = 1 << 20;

struct Offsets {
    std::int64_t in = 0;
    std::int64_t out = 0;
};

__device__ Offsets offsetsOf(const LoopNest& nest, std::int64_t step) {
    Offsets offsets;
    for (int level = nest.depth - 1; level >= 0; --level) {
        const Loop loop = nest.loops[level];
        const std::int64_t outer = level == 0 ? 0 : step / loop.extent;
        const std::int64_t at = step - outer * loop.extent;
        offsets.in += at * loop.in;
        offsets.out += at * loop.out;
        step = outer;
    }
    return offsets;
}

template <class T, class State>
__device__ State foldValues(const FoldRule& rule, const void* values, std::int64_t offset, std::int64_t step,
                            int count) {
    constexpr int kInFlight = 8;
    State folded = rule.identity<State>();
    for (; count >= kInFlight; count -= kInFlight, offset += kInFlight * step) {
        decltype(valueAt<T>(values, 0)) loaded[kInFlight];
#pragma unroll
        for (int i = 0; i < kInFlight; ++i) loaded[i] = valueAt<T>(values, offset + i * step);
        State group = termOf<State>(rule, loaded[0], values, offset);
#pragma unroll
        for (int i = 1; i < kInFlight; ++i)
            group = rule.joined(group, termOf<State>(rule, loaded[i], values, offset + i * step));
        folded = rule.joined(folded, group);
    }
#pragma unroll 1
    for (; count > 0; --count, offset += step) {
        folded = rule.joined(folded, termOf<State>(rule, valueAt<T>(values, offset), values, offset));
    }
    return folded;
}

template <class T>
__device__ bool isLeftOut(const FoldRule& rule, T value) {
    if constexpr (std::is_floating_point_v<T>) {
        if (rule.skipsMissing && isMissing(value)) return true;
    }
    return rule.skipNan && toDouble(value) != toDouble(value);
}

/// As on the CPU, the first block is measured from its first value, and each later one from the mean so far.
template <class T>
__device__ Moment foldMoment(const FoldRule& rule, const void* values, std::int64_t offset, std::int64_t step,
                             int count) {
    constexpr int kBlock = 64;
    constexpr int kInFlight = 8;
    const bool mayLeaveOut =
        !std::is_integral_v<T> && !std::is_same_v<T, Bit> && (rule.skipNan || rule.skipsMissing);
    Moment moment{};
    for (int first = 0; first < count; first += kBlock) {
        int present = 0;
        double sum = 0;
        double squares = 0;
        const int end = min(count, first + kBlock);
        for (int group = first; group < end; group += kInFlight, offset += kInFlight * step) {
            decltype(valueAt<T>(values, 0)) loaded[kInFlight];
#pragma unroll
            for (int i = 0; i < kInFlight; ++i)
                loaded[i] = valueAt<T>(values, offset + (group + i < end ? i : 0) * step);
#pragma unroll
            for (int i = 0; i < kInFlight; ++i) {
                if (group + i >= end) break;
                if (mayLeaveOut &&
                    (isLeftOut(rule, loaded[i]) ||
                     (rule.pairs && isLeftOut(rule, valueAt<T>(values, (offset + i * step) ^ 1)))))
                    continue;
                if (present++ == 0 && rule.centres && moment.count == 0) moment.mean = toDouble(loaded[i]);
                const double distance = toDouble(loaded[i]) - moment.mean;
                sum += distance;
                squares += distance * distance;
            }
        }
        moment.add(present, rule.centres ? sum : 0, squares);
    }
    return moment;
}

template <class State>
__device__ State foldAnyType(const FoldRule& rule, const void* values, std::int64_t offset, std::int64_t step,
                             int count) {
    constexpr bool kWide = std::is_same_v<State, Int128>;
    if constexpr (kWide) {
        if (rule.readsStates) return foldValues<State, State>(rule, values, offset, step, count);
    }
    return visitDType(rule.part, [&](auto tag) -> State {
        using T = typename decltype(tag)::Type;
        if constexpr (kIsComplex<T> || (kWide && !std::is_integral_v<T> && !std::is_same_v<T, Bit>)) return 0;
        else return foldValues<T, State>(rule, values, offset, step, count);
    });
}

template <>
__device__ Moment foldAnyType(const FoldRule& rule, const void* values, std::int64_t offset,
                              std::int64_t step, int count) {
    Moment folded{};
    if (rule.readsStates) {
        for (; count > 0; --count, offset += step) folded.merge(valueAt<Moment>(values, offset));
        return folded;
    }
    visitDType(rule.part, [&](auto tag) {
        using T = typename decltype(tag)::Type;
        if constexpr (!kIsComplex<T>) folded = foldMoment<T>(rule, values, offset, step, count);
    });
    return folded;
}

template <class State>
__device__ void store(const LineFold& fold, State* states, std::int64_t at, State folded) {
    if (fold.asIntegers) *reinterpret_cast<std::int64_t*>(states + at) = static_cast<std::int64_t>(folded);
    else states[at] = folded;
}

__device__ void store(const LineFold& fold, Moment* states, std::int64_t at, Moment folded) {
    if (!fold.isLast) {
        states[at] = folded;
        return;
    }
    double* const planes = reinterpret_cast<double*>(states) + at;
    planes[0] = folded.count;
    planes[fold.kept.steps] = folded.mean;
    planes[2 * fold.kept.steps] = folded.squares;
}

template <class State>
__global__ void __launch_bounds__(kFoldThreads)
    foldLines(const LineFold fold, const void* values, State* states, const int* onlyIf) {
    __shared__ State shared[kFoldThreads];
    if (onlyIf != nullptr && *onlyIf == 0) return;
    const FoldRule rule = fold.rule;
    const int thread = static_cast<int>(threadIdx.x);
    const int lineThreads = 1 << fold.lineThreadsShift;
    const int keptShift = kFoldThreadsShift - fold.lineThreadsShift;
    const int along = fold.keptIsFaster ? thread >> keptShift : thread & (lineThreads - 1);
    const int across = fold.keptIsFaster ? thread & ((1 << keptShift) - 1) : thread >> fold.lineThreadsShift;
    const std::int64_t keptBlocks = ((fold.kept.steps - 1) >> keptShift) + 1;

    for (std::int64_t block = blockIdx.x; block < keptBlocks * fold.pieces; block += gridDim.x) {
        const std::int64_t piece = fold.pieces == 1 ? 0 : block / keptBlocks;
        const std::int64_t step = ((block - piece * keptBlocks) << keptShift) + across;
        const bool inside = step < fold.kept.steps;
        const Offsets offsets = offsetsOf(fold.kept, inside ? step : 0);
        const std::int64_t start = piece * fold.pieceLength;
        const std::int64_t length =
            fold.line.extent - start < fold.pieceLength ? fold.line.extent - start : fold.pieceLength;
        const int count =
            inside ? static_cast<int>((length - along + lineThreads - 1) >> fold.lineThreadsShift) : 0;
        State folded = foldAnyType<State>(rule, values, offsets.in + (start + along) * fold.line.in,
                                          lineThreads * fold.line.in, count);

        for (int half = lineThreads / 2; half > 0; half /= 2) {
            if (along >= half && along < 2 * half) shared[thread] = folded;
            __syncthreads();
            if (along < half)
                folded = rule.joined(folded, shared[thread + (fold.keptIsFaster ? half << keptShift : half)]);
        }
        if (inside && along == 0) store(fold, states, offsets.out + piece * fold.kept.steps, folded);
        if (lineThreads > 1) __syncthreads();
    }
}

template <class State>
__global__ void finishStates(const Finish finish, const State* states, const double* counts, void* results,
                             int* misfit) {
    if (finish.overflow == Finish::Overflow::Mend && *misfit == 0) return;
    const std::int64_t threads = std::int64_t{gridDim.x} * kFoldThreads;
    for (std::int64_t step = std::int64_t{blockIdx.x} * kFoldThreads + threadIdx.x;
         step < finish.elements.steps; step += threads) {
        const Offsets offsets = offsetsOf(finish.elements, step);
        const double divisor = counts != nullptr ? counts[offsets.in] : finish.divisor;
        if (finish.overflow != Finish::Overflow::Ignore) {
            double& mean = static_cast<double*>(results)[offsets.out];
            const double quotient = nearestDouble(states[offsets.in]) / divisor;
            if (finish.overflow == Finish::Overflow::Mend) {
                mean = mendedMean(mean, quotient);
            } else {
                mean = quotient;
                if (!isFiniteMean(quotient)) *misfit = 1;
            }
            continue;
        }
        visitDType(finish.part, [&](auto tag) {
            using T = typename decltype(tag)::Type;
            if constexpr (std::is_same_v<State, double> || sizeof(T) == 8) {
                if (!finishState(states[offsets.in], divisor, static_cast<T*>(results)[offsets.out]))
                    *misfit = 1;
            }
        });
    }
}

unsigned gridFor(std::uint64_t blocks) {
    return static_cast<unsigned>(std::min<std::uint64_t>(blocks, kMostBlocks));
}

} // namespace

void launchLineFold(const LineFold& fold, const void* values, void* states, const int* onlyIf,
                    device::Stream& stream) {
    const unsigned blocks =
        gridFor(divideUp(fold.kept.steps, kFoldThreads >> fold.lineThreadsShift) * fold.pieces);
    if (fold.rule.combine == Combine::Moments)
        device::launch({stream, blocks, kFoldThreads}, foldLines<Moment>, fold, values,
                       static_cast<Moment*>(states), onlyIf);
    else if (fold.rule.wide)
        device::launch({stream, blocks, kFoldThreads}, foldLines<Int128>, fold, values,
                       static_cast<Int128*>(states), onlyIf);
    else
        device::launch({stream, blocks, kFoldThreads}, foldLines<double>, fold, values,
                       static_cast<double*>(states), onlyIf);
}

void launchFinish(const Finish& finish, const void* states, const void* counts, void* results, int* misfit,
                  device::Stream& stream) {
    const device::Launch where{stream, gridFor(divideUp(finish.elements.steps, kFoldThreads)), kFoldThreads};
    const auto* const divisors = static_cast<const double*>(counts);
    if (finish.wide)
        device::launch(where, finishStates<Int128>, finish, static_cast<const Int128*>(states), divisors,
                       results, misfit);
    else
        device::launch(where, finishStates<double>, finish, static_cast<const double*>(states), divisors,
                       results, misfit);
}

} // namespace h5prism::ops
