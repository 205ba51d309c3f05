#pragma once

// What the decoding kernels share. Each kernel is a struct whose `run` is a template over the thread block,
// so that tests can run the same source on the host. A Block has these static functions:
//
//   thread()              the caller's number in the block
//   barrier()             waits for all threads of the block, and for their writes
//   any(holds)            a barrier that tells whether `holds` is true in any thread
//   warpBarrier()         a barrier for the caller's warp, which here is always kLanes threads
//   ballot(holds)         a bit for each lane of the warp
//   shuffle(value, lane)  that lane's value
//   setBits(word, bits)   an atomic OR
//
// `run` returns false to reject its chunk. Later kernels still run on what it left, so each of them is safe
// on any bytes.

#include "engine/decode/tasks.hpp"

#if defined(__CUDACC__) || defined(__HIPCC__)
#define H5PRISM_DEVICE __attribute__((device)) inline __attribute__((always_inline))
#define H5PRISM_UNROLL _Pragma("unroll")
#else
#define H5PRISM_DEVICE inline
#define H5PRISM_UNROLL
#endif

namespace h5prism::decode {

using Byte = std::uint8_t;
using Word = std::uint32_t;

inline constexpr unsigned kLanes = 32;

/// Which of a task's thread blocks this is.
struct BlockOfTask {
    unsigned index;
    unsigned count;
};

struct NothingShared {};

/// The widest load or store.
struct alignas(16) Quad {
    Word words[4];
};

H5PRISM_DEVICE Word lesser(Word a, Word b) { return a < b ? a : b; }
H5PRISM_DEVICE Word quotientUp(Word count, Word size) { return count / size + (count % size != 0 ? 1 : 0); }

H5PRISM_DEVICE bool isAligned(const void* address, unsigned bytes) {
    return reinterpret_cast<std::uintptr_t>(address) % bytes == 0;
}

H5PRISM_DEVICE Word littleEndianAt(const Byte* at) {
    return Word{at[0]} | Word{at[1]} << 8 | Word{at[2]} << 16 | Word{at[3]} << 24;
}

H5PRISM_DEVICE Word bigEndianAt(const Byte* at) {
    return Word{at[3]} | Word{at[2]} << 8 | Word{at[1]} << 16 | Word{at[0]} << 24;
}

#ifdef __CUDA_ARCH__
H5PRISM_DEVICE unsigned countBits(Word word) { return __popc(word); }
H5PRISM_DEVICE unsigned highestBit(Word word) { return 31 - __clz(word); }
H5PRISM_DEVICE Word reverseBits(Word word) { return __brev(word); }
#else
H5PRISM_DEVICE unsigned countBits(Word word) { return __builtin_popcount(word); }
H5PRISM_DEVICE unsigned highestBit(Word word) { return 31 - __builtin_clz(word); }
H5PRISM_DEVICE Word reverseBits(Word word) {
    word = (word >> 1 & 0x55555555U) | (word & 0x55555555U) << 1;
    word = (word >> 2 & 0x33333333U) | (word & 0x33333333U) << 2;
    word = (word >> 4 & 0x0f0f0f0fU) | (word & 0x0f0f0f0fU) << 4;
    return __builtin_bswap32(word);
}
#endif

/// Calls `use(i, from[i])` for i = first, first + Stride, ... below `count`, with several loads in flight.
template <unsigned Stride, class Use>
H5PRISM_DEVICE void forEachByte(const Byte* from, Word first, Word count, const Use& use) {
    constexpr unsigned kInFlight = 8;
    Word i = first;
    for (; i + (kInFlight - 1) * Stride < count; i += kInFlight * Stride) {
        Byte bytes[kInFlight];
        H5PRISM_UNROLL
        for (unsigned k = 0; k < kInFlight; ++k) bytes[k] = from[i + k * Stride];
        H5PRISM_UNROLL
        for (unsigned k = 0; k < kInFlight; ++k) use(i + k * Stride, bytes[k]);
    }
    for (; i < count; i += Stride) use(i, from[i]);
}

/// The sum of `value` over the caller's lane and those before it in its warp.
template <class Block>
H5PRISM_DEVICE Word sumUpToLane(Word value) {
    const unsigned lane = Block::thread() % kLanes;
    H5PRISM_UNROLL
    for (unsigned distance = 1; distance < kLanes; distance *= 2) {
        const Word earlier = Block::shuffle(value, (lane - distance) % kLanes);
        if (lane >= distance) value += earlier;
    }
    return value;
}

/// The sum of `value` over the threads before the caller. `warpTotals` has a shared word for each warp.
template <class Block>
H5PRISM_DEVICE Word sumOfEarlierThreads(Word value, Word* warpTotals) {
    const unsigned warp = Block::thread() / kLanes;
    Word sum = sumUpToLane<Block>(value);
    if (Block::thread() % kLanes == kLanes - 1) warpTotals[warp] = sum;
    Block::barrier();
    for (unsigned other = 0; other < warp; ++other) sum += warpTotals[other];
    Block::barrier();
    return sum - value;
}

} // namespace h5prism::decode
