// Copies between any two layouts through shared memory. A block reads a tile in the source's order
// and writes it in the target's. All tiles have one shape, so a thread works out its places once.

#include "engine/ops/convert/back_ends.hpp"
#include "engine/ops/convert/grid.cuh"

#include <algorithm>
#include <cstdlib>

namespace h5prism::ops::conversion {
namespace {

constexpr int kThreads = 512;
constexpr int kMaxTileRank = 16;
constexpr std::size_t kWidestItem = 16;
constexpr std::size_t kBankBytes = 4;
constexpr std::size_t kSectorBytes = 32;
constexpr unsigned kOverlapWaves = 4; // Overlapping tiles differ in cost, so more blocks even out the load.

/// Accesses that a thread makes to each side of a tile.
template <class From, class To>
constexpr int kSteps = sizeof(From) == kWidestItem || sizeof(To) == kWidestItem ? 4 : 8;

/// The order in which a block goes through a tile on one side, fastest axis first.
struct Walk {
    struct Axis {
        unsigned extent;
        int global;      ///< In packs.
        unsigned shared; ///< In items.
        int cut;         ///< Which of the two axes that the tensor's end may cut; else -1.
        unsigned limit;  ///< The extent where it does.
    };

    Axis axes[kMaxTileRank];
    int rank = 0;
};

struct Arguments {
    Grid tiles; ///< Its strides count packs.
    Walk read;
    Walk write;
    int cutAxes[2]; ///< Of `tiles`.
    unsigned plane; ///< In shared memory, from one item of a pack that was read to the next.
    /// Where the target's rows start anywhere, tiles overlap along them by a sector's elements. Each
    /// then writes whole sectors only, which is much quicker than writing parts. Else it is 0.
    unsigned overlap;
    bool overflowToInfinity;
};

/// One thread's accesses to one side of a tile.
template <int Steps>
struct Places {
    int global[Steps];
    /// Byte c has a bit for each step that is inside a tile whose cuts are the bits of c.
    unsigned inside = 0;

    /// Adds the places in shared memory to `slots`, shifted by `shift`.
    __device__ __forceinline__ Places(const Walk& walk, unsigned (&slots)[Steps], int shift) {
#pragma unroll
        for (int step = 0; step < Steps; ++step) {
            unsigned rest = threadIdx.x + step * kThreads;
            unsigned slot = 0;
            unsigned cases = 0x01010101U;
            global[step] = 0;
#pragma unroll 1
            for (int i = 0; i < walk.rank; ++i) {
                const unsigned at = rest % walk.axes[i].extent;
                rest /= walk.axes[i].extent;
                global[step] += static_cast<int>(at) * walk.axes[i].global;
                slot += at * walk.axes[i].shared;
                if (at >= walk.axes[i].limit) cases &= walk.axes[i].cut == 0 ? 0x00010001U : 0x00000101U;
            }
            slots[step] |= slot << shift;
            if (rest == 0) inside |= cases << step;
        }
    }

    /// The shift is always zero. It keeps the compiler from holding each offset in two registers.
    __device__ int at(int step, int cuts) const { return global[step] >> (cuts >> 2); }
    __device__ bool has(int step, int cuts) const { return ((inside >> (8 * cuts)) & (1U << step)) != 0; }
};

struct Tile {
    std::int64_t source = 0;
    std::int64_t target = 0;
    int cuts = 0;
    bool inMidRow = false; ///< Neither the first nor the last along the target's rows.

    __device__ __forceinline__ Tile(const Arguments& a, std::uint64_t number) {
        a.tiles.locate(number, [&](int axis, std::uint64_t at) {
            source += at * a.tiles.axes[axis].source;
            target += at * a.tiles.axes[axis].target;
            if (axis == 0) inMidRow = at != 0 && at + 1 != a.tiles.axes[0].extent;
            if (at + 1 == a.tiles.axes[axis].extent)
                cuts |= (axis == a.cutAxes[0] ? 1 : 0) | (axis == a.cutAxes[1] ? 2 : 0);
        });
    }
};

template <class To, class From>
__device__ __forceinline__ To recast(From from, bool overflowToInfinity) {
    if constexpr (std::is_same_v<To, From>) {
        return from;
    } else {
        To to;
#pragma unroll
        for (int part = 0; part < To::kCount; ++part) {
            to.items[part] =
                roundTo<typename To::Item>(widen<double>(from.items[part]), overflowToInfinity).value;
        }
        return to;
    }
}

/// It reads `From` and writes `To`, and shared memory holds the narrower. Items narrower than a bank
/// move `Count` at a time.
template <class From, class To, class Item, int Count, bool Overlaps = false>
__global__ void __launch_bounds__(kThreads, 2)
    permuteKernel(const Arguments a, const void* source, void* target) {
    using Word = std::conditional_t<sizeof(From) < sizeof(To), From, To>;
    constexpr int kCount = kSteps<From, To>;
    __shared__ Word storage[kThreads * kCount * 5 / 4]; // A quarter more, for padding.
    auto* items = reinterpret_cast<Item*>(storage);
    unsigned slots[kCount] = {};
    const Places<kCount> read(a.read, slots, 0);
    const Places<kCount> write(a.write, slots, 16);

    From words[kCount];
    const auto fetch = [&](const Tile& tile) {
        const From* from = static_cast<const From*>(source) + tile.source;
#pragma unroll
        for (int step = 0; step < kCount; ++step) {
            if (read.has(step, tile.cuts)) words[step] = from[read.at(step, tile.cuts)];
        }
    };
    Tile tile(a, blockIdx.x);
    fetch(tile);
    for (std::uint64_t next = blockIdx.x + gridDim.x;; next += gridDim.x) {
#pragma unroll
        for (int step = 0; step < kCount; ++step) {
            if (!read.has(step, tile.cuts)) continue;
            if constexpr (Count == 1) {
                items[slots[step] & 0xffffU] = recast<Word>(words[step], a.overflowToInfinity);
            } else {
#pragma unroll
                for (int i = 0; i < Count; ++i) {
                    items[(slots[step] & 0xffffU) + i * a.plane] =
                        static_cast<Item>(words[step] >> (8 * sizeof(Item) * i));
                }
            }
        }
        __syncthreads();
        To* to = static_cast<To*>(target) + tile.target;
        const int cuts = tile.cuts;
        const bool inSectors = Overlaps && tile.inMidRow;
        const bool more = next < a.tiles.size;
        if (more) { // The next tile is on its way while this one is written.
            tile = Tile(a, next);
            fetch(tile);
        }
        const auto put = [&](int step, unsigned shift) {
            if (write.has(step, cuts))
                to[write.at(step, cuts) + static_cast<int>(shift)] =
                    recast<To>(storage[(slots[step] >> 16) / Count + shift], false);
        };
        if (!inSectors) {
#pragma unroll
            for (int step = 0; step < kCount; ++step) put(step, 0);
        } else if (const unsigned column = threadIdx.x & (a.write.axes[0].extent - 1);
                   column + a.overlap < a.write.axes[0].extent) {
            const auto rowStart =
                static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(to) / sizeof(To)) - column;
#pragma unroll
            for (int step = 0; step < kCount; ++step)
                put(step, (0 - rowStart - write.global[step]) & (a.overlap - 1));
        }
        if (!more) return;
        __syncthreads();
    }
}

/// While neighbours stay neighbours, two elements move as one.
void joinElements(Layout& layout, const void* source, const void* target) {
    const std::size_t axis = fastestFirst(layout.target).front();
    while (layout.sourceBytes < kWidestItem && layout.extents[axis] % 2 == 0 &&
           formsPacks(source, layout.sourceBytes, layout.source, axis, 2) &&
           formsPacks(target, layout.sourceBytes, layout.target, axis, 2)) {
        for (std::size_t other = 0; other < layout.extents.size(); ++other) {
            if (other == axis) continue;
            layout.source[other] /= 2;
            layout.target[other] /= 2;
        }
        layout.extents[axis] /= 2;
        layout.sourceBytes *= 2;
    }
}

/// Offsets within a tile must fit 32 bits.
Extents chooseNearbyTile(const Layout& layout, std::uint64_t capacity, int& count) {
    for (;; capacity /= 2, count = 1) {
        const Extents tile = chooseTile(layout, capacity);
        std::uint64_t reach = 0;
        for (std::size_t axis = 0; axis < tile.size(); ++axis) {
            reach +=
                (tile[axis] - 1) * std::max(std::abs(layout.source[axis]), std::abs(layout.target[axis]));
        }
        if (reach <= INT32_MAX) return tile;
        capacity /= count;
    }
}

unsigned chooseOverlap(const Layout& layout, const Extents& tile, const void* target,
                       std::size_t elementBytes) {
    const std::size_t axis = fastestFirst(layout.target).front();
    const auto sector = static_cast<int>(kSectorBytes / elementBytes);
    const bool hasLongRows = layout.target[axis] == 1 && tile[axis] >= 4U * sector &&
                             tile[axis] <= kThreads && layout.extents[axis] >= 4 * tile[axis];
    return hasLongRows && !formsPacks(target, elementBytes, layout.target, axis, sector) ? sector : 0;
}

Arguments makeArguments(const Layout& layout, const Extents& tile, int count, unsigned overlap) {
    const Axes sourceOrder = fastestFirst(layout.source);
    const Axes targetOrder = fastestFirst(layout.target);
    const std::size_t sourceFastest = sourceOrder.front();
    const std::size_t targetFastest = targetOrder.front();

    const auto advance = [&](std::size_t axis) { return tile[axis] - (axis == targetFastest ? overlap : 0); };
    const auto tilesAlong = [&](std::size_t axis) {
        return divideUp(layout.extents[axis] - tile[axis], advance(axis)) + 1;
    };
    const auto lastSide = [&](std::size_t axis) {
        return layout.extents[axis] - (tilesAlong(axis) - 1) * advance(axis);
    };

    // Shared memory is in the target's order. Padding spreads the source's runs over the banks.
    Arguments a{};
    std::vector<unsigned> shared(tile.size());
    std::vector<int> cut(tile.size(), -1);
    const auto bank = static_cast<unsigned>(divideUp(kBankBytes, layout.sourceBytes));
    a.overflowToInfinity = layout.recipe.overflowToInfinity;
    a.overlap = overlap;
    a.plane = 1;
    a.cutAxes[0] = a.cutAxes[1] = -1;
    for (const std::size_t axis : targetOrder) {
        if (axis == sourceFastest && a.plane % (4 * bank) == 0) a.plane += bank;
        shared[axis] = a.plane;
        a.plane *= tile[axis] / (axis == sourceFastest ? count : 1);
        if (lastSide(axis) != tile[axis]) {
            cut[axis] = a.cutAxes[0] < 0 ? 0 : 1;
            a.cutAxes[cut[axis]] = a.tiles.rank;
        }
        const std::uint64_t tiles = tilesAlong(axis);
        const auto side = static_cast<std::int64_t>(advance(axis));
        if (tiles > 1)
            a.tiles.add(tiles, side * layout.source[axis] / count, side * layout.target[axis] / count);
    }
    if (a.tiles.rank == 0) a.tiles.add(1, 0, 0);

    // Walks an axis in steps of `step` elements.
    const auto add = [&](Walk& walk, std::size_t axis, std::int64_t step, std::int64_t stride,
                         unsigned sharedStride) {
        if (tile[axis] == 1) return;
        const std::uint64_t limit = lastSide(axis);
        walk.axes[walk.rank++] = {static_cast<unsigned>(tile[axis] / step),
                                  static_cast<int>(stride * step / count), sharedStride, cut[axis],
                                  static_cast<unsigned>(limit / step)};
    };
    for (const std::size_t axis : sourceOrder) {
        add(a.read, axis, axis == sourceFastest ? count : 1, layout.source[axis], shared[axis]);
    }
    for (const std::size_t axis : targetOrder) {
        if (axis == sourceFastest && count > 1) {
            const auto items = static_cast<unsigned>(count);
            a.write.axes[a.write.rank++] = {items, static_cast<int>(layout.target[axis] / count), a.plane, -1,
                                            items};
        }
        add(a.write, axis, axis == sourceFastest || axis == targetFastest ? count : 1, layout.target[axis],
            shared[axis] * (axis == targetFastest ? count : 1));
    }
    return a;
}

template <class From, class To = From>
void launchPermutation(const Layout& layout, const void* source, void* target, device::Stream& stream) {
    using Item = std::conditional_t<sizeof(From) < sizeof(To), From, To>;
    constexpr int kPacked = sizeof(Item) < kBankBytes ? kBankBytes / sizeof(Item) : 1;
    const auto packs = [&](const void* data, const Strides& strides) {
        const std::size_t axis = fastestFirst(strides).front();
        return layout.extents[axis] % kPacked == 0 && formsPacks(data, sizeof(Item), strides, axis, kPacked);
    };
    int count =
        layout.transposes() && packs(source, layout.source) && packs(target, layout.target) ? kPacked : 1;
    const Extents tile = chooseNearbyTile(layout, kThreads * kSteps<From, To> * count, count);
    const Arguments a =
        makeArguments(layout, tile, count, count == 1 ? chooseOverlap(layout, tile, target, sizeof(To)) : 0);
    auto kernel = a.overlap != 0 ? permuteKernel<From, To, Item, 1, true> : permuteKernel<From, To, Item, 1>;
    if constexpr (kPacked > 1) {
        if (count > 1) kernel = permuteKernel<std::uint32_t, std::uint32_t, Item, kPacked>;
    }
    const auto blocks = static_cast<unsigned>(
        std::min<std::uint64_t>(a.tiles.size, (a.overlap != 0 ? kOverlapWaves : 1) *
                                                  device::residentBlocks(stream.device(), kernel, kThreads)));
    device::launch({stream, blocks, kThreads}, kernel, a, source, target);
}

template <int Parts>
void launchRecast(const Layout& layout, const void* source, void* target, device::Stream& stream) {
    using Single = Pack<float, Parts>;
    using Double = Pack<double, Parts>;
    if (layout.sourceBytes < layout.targetBytes)
        launchPermutation<Single, Double>(layout, source, target, stream);
    else launchPermutation<Double, Single>(layout, source, target, stream);
}

} // namespace

void permuteOnGpu(Layout layout, const void* source, void* target, device::Stream& stream) {
    if (elementCount(layout.extents) == 0) return;
    if (layout.sourceBytes != layout.targetBytes) {
        return (layout.recipe.toComplex ? launchRecast<2> : launchRecast<1>)(layout, source, target, stream);
    }
    joinElements(layout, source, target);
    switch (layout.sourceBytes) {
    case 1: return launchPermutation<std::uint8_t>(layout, source, target, stream);
    case 2: return launchPermutation<std::uint16_t>(layout, source, target, stream);
    case 4: return launchPermutation<std::uint32_t>(layout, source, target, stream);
    case 8: return launchPermutation<std::uint64_t>(layout, source, target, stream);
    default: return launchPermutation<uint4>(layout, source, target, stream);
    }
}

} // namespace h5prism::ops::conversion
