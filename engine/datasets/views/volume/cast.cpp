#include "engine/datasets/views/volume/cast.hpp"

#include "engine/core/parallel.hpp"
#include "engine/core/tiling.hpp"
#include "engine/datasets/views/volume/clearance.hpp"
#include "engine/device/copy.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::datasets {
namespace {

template <class Real>
void castOnCores(ops::Scene<Real> scene, const Job& job) {
    const bool isEven =
        std::ranges::all_of(scene.grid.axes, [](const ops::GridAxis& axis) { return axis.table == nullptr; });
    std::vector<std::uint8_t> clearances;
    if (isEven && scene.material.clearFrom < scene.material.clearTo) {
        clearances = clearancesOf(scene.grid, scene.material);
        scene.material.clearances = clearances.data();
    }
    const Tiling patches({scene.camera.height, scene.camera.width},
                         {ops::kRaysOnPatchSide, ops::kRaysOnPatchSide});
    parallelFor(patches.size(), availableThreads(), [&](std::uint64_t index, unsigned /*worker*/) {
        job.throwIfStopped();
        const Box patch = patches[index];
        for (std::uint64_t y = patch.origin[0]; y < patch.origin[0] + patch.extents[0]; ++y) {
            for (std::uint64_t x = patch.origin[1]; x < patch.origin[1] + patch.extents[1]; ++x)
                scene.cast(x, y);
        }
    });
}

/// Short launches let a picture be cancelled, and let a GPU that drives a display go on doing so.
template <class Real>
void castInBands(const ops::Scene<Real>& scene, device::Stream& stream, const Job& job) {
    constexpr double kSamplesInLaunch = 0x1p31;
    constexpr double kFewestPixels = 0x1p16;
    const double samplesInPixel =
        std::ranges::max(scene.grid.axes, {}, &ops::GridAxis::cells).cells * std::pow(scene.raysAcross, 2);
    const double pixels = std::max(kSamplesInLaunch / samplesInPixel, kFewestPixels);
    const auto inBand = static_cast<unsigned>(std::ceil(pixels / scene.camera.width / ops::kRaysOnPatchSide));
    const auto rows = static_cast<unsigned>(divideUp(scene.camera.height, ops::kRaysOnPatchSide));
    for (unsigned first = 0; first < rows; first += inBand) {
        if (first != 0) stream.synchronize();
        job.throwIfStopped();
        ops::castOnGpu(scene, first, std::min(inBand, rows - first), stream);
    }
}

/// On a GPU the rays do not skip transparent space, because finding it would take longer than crossing it.
template <class Real>
void castThere(const ops::Scene<Real>& onHost, Device gpu, const Job& job) {
    device::Stream stream(gpu);
    std::vector<device::Memory> memory;
    const auto roomLike = [&]<class T>(T* items, std::uint64_t count) {
        return items != nullptr ? reinterpret_cast<T*>(memory.emplace_back(count * sizeof(T), stream).data())
                                : nullptr;
    };
    const auto send = [&]<class T>(const T*& items, std::uint64_t count) {
        if (items == nullptr) return;
        const T* const here = std::exchange(items, roomLike(items, count));
        device::copyBytes(memory.back().data(), gpu, here, Device::cpu(), count * sizeof(T), stream);
    };
    ops::Scene<Real> scene = onHost;
    for (ops::GridAxis& axis : scene.grid.axes) {
        send(axis.middles, axis.cells);
        send(axis.table, ops::GridAxis::kTableSteps + 1);
    }
    send(scene.material.bounds, scene.material.boundCount);
    send(scene.material.totals, scene.material.boundCount + 2);
    const std::uint64_t pixels = std::uint64_t{scene.camera.width} * scene.camera.height;
    scene.values = roomLike(onHost.values, pixels);
    scene.colours = roomLike(onHost.colours, pixels);
    scene.depths = roomLike(onHost.depths, pixels);
    castInBands(scene, stream, job);

    const auto fetch = [&]<class T>(T* to, const T* from) {
        if (to != nullptr) device::copyBytes(to, Device::cpu(), from, gpu, pixels * sizeof(T), stream);
    };
    fetch(onHost.values, scene.values);
    fetch(onHost.colours, scene.colours);
    fetch(onHost.depths, scene.depths);
    stream.synchronize();
}

} // namespace

template <class Real>
VolumeFrame castRays(ops::Scene<Real> scene, Device device, const Job& job) {
    const std::size_t pixels = std::size_t{scene.camera.width} * scene.camera.height;
    VolumeFrame frame{.depths = std::vector<float>(pixels), .device = device};
    scene.depths = frame.depths.data();
    if (scene.rendering == Rendering::Shaded) {
        frame.colours.resize(pixels);
        scene.colours = frame.colours.data();
    } else {
        frame.values.resize(pixels);
        scene.values = frame.values.data();
    }
    if (device.isGpu()) castThere(scene, device, job);
    else castOnCores(scene, job);
    return frame;
}

template VolumeFrame castRays(ops::Scene<float>, Device, const Job&);
template VolumeFrame castRays(ops::Scene<double>, Device, const Job&);

} // namespace h5prism::datasets
