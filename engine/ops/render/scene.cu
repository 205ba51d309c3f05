#include "engine/device/kernel.cuh"
#include "engine/ops/render/scene.hpp"

namespace h5prism::ops {
namespace {

constexpr unsigned kThreads = kRaysOnPatchSide * kRaysOnPatchSide;

template <class Real>
__global__ void __launch_bounds__(kThreads) castRays(const Scene<Real> scene, unsigned patchesInRow) {
    const std::uint32_t x = blockIdx.x % patchesInRow * kRaysOnPatchSide + threadIdx.x % kRaysOnPatchSide;
    const std::uint32_t y = blockIdx.x / patchesInRow * kRaysOnPatchSide + threadIdx.x / kRaysOnPatchSide;
    if (x < scene.camera.width && y < scene.camera.height) scene.cast(x, y);
}

template <class Real>
void launchRays(const Scene<Real>& scene, device::Stream& stream) {
    const auto inRow = static_cast<unsigned>(divideUp(scene.camera.width, kRaysOnPatchSide));
    const auto rows = static_cast<unsigned>(divideUp(scene.camera.height, kRaysOnPatchSide));
    device::launch({stream, inRow * rows, kThreads}, castRays<Real>, scene, inRow);
}

} // namespace

void castOnGpu(const Scene<float>& scene, device::Stream& stream) { launchRays(scene, stream); }

void castOnGpu(const Scene<double>& scene, device::Stream& stream) { launchRays(scene, stream); }

} // namespace h5prism::ops
