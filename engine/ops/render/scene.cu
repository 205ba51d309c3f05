#include "engine/device/kernel.cuh"
#include "engine/ops/render/scene.hpp"

namespace h5prism::ops {
namespace {

constexpr unsigned kThreads = kRaysOnPatchSide * kRaysOnPatchSide;

template <class Real>
__global__ void __launch_bounds__(kThreads)
    castRays(const Scene<Real> scene, unsigned patchesInRow, unsigned firstRow) {
    const std::uint32_t x = blockIdx.x % patchesInRow * kRaysOnPatchSide + threadIdx.x % kRaysOnPatchSide;
    const std::uint32_t y =
        (firstRow + blockIdx.x / patchesInRow) * kRaysOnPatchSide + threadIdx.x / kRaysOnPatchSide;
    if (x < scene.camera.width && y < scene.camera.height) scene.cast(x, y);
}

template <class Real>
void launchRays(const Scene<Real>& scene, unsigned first, unsigned rows, device::Stream& stream) {
    const auto inRow = static_cast<unsigned>(divideUp(scene.camera.width, kRaysOnPatchSide));
    device::launch({stream, inRow * rows, kThreads}, castRays<Real>, scene, inRow, first);
}

} // namespace

void castOnGpu(const Scene<float>& scene, unsigned first, unsigned rows, device::Stream& stream) {
    launchRays(scene, first, rows, stream);
}

void castOnGpu(const Scene<double>& scene, unsigned first, unsigned rows, device::Stream& stream) {
    launchRays(scene, first, rows, stream);
}

} // namespace h5prism::ops
