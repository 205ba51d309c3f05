#pragma once

// For kernels whose threads each gather a record with `merge(const T&)`. Records merge in an order
// that depends only on the number of elements, so results repeat.

#include "engine/core/shape.hpp"
#include "engine/device/kernel.cuh"

#include <algorithm>

namespace h5prism::ops {

inline constexpr unsigned kMergeThreads = 256;
inline constexpr unsigned kMostMergeBlocks = 1024;

[[nodiscard]] inline unsigned mergeBlocks(std::uint64_t elements) {
    return static_cast<unsigned>(
        std::min<std::uint64_t>(divideUp(elements, 8 * kMergeThreads), kMostMergeBlocks));
}

/// Calls `use(index, load(index))` for this thread's share of `count` (at most 2^31) elements, in
/// rising order, with several loads in flight.
template <int InFlight, class Load, class Use>
__device__ __forceinline__ void forThreadsElements(std::uint32_t count, const Load& load, const Use& use) {
    const std::uint32_t step = gridDim.x * kMergeThreads;
    std::uint32_t index = blockIdx.x * kMergeThreads + threadIdx.x;
    for (; index + (InFlight - 1) * step < count; index += InFlight * step) {
        decltype(load(index)) loaded[InFlight];
#pragma unroll
        for (int i = 0; i < InFlight; ++i) loaded[i] = load(index + i * step);
#pragma unroll
        for (int i = 0; i < InFlight; ++i) use(index + i * step, loaded[i]);
    }
    for (; index < count; index += step) use(index, load(index));
}

/// The whole block's record, in thread 0. All kMergeThreads threads must call it, once a kernel.
template <class T>
__device__ T mergeThreads(T record) {
    constexpr unsigned kGroups = kMergeThreads / device::kShuffleWidth;
    __shared__ __attribute__((aligned(16))) unsigned char storage[kGroups * sizeof(T)];
    T* const groups = reinterpret_cast<T*>(storage);
#pragma unroll 1
    for (unsigned distance = device::kShuffleWidth / 2; distance > 0; distance /= 2) {
        record.merge(device::shuffleDown(record, distance));
    }
    if (threadIdx.x % device::kShuffleWidth == 0) groups[threadIdx.x / device::kShuffleWidth] = record;
    __syncthreads();
    if (threadIdx.x == 0) {
#pragma unroll 1
        for (unsigned group = 1; group < kGroups; ++group) record.merge(groups[group]);
    }
    return record;
}

/// For a kernel of one block: the records of an earlier kernel's blocks, merged, in thread 0.
template <class T>
__device__ T mergeRecords(const T* records, unsigned count) {
    T record{};
    for (unsigned i = threadIdx.x; i < count; i += kMergeThreads) record.merge(records[i]);
    return mergeThreads(record);
}

} // namespace h5prism::ops
