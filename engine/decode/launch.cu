#include "engine/decode/kernels/all.cuh"
#include "engine/device/kernel.cuh"

namespace h5prism::decode {
namespace {

/// The thread block that kernels/common.cuh describes, on a real GPU.
struct GpuBlock {
    static_assert(kLanes == device::kShuffleWidth);

    static H5PRISM_DEVICE unsigned thread() { return threadIdx.x; }
    static H5PRISM_DEVICE void barrier() { __syncthreads(); }
    static H5PRISM_DEVICE bool any(bool holds) { return __syncthreads_or(holds) != 0; }
    static H5PRISM_DEVICE void warpBarrier() { device::syncShuffleGroup(); }
    static H5PRISM_DEVICE Word ballot(bool holds) { return device::ballot(holds); }
    static H5PRISM_DEVICE Word shuffle(Word value, unsigned lane) {
        return device::shuffle(value, static_cast<int>(lane));
    }
    static H5PRISM_DEVICE void setBits(Word& word, Word bits) { atomicOr(&word, bits); }
};

/// Where shared memory has room for five blocks that inflate, it pays to fit their registers too.
template <class Body>
constexpr unsigned leastResidentBlocks() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900 && __CUDA_ARCH__ < 1200
    if (std::is_same_v<Body, Inflate>) return 5;
#endif
    return 1;
}

template <class Body>
__global__ void __launch_bounds__(Body::kThreads, leastResidentBlocks<Body>()) runTasks(Launch launch) {
    __shared__ typename Body::Shared shared;
    runBlock<Body, GpuBlock>(launch, blockIdx.x, shared);
}

} // namespace

void launchOnGpu(const Launch& launch, device::Stream& stream) {
    visitKernel(launch.kernel, [&]<class Body>(TypeTag<Body>) {
        device::launch({stream, launch.taskCount * launch.blocksPerTask, Body::kThreads}, runTasks<Body>,
                       launch);
    });
}

} // namespace h5prism::decode
