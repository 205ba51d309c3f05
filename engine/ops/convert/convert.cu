// One kernel for each wide type converts all pairs. A thread takes several groups of adjacent
// elements through the steps together, so that a choice of type is made once for 8 or 16 numbers.

#include "engine/ops/convert/back_ends.hpp"
#include "engine/ops/convert/grid.cuh"
#include "engine/ops/merge_threads.cuh"

#include <algorithm>
#include <array>

namespace h5prism::ops::conversion {
namespace {

constexpr int kThreads = kMergeThreads;
constexpr int kGroups = 4;          // For each thread and turn.
constexpr int kResidentBlocks = 3;  // With more, registers spill.
constexpr std::uint64_t kWaves = 8; // Fewer leave the GPU idle at the end; more spend longer on merging.
constexpr int kBitsPerWord = 32;

/// A group's numbers as they lie in memory, padded with zeros, which convert without loss.
using Raw = Pack<std::uint32_t, 4>;
template <class Wide>
constexpr int kLanes = std::is_same_v<Wide, float> ? 4 : 2;

struct Arguments {
    Grid groups; ///< Its strides count bytes, or packed bits.
    Recipe recipe;
    const std::byte* source;
    std::byte* target;
    int elements;    ///< In a group.
    int sourceBytes; ///< Of a group; 0 for packed bits.
    int targetBytes;
    bool wholeWords;   ///< Neighbouring threads together fill each word of a packed target.
    bool evenlySpaced; ///< In both tensors, each group is as far from the next as the first is.
    bool inOrder;      ///< Later groups have higher indices.
    std::uint64_t firstGroup;
    std::uint64_t indexStep; ///< From one element of a group to the next.
    LossReport* partials;    ///< One for each block, or null.
};

/// Where one thread's groups are in one turn.
struct Turn {
    std::uint64_t first;
    int count = 0;

    __device__ std::uint64_t group(int number) const { return first + number * kThreads; }
};

using Offsets = std::array<std::int64_t, kGroups>;

template <std::int64_t Grid::Axis::* Stride>
__device__ __forceinline__ Offsets findOffsets(const Arguments& a, const Turn& turn) {
    const Grid& groups = a.groups;
    Offsets offsets{};
    if (a.evenlySpaced) { // The usual case, in a few instructions.
        const std::int64_t stride = groups.axes[0].*Stride;
#pragma unroll
        for (int g = 0; g < kGroups; ++g)
            offsets[g] = g == 0 ? turn.first * stride : offsets[g - 1] + kThreads * stride;
        return offsets;
    }
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
        groups.locate(turn.group(g),
                      [&](int axis, std::uint64_t at) { offsets[g] += at * groups.axes[axis].*Stride; });
    }
    return offsets;
}

template <class Word>
__device__ __forceinline__ void loadWords(Raw (&raw)[kGroups], const std::byte* data, const Offsets& offsets,
                                          int count) {
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
        if (g >= count) continue;
        const Word word = *reinterpret_cast<const Word*>(data + offsets[g]);
        if constexpr (sizeof(Word) <= 4) raw[g].items[0] = word;
        else __builtin_memcpy(&raw[g], &word, sizeof word);
    }
}

template <class Word>
__device__ __forceinline__ void storeWords(const Raw (&raw)[kGroups], std::byte* data, const Offsets& offsets,
                                           int count) {
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
        Word word;
        if constexpr (sizeof(Word) <= 4) word = static_cast<Word>(raw[g].items[0]);
        else __builtin_memcpy(&word, &raw[g], sizeof word);
        if (g < count) *reinterpret_cast<Word*>(data + offsets[g]) = word;
    }
}

__device__ __forceinline__ void load(const Arguments& a, Raw (&raw)[kGroups], const Offsets& offsets,
                                     int count) {
    switch (a.sourceBytes) {
    case 1: return loadWords<std::uint8_t>(raw, a.source, offsets, count);
    case 2: return loadWords<std::uint16_t>(raw, a.source, offsets, count);
    case 4: return loadWords<std::uint32_t>(raw, a.source, offsets, count);
    case 8: return loadWords<uint2>(raw, a.source, offsets, count);
    case 16: return loadWords<uint4>(raw, a.source, offsets, count);
    }
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
        if (g >= count) continue;
        const auto byte = static_cast<std::uint32_t>(a.source[offsets[g] >> 3]);
        const std::uint32_t bits = (byte >> (offsets[g] & 7)) & ((1U << a.elements) - 1);
        raw[g].items[0] = (bits * 0x204081U) & 0x01010101U; // Bit i moves to byte i.
    }
}

__device__ __forceinline__ void store(const Arguments& a, const Raw (&raw)[kGroups], const Offsets& offsets,
                                      int count) {
    switch (a.targetBytes) {
    case 1: return storeWords<std::uint8_t>(raw, a.target, offsets, count);
    case 2: return storeWords<std::uint16_t>(raw, a.target, offsets, count);
    case 4: return storeWords<std::uint32_t>(raw, a.target, offsets, count);
    case 8: return storeWords<uint2>(raw, a.target, offsets, count);
    case 16: return storeWords<uint4>(raw, a.target, offsets, count);
    }
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
        auto* word = reinterpret_cast<unsigned*>(a.target) + (offsets[g] >> 5);
        const int shift = offsets[g] & (kBitsPerWord - 1);
        unsigned bits = (raw[g].items[0] * 0x01020408U) >> 24 << shift; // Byte i moves to bit i.
        if (a.wholeWords) {
            for (int mask = 1; mask * a.elements < kBitsPerWord; mask *= 2)
                bits |= device::shuffleXor(bits, mask);
            if (g < count && shift == 0) *word = bits;
        } else if (g < count) {
            atomicAnd(word, ~(((1U << a.elements) - 1) << shift));
            atomicOr(word, bits);
        }
    }
}

template <class T>
using BitsOf = std::conditional_t<sizeof(T) == 4, std::uint32_t,
                                  std::conditional_t<sizeof(T) == 2, std::uint16_t, std::uint8_t>>;

template <class T>
__device__ __forceinline__ T laneOf(const Raw& raw, int lane) {
    if constexpr (sizeof(T) == 8) {
        return bitCast<T>(std::uint64_t{raw.items[2 * lane + 1]} << 32 | raw.items[2 * lane]);
    } else {
        return bitCast<T>(
            static_cast<BitsOf<T>>(raw.items[lane * sizeof(T) / 4] >> (lane * sizeof(T) % 4 * 8)));
    }
}

/// The lane must be zero.
template <class T>
__device__ __forceinline__ void setLane(Raw& raw, int lane, T value) {
    if constexpr (sizeof(T) == 8) {
        raw.items[2 * lane] = static_cast<std::uint32_t>(bitCast<std::uint64_t>(value));
        raw.items[2 * lane + 1] = static_cast<std::uint32_t>(bitCast<std::uint64_t>(value) >> 32);
    } else {
        raw.items[lane * sizeof(T) / 4] |= std::uint32_t{bitCast<BitsOf<T>>(value)}
                                           << (lane * sizeof(T) % 4 * 8);
    }
}

/// What one thread lost in one turn. In the masks, a group's lanes are adjacent bits.
template <class Wide>
struct TurnLoss {
    unsigned changed = 0;
    unsigned clamped = 0;
    unsigned flushed = 0;
    unsigned worst = 0; ///< Empty unless the thread's worst element may be among these.
    ErrorOf<Wide> largest = 0;
};

/// A thread's LossReport, in fewer registers.
template <class Wide>
struct ThreadLoss {
    unsigned changed = 0;
    unsigned clamped = 0;
    unsigned flushed = 0;
    ErrorOf<Wide> largest = 0;
    std::uint64_t worst = LossReport::kNowhere;
    std::uint64_t firstClamped = LossReport::kNowhere;

    __device__ __forceinline__ bool mayBeWorst(const Arguments& a, ErrorOf<Wide> error) const {
        return error > largest || (!a.inOrder && error == largest && error != 0);
    }

    __device__ __forceinline__ void add(const Arguments& a, const TurnLoss<Wide>& loss, const Turn& turn) {
        const auto elements = [&](unsigned lanes) {
            return __popc(a.recipe.toComplex ? (lanes | lanes >> 1) & 0x5555U : lanes);
        };
        changed += elements(loss.changed);
        flushed += elements(loss.flushed);
        if (loss.clamped != 0) {
            if (clamped == 0 || !a.inOrder) lower(firstClamped, a, turn, loss.clamped);
            clamped += elements(loss.clamped);
        }
        if (loss.worst == 0) return;
        if (loss.largest > largest) worst = LossReport::kNowhere;
        largest = loss.largest;
        lower(worst, a, turn, loss.worst);
    }

    /// Lowers `index` to that of the first element among `lanes`.
    __device__ __forceinline__ static void lower(std::uint64_t& index, const Arguments& a, const Turn& turn,
                                                 unsigned lanes) {
        do {
            const int lane = __ffs(static_cast<int>(lanes)) - 1;
            std::uint64_t here = (lane % kLanes<Wide> >> (a.recipe.toComplex ? 1 : 0)) * a.indexStep;
            a.groups.locate(turn.group(lane / kLanes<Wide>),
                            [&](int axis, std::uint64_t at) { here += at * a.groups.axes[axis].index; });
            if (here < index) index = here;
            lanes &= ~0U << (lane / kLanes<Wide> + 1) * kLanes<Wide>;
        } while (lanes != 0 && !a.inOrder);
    }
};

/// The numbers that one thread holds in one turn.
template <class Wide>
struct Batch {
    static constexpr int kSize = kGroups * kLanes<Wide>;

    Raw raw[kGroups] = {};
    Wide values[kSize];
    TurnLoss<Wide> loss;

    __device__ __forceinline__ void widenAll(const Recipe& recipe) {
        visitDType(recipe.from, [&](auto tag) {
            using From = typename decltype(tag)::Type;
            if constexpr (kWidensTo<From, Wide>) {
#pragma unroll
                for (int i = 0; i < kSize; ++i)
                    values[i] = widen<Wide>(laneOf<Stored<From>>(raw[i / kLanes<Wide>], i % kLanes<Wide>));
            } else {
                __builtin_unreachable();
            }
        });
        if (!recipe.rearranges()) return;
#pragma unroll
        for (int first = 0; first < kSize; first += kLanes<Wide>) {
            rearrange(recipe, values + first, kLanes<Wide> / 2);
#pragma unroll
            for (int lane = kLanes<Wide> / 2; lane < kLanes<Wide>; ++lane) {
                if (!recipe.toComplex) values[first + lane] = Wide{};
            }
        }
    }

    __device__ __forceinline__ void roundAll(const Arguments& a, const ThreadLoss<Wide>& tally) {
        visitDType(a.recipe.to, [&](auto tag) {
            using To = typename decltype(tag)::Type;
            if constexpr (kHasShortcut<Wide, To>) {
                bool inRange = true;
#pragma unroll
                for (const auto value : values) inRange &= isInRange<To>(value);
                if (inRange) return roundEach(a, tally, [](auto x) { return roundInRange<To>(x); });
            }
            if constexpr (kRoundsTo<Wide, To>)
                roundEach(a, tally, [&](Wide x) { return roundTo<To>(x, a.recipe.overflowToInfinity); });
            else __builtin_unreachable();
        });
    }

    template <class Round>
    __device__ __forceinline__ void roundEach(const Arguments& a, const ThreadLoss<Wide>& tally,
                                              const Round& round) {
        ErrorOf<Wide> errors[kSize];
#pragma unroll
        for (int i = 0; i < kSize; ++i) {
            const auto rounded = round(values[i]);
            if (i % kLanes<Wide> == 0) raw[i / kLanes<Wide>] = {};
            setLane(raw[i / kLanes<Wide>], i % kLanes<Wide>, rounded.value);
            errors[i] = rounded.error;
            loss.largest = fmax(loss.largest, rounded.error);
            if (rounded.error != 0) loss.changed |= 1U << i;
            if (rounded.clamped) loss.clamped |= 1U << i;
            if (rounded.flushed) loss.flushed |= 1U << i;
        }
        if (!tally.mayBeWorst(a, loss.largest)) return;
#pragma unroll
        for (int i = 0; i < kSize; ++i) {
            if (errors[i] == loss.largest) loss.worst |= 1U << i;
        }
    }
};

template <class Wide>
__global__ void __launch_bounds__(kThreads, kResidentBlocks) convertKernel(const Arguments a) {
    constexpr int kTurnGroups = kThreads * kGroups;
    const std::uint64_t step = std::uint64_t{gridDim.x} * kTurnGroups;
    ThreadLoss<Wide> tally;
    for (Turn turn{a.firstGroup + std::uint64_t{blockIdx.x} * kTurnGroups + threadIdx.x};
         turn.first - threadIdx.x < a.groups.size; turn.first += step) {
        const auto left = static_cast<std::int64_t>(a.groups.size - turn.first);
        turn.count = left >= kTurnGroups ? kGroups : (static_cast<int>(left) + kThreads - 1) / kThreads;
        Batch<Wide> batch;
        load(a, batch.raw, findOffsets<&Grid::Axis::source>(a, turn), turn.count);
        batch.widenAll(a.recipe);
        batch.roundAll(a, tally);
        store(a, batch.raw, findOffsets<&Grid::Axis::target>(a, turn), turn.count);
        tally.add(a, batch.loss, turn);
    }
    if (a.partials == nullptr) return;
    const LossReport report = mergeThreads(LossReport{tally.changed, tally.clamped, tally.flushed,
                                                      tally.largest, tally.worst, tally.firstClamped});
    if (threadIdx.x == 0) a.partials[blockIdx.x] = report;
}

__global__ void __launch_bounds__(kThreads)
    mergeKernel(const LossReport* partials, unsigned count, LossReport* merged) {
    const LossReport report = mergeRecords(partials, count);
    if (threadIdx.x == 0) *merged = report;
}

/// How many adjacent elements along `axis` one access can take.
int groupElements(const Layout& layout, const Conversion::Addresses& operands, std::size_t axis) {
    const Recipe& recipe = layout.recipe;
    int count = (recipe.wide == WideType::Float ? 4 : 2) / (recipe.toComplex || recipe.rearranges() ? 2 : 1);
    while (count > 1 && !((layout.extents.size() == 1 || layout.extents[axis] % count == 0) &&
                          formsPacks(operands.source, layout.sourceBytes, layout.source, axis, count) &&
                          formsPacks(operands.target, layout.targetBytes, layout.target, axis, count))) {
        count /= 2;
    }
    return count;
}

/// Goes in the target's order, in whole groups only.
Arguments makeArguments(const Layout& layout, const Conversion::Addresses& operands, int elements) {
    const Axes order = fastestFirst(layout.target);
    const Strides indices = rowMajorStrides(layout.extents);
    Arguments a{};
    a.recipe = layout.recipe;
    a.source = static_cast<const std::byte*>(operands.source);
    a.target = static_cast<std::byte*>(operands.target);
    a.elements = elements;
    a.sourceBytes = elements * static_cast<int>(layout.sourceBytes);
    a.targetBytes = elements * static_cast<int>(layout.targetBytes);
    a.wholeWords = layout.extents[order[0]] % kBitsPerWord == 0 &&
                   formsPacks(nullptr, 0, layout.target, order[0], kBitsPerWord);
    a.inOrder = std::is_sorted(order.rbegin(), order.rend());
    a.indexStep = indices[order[0]];
    for (const std::size_t axis : order) {
        const std::int64_t step = axis == order[0] ? elements : 1;
        a.groups.add(layout.extents[axis] / step,
                     layout.source[axis] * step * std::max<std::int64_t>(layout.sourceBytes, 1),
                     layout.target[axis] * step * std::max<std::int64_t>(layout.targetBytes, 1),
                     indices[axis] * step);
    }
    const auto leavesGap = [](const Grid::Axis& fast, const Grid::Axis& slow) {
        const auto extent = static_cast<std::int64_t>(fast.extent);
        return slow.source != fast.source * extent || slow.target != fast.target * extent;
    };
    const Grid::Axis* end = a.groups.axes + a.groups.rank;
    a.evenlySpaced = std::adjacent_find(end - a.groups.rank, end, leavesGap) == end;
    return a;
}

/// Returns the number of blocks.
unsigned launchConversion(const Arguments& a, device::Stream& stream) {
    const auto kernel = a.recipe.wide == WideType::Float    ? convertKernel<float>
                        : a.recipe.wide == WideType::Double ? convertKernel<double>
                                                            : convertKernel<WideInteger>;
    const std::uint64_t resident = device::residentBlocks(stream.device(), kernel, kThreads) * kWaves;
    const auto blocks = static_cast<unsigned>(std::min(
        {divideUp(a.groups.size - a.firstGroup, kThreads * kGroups), resident, kMaxPartialReports - 1}));
    device::launch({stream, blocks, kThreads}, kernel, a);
    return blocks;
}

} // namespace

void convertOnGpu(const Layout& layout, const Conversion::Addresses& operands, LossReport* partials,
                  device::Stream& stream) {
    const int elements = groupElements(layout, operands, fastestFirst(layout.target).front());
    Arguments a = makeArguments(layout, operands, elements);
    a.partials = operands.report != nullptr ? partials : nullptr;
    unsigned blocks = launchConversion(a, stream);

    // Only a single run can end in part of a group.
    const std::uint64_t done = a.groups.size * elements;
    if (done < elementCount(layout.extents)) {
        Arguments tail = makeArguments(layout, operands, 1);
        tail.firstGroup = done;
        tail.partials = a.partials != nullptr ? a.partials + blocks : nullptr;
        blocks += launchConversion(tail, stream);
    }
    if (operands.report != nullptr)
        device::launch({stream, 1, kThreads}, mergeKernel, partials, blocks, operands.report);
}

} // namespace h5prism::ops::conversion
