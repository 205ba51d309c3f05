#include "engine/datasets/views/volume/render.hpp"

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/datasets/views/volume/clearance.hpp"
#include "engine/datasets/views/volume/voxels.hpp"
#include "engine/ops/render/rays.hpp"

namespace h5prism::datasets {
namespace {

/// Neighbouring rays read the same cells, so a thread takes a square of them.
constexpr std::uint64_t kRaysOnPatchSide = 16;
/// A shaded ray takes this many samples along the volume's diagonal.
constexpr double kFewestSamples = 160;
constexpr double kMostSamples = 2000;

/// An axis of the grid, with the tables that it points to.
class LaidAxis {
public:
    LaidAxis(const Spacing& spacing, const Range& range, std::uint64_t step, std::int64_t stride) {
        const double edge = static_cast<double>(range.start) - 0.5;
        const double start = spacing.positionOf(edge);
        const double length = spacing.lengthOf(range.start, range.count);
        const auto elements = static_cast<double>(step);
        const std::uint64_t cells = divideUp(range.count, step);
        axis_ = {.cells = static_cast<int>(cells),
                 .stride = stride,
                 .length = static_cast<float>(length),
                 .density = static_cast<float>(static_cast<double>(range.count) / elements / length),
                 .step = elements,
                 .lastStep = static_cast<double>(range.count - (cells - 1) * step)};
        for (std::uint64_t cell = 0; cell < cells; ++cell) {
            const double middle =
                static_cast<double>(cell * step) + (cell + 1 < cells ? elements : axis_.lastStep) / 2;
            middles_.push_back(static_cast<float>(spacing.positionOf(edge + middle) - start));
        }
        for (int entry = 0; entry <= ops::GridAxis::kTableSteps && !spacing.places.empty(); ++entry) {
            const double index = spacing.indexAt(start + length * entry / ops::GridAxis::kTableSteps);
            table_.push_back(static_cast<float>((index - edge) / elements));
        }
    }

    [[nodiscard]] ops::GridAxis axis() const {
        ops::GridAxis whole = axis_;
        whole.middles = middles_.data();
        whole.table = table_.empty() ? nullptr : table_.data();
        return whole;
    }

private:
    ops::GridAxis axis_;
    std::vector<float> middles_;
    std::vector<float> table_;
};

Vector3 normalised(Vector3 vector) {
    const double length = std::hypot(vector[0], vector[1], vector[2]);
    for (double& part : vector) part /= length;
    return vector;
}

/// The running totals that a Material points to.
std::vector<ops::Tint> totalsOf(const Transfer& transfer) {
    std::vector<ops::Tint> totals(1);
    for (std::size_t i = 0; i < transfer.colours.size(); ++i) {
        const auto density = static_cast<float>(transfer.densities[i]);
        const auto channel = [&](int shift) {
            return static_cast<float>(transfer.colours[i] >> shift & 0xff) / 255 * density;
        };
        const ops::Tint before = totals.back();
        totals.push_back({before.red + channel(16), before.green + channel(8), before.blue + channel(0),
                          before.alpha + density});
    }
    return totals;
}

ops::Material materialOf(const VolumeQuery& query, const std::vector<ops::Tint>& totals,
                         const ops::GridAxis (&axes)[3]) {
    const std::vector<double>& bounds = query.transfer.bounds;
    ops::Material material{bounds.data(), static_cast<int>(bounds.size()), 0, totals.data()};
    const double gap = (bounds.back() - bounds[0]) / static_cast<double>(bounds.size() - 1);
    const auto isUneven = [gap](double one, double next) {
        return !(std::abs(next - one - gap) < gap / 1000);
    };
    if (std::ranges::adjacent_find(bounds, isUneven) == bounds.end()) material.boundDensity = 1 / gap;

    // The longest run of classes with no density.
    std::size_t longest = 0;
    for (std::size_t end = 1, run = 0; end <= query.transfer.densities.size(); ++end) {
        run = query.transfer.densities[end - 1] > 0 ? 0 : run + 1;
        if (run <= longest) continue;
        longest = run;
        material.clearFrom = end == run ? -HUGE_VAL : bounds[end - run - 1];
        material.clearTo = end > bounds.size() ? HUGE_VAL : bounds[end - 1];
    }

    const Camera& camera = query.camera;
    Vector3 lamp{};
    Vector3 halfway{};
    Vector3 cellsPassed{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
        lamp[axis] = -0.42 * camera.right[axis] - 0.56 * camera.down[axis] - 0.714 * camera.forward[axis];
        halfway[axis] = lamp[axis] - camera.forward[axis];
        cellsPassed[axis] = camera.forward[axis] * axes[axis].density;
    }
    std::ranges::copy(normalised(lamp), material.lamp);
    std::ranges::copy(normalised(halfway), material.halfway);
    const double diagonal = std::hypot(axes[0].length, axes[1].length, axes[2].length);
    material.stride =
        static_cast<float>(std::clamp(1 / std::hypot(cellsPassed[0], cellsPassed[1], cellsPassed[2]),
                                      diagonal / kMostSamples, diagonal / kFewestSamples));
    return material;
}

std::uint32_t packed(const ops::Tint& tint) {
    const auto level = [&](float part) {
        return static_cast<std::uint32_t>(std::lrint(std::clamp(part, 0.F, tint.alpha) * 255));
    };
    return level(tint.alpha) << 24 | level(tint.red) << 16 | level(tint.green) << 8 | level(tint.blue);
}

/// Calls `cast` with each pixel's number, column and row.
void forEachPixel(const Camera& camera, const Job& job,
                  const std::function<void(std::size_t pixel, double x, double y)>& cast) {
    const Tiling patches({camera.height, camera.width}, {kRaysOnPatchSide, kRaysOnPatchSide});
    parallelFor(patches.size(), availableThreads(), [&](std::uint64_t index, unsigned /*worker*/) {
        job.throwIfStopped();
        const Box patch = patches[index];
        for (std::uint64_t y = patch.origin[0]; y < patch.origin[0] + patch.extents[0]; ++y) {
            for (std::uint64_t x = patch.origin[1]; x < patch.origin[1] + patch.extents[1]; ++x)
                cast(y * camera.width + x, static_cast<double>(x), static_cast<double>(y));
        }
    });
}

template <class Real>
VolumeFrame castRays(const ops::Grid<Real>& grid, const VolumeQuery& query, const Job& job) {
    const Camera& camera = query.camera;
    const auto rayAt = [&](double x, double y) {
        ops::Ray ray{};
        for (std::size_t axis = 0; axis < 3; ++axis) {
            ray.origin[axis] =
                static_cast<float>(camera.corner[axis] + grid.axes[axis].length / 2.0 +
                                   (x * camera.right[axis] + y * camera.down[axis]) * camera.pixel);
            ray.direction[axis] = static_cast<float>(camera.forward[axis]);
        }
        return ray;
    };
    VolumeFrame frame;
    frame.depths.resize(std::size_t{camera.width} * camera.height);
    if (query.rendering == Rendering::Shaded) {
        const std::vector<ops::Tint> totals = totalsOf(query.transfer);
        ops::Material material = materialOf(query, totals, grid.axes);
        const bool isEven =
            std::ranges::all_of(grid.axes, [](const ops::GridAxis& axis) { return axis.table == nullptr; });
        std::vector<std::uint8_t> clearances;
        if (isEven && material.clearFrom < material.clearTo) {
            clearances = clearancesOf(grid, material);
            material.clearances = clearances.data();
        }
        frame.colours.resize(frame.depths.size());
        forEachPixel(camera, job, [&](std::size_t pixel, double x, double y) {
            const ops::RayColour found = ops::shadeRay(grid, material, rayAt(x + 0.5, y + 0.5));
            frame.colours[pixel] = packed(found.tint);
            frame.depths[pixel] = found.depth;
        });
        return frame;
    }

    // Max must not miss a lone peak, so its rays lie closer together than a cell is wide from any side.
    const double density = std::max({grid.axes[0].density, grid.axes[1].density, grid.axes[2].density});
    const int across = static_cast<int>(std::clamp(std::ceil(1.8 * camera.pixel * density), 1.0, 3.0));
    const auto greatestIn = [&](double x, double y) {
        ops::RayValue greatest;
        for (int i = 0; i < across * across; ++i) {
            const int row = i / across;
            const ops::RayValue found =
                ops::greatestOnRay(grid, rayAt(x + (i % across + 0.5) / across, y + (row + 0.5) / across));
            if (ops::isUnreadable(found.value)) return found;
            if (std::isnan(greatest.value) || found.value > greatest.value) greatest = found;
        }
        return greatest;
    };
    frame.values.resize(frame.depths.size());
    forEachPixel(camera, job, [&](std::size_t pixel, double x, double y) {
        const ops::RayValue found = query.rendering == Rendering::Sum
                                        ? ops::sumOnRay(grid, rayAt(x + 0.5, y + 0.5))
                                        : greatestIn(x, y);
        frame.values[pixel] = found.value;
        frame.depths[pixel] = found.depth;
    });
    return frame;
}

void check(const VolumeQuery& query) {
    const Camera& camera = query.camera;
    if (std::uint64_t{camera.width} * camera.height > kMostVolumePixels)
        throw Error(Status::LimitExceeded, "A picture of a volume has at most 16 million pixels");
    const Transfer& transfer = query.transfer;
    const bool hasClasses = transfer.bounds.size() >= 2 &&
                            transfer.colours.size() == transfer.bounds.size() + 1 &&
                            transfer.densities.size() == transfer.colours.size();
    const bool looksSomewhere =
        std::abs(std::hypot(camera.forward[0], camera.forward[1], camera.forward[2]) - 1) < 1e-6;
    if (!looksSomewhere || (query.rendering == Rendering::Shaded && !hasClasses))
        throw Error(Status::InvalidArgument,
                    "A picture of a volume needs a direction, and colours to be shaded");
}

} // namespace

VolumeSurvey surveyVolume(const stream::Array& source, const Cut& cut, Rendering rendering, const Job& job) {
    return Voxels(source, cut, rendering, Voxels::Holes::Retry, job).survey();
}

VolumeFrame renderVolume(const stream::Array& source, const VolumeQuery& query, const Job& job) {
    check(query);
    Voxels voxels(source, query.cut, query.rendering, Voxels::Holes::Keep, job);
    const Axes axes = query.cut.axes();
    Extents ratio(3, 1);
    for (std::size_t axis = 0; axis < 3; ++axis) {
        const Range& range = query.cut.selection[axes[axis]];
        const std::uint64_t cells = voxels.cells().extents()[axis];
        const double cell =
            query.spacings[axis].lengthOf(range.start, range.count) / static_cast<double>(cells);
        // Doubles the cells until their size is within a factor of sqrt(2) of the grain.
        while (ratio[axis] < cells && cell * static_cast<double>(ratio[axis]) * 1.414 < query.grain)
            ratio[axis] *= 2;
    }
    voxels.coarsen(ratio, job);

    const ConstTensor& cells = voxels.cells();
    const auto lay = [&](std::size_t axis) {
        return LaidAxis(query.spacings[axis], query.cut.selection[axes[axis]], voxels.step()[axis],
                        cells.strides()[axis]);
    };
    const std::array laid{lay(0), lay(1), lay(2)};
    const auto cast = [&]<class Real>(const Real* values) {
        return castRays<Real>({values, {laid[0].axis(), laid[1].axis(), laid[2].axis()}}, query, job);
    };
    return cells.dtype() == DType::Float32 ? cast(static_cast<const float*>(cells.data))
                                           : cast(static_cast<const double*>(cells.data));
}

} // namespace h5prism::datasets
