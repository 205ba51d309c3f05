// One kernel for each wide type converts all pairs. A thread takes several groups of adjacent
// elements through the steps together, so that a choice of type is made once for 8 or 16 numbers.

#include "engine/ops/convert/back_ends.hpp"
#include "engine/ops/convert/grid.cuh"

#include <algorithm>

namespace h5prism::ops::conversion {
namespace {

constexpr int kThreads = 256;
constexpr int kGroups = 4; // For each thread and turn.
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
    bool wholeWords; ///< Neighbouring threads together fill each word of a packed target.
    bool inOrder;    ///< Later groups have higher indices.
    std::uint64_t firstGroup;
    std::uint64_t indexStep; ///< From one element of a group to the next.
    LossReport* partials;    ///< One for each block, or null.
};

/// Where one thread's groups are in one turn.
struct Turn {
    std::uint64_t first;
    int count;

    __device__ std::uint64_t group(int number) const { return first + number * kThreads; }
};

/// Adds to offsets that start at zero.
__device__ __forceinline__ void findOffsets(const Grid& groups, const Turn& turn,
                                            std::int64_t (&from)[kGroups], std::int64_t (&to)[kGroups]) {
    if (groups.rank == 1) { // The usual case, in a few instructions.
#pragma unroll
        for (int g = 0; g < kGroups; ++g) {
            from[g] = turn.first * groups.axes[0].source + g * (kThreads * groups.axes[0].source);
            to[g] = turn.first * groups.axes[0].target + g * (kThreads * groups.axes[0].target);
        }
        return;
    }
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
        groups.locate(turn.group(g), [&](int axis, std::uint64_t at) {
            from[g] += at * groups.axes[axis].source;
            to[g] += at * groups.axes[axis].target;
        });
    }
}

template <class Word>
__device__ __forceinline__ void loadWords(Raw (&raw)[kGroups], const std::byte* data,
                                          const std::int64_t (&offsets)[kGroups], int count) {
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
        if (g >= count) continue;
        const Word word = *reinterpret_cast<const Word*>(data + offsets[g]);
        if constexpr (sizeof(Word) <= 4) raw[g].items[0] = word;
        else __builtin_memcpy(&raw[g], &word, sizeof word);
    }
}

template <class Word>
__device__ __forceinline__ void storeWords(const Raw (&raw)[kGroups], std::byte* data,
                                           const std::int64_t (&offsets)[kGroups], int count) {
#pragma unroll
    for (int g = 0; g < kGroups; ++g) {
        Word word;
        if constexpr (sizeof(Word) <= 4) word = static_cast<Word>(raw[g].items[0]);
        else __builtin_memcpy(&word, &raw[g], sizeof word);
        if (g < count) *reinterpret_cast<Word*>(data + offsets[g]) = word;
    }
}

__device__ __forceinline__ void load(const Arguments& a, Raw (&raw)[kGroups],
                                     const std::int64_t (&offsets)[kGroups], int count) {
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

__device__ __forceinline__ void store(const Arguments& a, const Raw (&raw)[kGroups],
                                      const std::int64_t (&offsets)[kGroups], int count) {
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

/// What one thread holds in one turn. In the masks, a group's lanes are adjacent bits.
template <class Wide>
struct Batch {
    Raw raw[kGroups] = {};
    Wide values[kGroups][kLanes<Wide>];
    ErrorOf<Wide> errors[kGroups][kLanes<Wide>];
    unsigned clamped = 0;
    unsigned flushed = 0;

    __device__ __forceinline__ void widenAll(const Recipe& recipe) {
        visitDType(recipe.from, [&](auto tag) {
            using From = typename decltype(tag)::Type;
            if constexpr (kWidensTo<From, Wide>) {
#pragma unroll
                for (int i = 0; i < kGroups * kLanes<Wide>; ++i) {
                    values[i / kLanes<Wide>][i % kLanes<Wide>] =
                        widen<Wide>(laneOf<Stored<From>>(raw[i / kLanes<Wide>], i % kLanes<Wide>));
                }
            } else {
                __builtin_unreachable();
            }
        });
        if (!recipe.rearranges()) return;
#pragma unroll
        for (auto& group : values) {
            rearrange(recipe, group, kLanes<Wide> / 2);
#pragma unroll
            for (int lane = kLanes<Wide> / 2; lane < kLanes<Wide>; ++lane) {
                if (!recipe.toComplex) group[lane] = Wide{};
            }
        }
    }

    __device__ __forceinline__ void roundAll(const Recipe& recipe) {
        visitDType(recipe.to, [&](auto tag) {
            using To = typename decltype(tag)::Type;
            if constexpr (kRoundsTo<Wide, To>) {
#pragma unroll
                for (int g = 0; g < kGroups; ++g) {
                    raw[g] = {};
#pragma unroll
                    for (int lane = 0; lane < kLanes<Wide>; ++lane) {
                        const auto rounded = roundTo<To>(values[g][lane], recipe.overflowToInfinity);
                        setLane(raw[g], lane, rounded.value);
                        errors[g][lane] = rounded.error;
                        if (rounded.clamped) clamped |= 1U << (g * kLanes<Wide> + lane);
                        if (rounded.flushed) flushed |= 1U << (g * kLanes<Wide> + lane);
                    }
                }
            } else {
                __builtin_unreachable();
            }
        });
    }
};

/// A thread's LossReport, in fewer registers.
template <class Wide>
struct Tally {
    unsigned changed = 0;
    unsigned clamped = 0;
    unsigned flushed = 0;
    ErrorOf<Wide> largest = 0;
    std::uint64_t worst = LossReport::kNowhere;
    std::uint64_t firstClamped = LossReport::kNowhere;

    __device__ __forceinline__ void add(const Arguments& a, const Batch<Wide>& batch, const Turn& turn) {
        const auto* errors = &batch.errors[0][0];
        ErrorOf<Wide> largestHere = errors[0];
#pragma unroll
        for (int i = 1; i < kGroups * kLanes<Wide>; ++i) largestHere = fmax(largestHere, errors[i]);
        if (largestHere == 0) return;

        changed += __popc(perElement(a, lanesWhere([&](int i) { return errors[i] != 0; })));
        flushed += __popc(perElement(a, batch.flushed));
        if (batch.clamped != 0 && (clamped == 0 || !a.inOrder)) lower(firstClamped, a, turn, batch.clamped);
        clamped += __popc(perElement(a, batch.clamped));
        if (largestHere > largest || (largestHere == largest && !a.inOrder)) {
            if (largestHere > largest) worst = LossReport::kNowhere;
            largest = largestHere;
            lower(worst, a, turn, lanesWhere([&](int i) { return errors[i] == largestHere; }));
        }
    }

    template <class Test>
    __device__ __forceinline__ static unsigned lanesWhere(const Test& test) {
        unsigned mask = 0;
#pragma unroll
        for (int i = 0; i < kGroups * kLanes<Wide>; ++i) {
            if (test(i)) mask |= 1U << i;
        }
        return mask;
    }

    __device__ __forceinline__ static unsigned perElement(const Arguments& a, unsigned lanes) {
        return a.recipe.toComplex ? (lanes | lanes >> 1) & 0x5555U : lanes;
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

__device__ __forceinline__ void mergeBlock(LossReport report, LossReport* merged) {
    constexpr int kTeams = kThreads / device::kShuffleWidth;
    __shared__ Pack<std::uint64_t, 1> storage[kTeams * sizeof(LossReport) / 8];
    auto* teams = reinterpret_cast<LossReport*>(storage);
#pragma unroll 1
    for (int mask = 1; mask < device::kShuffleWidth; mask *= 2)
        report.merge(device::shuffleXor(report, mask));
    if (threadIdx.x % device::kShuffleWidth == 0) teams[threadIdx.x / device::kShuffleWidth] = report;
    __syncthreads();
    if (threadIdx.x != 0) return;
#pragma unroll 1
    for (int team = 1; team < kTeams; ++team) report.merge(teams[team]);
    *merged = report;
}

template <class Wide>
__global__ void __launch_bounds__(kThreads, 4) convertKernel(const Arguments a) {
    constexpr std::uint64_t kTurnGroups = kThreads * kGroups;
    Tally<Wide> tally;
    for (std::uint64_t start = a.firstGroup + blockIdx.x * kTurnGroups; start < a.groups.size;
         start += gridDim.x * kTurnGroups) {
        const std::uint64_t left = a.groups.size - start;
        const Turn turn{start + threadIdx.x,
                        left >= kTurnGroups
                            ? kGroups
                            : (static_cast<int>(left) - static_cast<int>(threadIdx.x) + kThreads - 1) /
                                  kThreads};
        std::int64_t from[kGroups] = {};
        std::int64_t to[kGroups] = {};
        findOffsets(a.groups, turn, from, to);
        Batch<Wide> batch;
        load(a, batch.raw, from, turn.count);
        batch.widenAll(a.recipe);
        batch.roundAll(a.recipe);
        store(a, batch.raw, to, turn.count);
        if (a.partials != nullptr) tally.add(a, batch, turn);
    }
    if (a.partials == nullptr) return;
    mergeBlock({tally.changed, tally.clamped, tally.flushed, tally.largest, tally.worst, tally.firstClamped},
               a.partials + blockIdx.x);
}

__global__ void __launch_bounds__(kThreads)
    mergeKernel(const LossReport* partials, unsigned count, LossReport* merged) {
    LossReport report;
#pragma unroll 4
    for (unsigned i = threadIdx.x; i < count; i += kThreads) report.merge(partials[i]);
    mergeBlock(report, merged);
}

/// How many adjacent elements along `axis` one access can take.
int groupElements(const Layout& layout, const Conversion::Operands& operands, std::size_t axis) {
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
Arguments makeArguments(const Layout& layout, const Conversion::Operands& operands, int elements) {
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
    return a;
}

/// Returns the number of blocks.
unsigned launchConversion(const Arguments& a, device::Stream& stream) {
    const auto kernel = a.recipe.wide == WideType::Float    ? convertKernel<float>
                        : a.recipe.wide == WideType::Double ? convertKernel<double>
                                                            : convertKernel<WideInteger>;
    const std::uint64_t resident =
        device::residentBlocks(stream.device(), kernel, kThreads) * std::uint64_t{4};
    const auto blocks = static_cast<unsigned>(std::min(
        {divideUp(a.groups.size - a.firstGroup, kThreads * kGroups), resident, kMaxPartialReports - 1}));
    device::launch({stream, blocks, kThreads}, kernel, a);
    return blocks;
}

} // namespace

void convertOnGpu(const Layout& layout, const Conversion::Operands& operands, LossReport* partials,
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
