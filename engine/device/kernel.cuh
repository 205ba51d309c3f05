#pragma once

// What kernels and their launchers need, alike under CUDA and HIP.

#include "engine/device/devices.hpp"
#include "engine/device/gpu_api.hpp"
#include "engine/device/stream.hpp"

#include <cstdint>
#include <type_traits>

namespace h5prism::device {

/// Divides the warp size of every GPU, so host and device code can both group threads by it.
inline constexpr int kShuffleWidth = 32;
/// For device code; the host asks `properties`.
inline constexpr int kWarpSize = H5PRISM_GPU_PICK(32, __AMDGCN_WAVEFRONT_SIZE, 0);

/// Where and how widely a kernel runs. Write it in braces at the call, whose line it remembers.
struct Launch {
    Launch(Stream& stream, dim3 blocks, dim3 threads, std::size_t sharedBytes = 0, gpu::CallSite site = {})
        : stream(stream), blocks(blocks), threads(threads), sharedBytes(sharedBytes), site(site) {}

    Stream& stream;
    dim3 blocks;
    dim3 threads;
    std::size_t sharedBytes; ///< Dynamic; up to the device's largestSharedMemoryPerBlock.
    gpu::CallSite site;
};

/// launch({stream, blocks, threads}, kernel, arguments...). An empty grid does nothing.
/// Throws GpuError with the runtime's text and the caller's file and line.
template <class... Parameters>
void launch(const Launch& where, void (*kernel)(Parameters...),
            std::type_identity_t<Parameters>... arguments) {
    constexpr std::size_t kSharedWithoutAsking = 48 << 10;
    if (where.blocks.x == 0 || where.blocks.y == 0 || where.blocks.z == 0) return;
    const auto native = gpu::streamForLaunch(where.stream, where.site);
    if (where.sharedBytes > kSharedWithoutAsking) {
        gpu::allowAllSharedMemory(reinterpret_cast<const void*>(kernel), where.stream, where.site);
    }
    kernel<<<where.blocks, where.threads, where.sharedBytes, native>>>(arguments...);
    gpu::check(gpu::takeLastError(), "launch a kernel", where.site);
    if (synchronousLaunches()) gpu::check(gpu::synchronizeStream(native), "run a kernel", where.site);
}

/// How many blocks of the kernel the whole GPU runs at once.
template <class... Parameters>
unsigned residentBlocks(Device device, void (*kernel)(Parameters...), int threads,
                        std::size_t sharedBytes = 0) {
    select(device);
    int blocks = 0;
    gpu::check(gpu::getResidentBlocks(&blocks, kernel, threads, sharedBytes), "find a kernel's occupancy");
    return static_cast<unsigned>(blocks > 0 ? blocks : 1) * properties(device).multiprocessors;
}

namespace detail {
template <class T, class Move>
__device__ __forceinline__ T shuffleWords(T value, const Move& move) {
    static_assert(std::is_trivially_copyable_v<T>);
    unsigned words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
    for (unsigned& word : words) word = move(word);
    __builtin_memcpy(&value, words, sizeof(T));
    return value;
}
} // namespace detail

// Shuffles act within groups of `width` threads, a power of two up to kShuffleWidth. All
// kShuffleWidth threads around the caller must take part.

/// The value of the group's thread `lane`.
template <class T>
__device__ __forceinline__ T shuffle(T value, int lane, int width = kShuffleWidth) {
    return detail::shuffleWords(value, [=](unsigned word) {
        return H5PRISM_GPU_PICK(__shfl_sync(~0U, word, lane, width), __shfl(word, lane, width), word);
    });
}

/// The value of the thread `distance` further on; past the group's end, the caller's own.
template <class T>
__device__ __forceinline__ T shuffleDown(T value, unsigned distance, int width = kShuffleWidth) {
    return detail::shuffleWords(value, [=](unsigned word) {
        return H5PRISM_GPU_PICK(__shfl_down_sync(~0U, word, distance, width),
                                __shfl_down(word, distance, width), word);
    });
}

/// The value of the thread whose lane differs from the caller's in the bits of `mask`.
template <class T>
__device__ __forceinline__ T shuffleXor(T value, int mask, int width = kShuffleWidth) {
    return detail::shuffleWords(value, [=](unsigned word) {
        return H5PRISM_GPU_PICK(__shfl_xor_sync(~0U, word, mask, width), __shfl_xor(word, mask, width), word);
    });
}

/// A bit for each of the kShuffleWidth threads around the caller, which must all take part. The block must
/// have one dimension.
__device__ __forceinline__ unsigned ballot(bool holds) {
    return static_cast<unsigned>(
        H5PRISM_GPU_PICK(__ballot_sync(~0U, holds),
                         __ballot(holds) >> threadIdx.x % kWarpSize / kShuffleWidth * kShuffleWidth, 0));
}

/// Waits for those threads, after which each sees what the others have written.
__device__ __forceinline__ void syncShuffleGroup() {
    H5PRISM_GPU_PICK(__syncwarp(), (__threadfence_block(), __builtin_amdgcn_wave_barrier()), );
}

} // namespace h5prism::device
