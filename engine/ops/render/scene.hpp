#pragma once

// What each pixel of a volume's picture shows, on either device.

#include "engine/core/records/volume.hpp"
#include "engine/ops/render/rays.hpp"

namespace h5prism::device {
class Stream;
}

namespace h5prism::ops {

/// Neighbouring rays read the same cells, so a core or a block of threads takes a square of them.
inline constexpr unsigned kRaysOnPatchSide = 16;

/// All pointers are of one device.
template <class Real>
struct Scene {
    Grid<Real> grid;
    Camera camera;
    Rendering rendering = Rendering::Sum;
    /// Only for Shaded.
    Material material{};
    /// Only for Max: a pixel has this many rays along each of its sides.
    int raysAcross = 1;

    /// These are filled as VolumeFrame describes them.
    double* values = nullptr;
    std::uint32_t* colours = nullptr;
    float* depths = nullptr;

    [[nodiscard]] H5PRISM_HOST_DEVICE Ray rayAt(double x, double y) const {
        Ray ray{};
        for (int axis = 0; axis < 3; ++axis) {
            ray.origin[axis] =
                static_cast<float>(camera.corner[axis] + grid.axes[axis].length / 2.0 +
                                   (x * camera.right[axis] + y * camera.down[axis]) * camera.pixel);
            ray.direction[axis] = static_cast<float>(camera.forward[axis]);
        }
        return ray;
    }

    [[nodiscard]] H5PRISM_HOST_DEVICE RayValue greatestIn(double x, double y) const {
        RayValue greatest;
        for (int row = 0; row < raysAcross; ++row) {
            for (int column = 0; column < raysAcross; ++column) {
                const RayValue found =
                    greatestOnRay(grid, rayAt(x + (column + 0.5) / raysAcross, y + (row + 0.5) / raysAcross));
                if (std::isnan(found.value) && !std::isnan(found.depth)) return found;
                if (std::isnan(greatest.value) || found.value > greatest.value) greatest = found;
            }
        }
        return greatest;
    }

    [[nodiscard]] H5PRISM_HOST_DEVICE static std::uint32_t levelOf(float part, float alpha) {
        return static_cast<std::uint32_t>(std::rint(std::min(std::max(part, 0.F), alpha) * 255));
    }

    H5PRISM_HOST_DEVICE void cast(std::uint32_t x, std::uint32_t y) const {
        const std::size_t pixel = std::size_t{y} * camera.width + x;
        if (rendering == Rendering::Shaded) {
            const RayColour found = shadeRay(grid, material, rayAt(x + 0.5, y + 0.5));
            const Tint& tint = found.tint;
            colours[pixel] = levelOf(tint.alpha, tint.alpha) << 24 | levelOf(tint.red, tint.alpha) << 16 |
                             levelOf(tint.green, tint.alpha) << 8 | levelOf(tint.blue, tint.alpha);
            depths[pixel] = found.depth;
            return;
        }
        const RayValue found =
            rendering == Rendering::Sum ? sumOnRay(grid, rayAt(x + 0.5, y + 0.5)) : greatestIn(x, y);
        values[pixel] = found.value;
        depths[pixel] = found.depth;
    }
};

/// Queues the rays of `rows` rows of patches, from the row `first` on.
void castOnGpu(const Scene<float>& scene, unsigned first, unsigned rows, device::Stream& stream);
void castOnGpu(const Scene<double>& scene, unsigned first, unsigned rows, device::Stream& stream);

} // namespace h5prism::ops
