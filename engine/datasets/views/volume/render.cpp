#include "engine/datasets/views/volume/render.hpp"

#include "engine/core/error.hpp"
#include "engine/datasets/views/volume/cast.hpp"
#include "engine/datasets/views/volume/voxels.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/pass.hpp"

namespace h5prism::datasets {
namespace {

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

/// `cells` are the voxels' own, on either device.
VolumeFrame render(const ConstTensor& cells, const Extents& step, const VolumeQuery& query, const Job& job) {
    const Axes axes = query.cut.axes();
    const auto lay = [&](std::size_t axis) {
        return LaidAxis(query.spacings[axis], query.cut.selection[axes[axis]], step[axis],
                        cells.strides()[axis]);
    };
    const std::array laid{lay(0), lay(1), lay(2)};
    const auto cast = [&]<class Real>(const Real* values) {
        ops::Scene<Real> scene{
            {values, {laid[0].axis(), laid[1].axis(), laid[2].axis()}}, query.camera, query.rendering};
        const ops::GridAxis(&sides)[3] = scene.grid.axes;
        // Max must not miss a lone peak, so its rays lie closer together than a cell is wide from any side.
        const double density = std::max({sides[0].density, sides[1].density, sides[2].density});
        scene.raysAcross =
            static_cast<int>(std::clamp(std::ceil(1.8 * query.camera.pixel * density), 1.0, 3.0));
        std::vector<ops::Tint> totals;
        if (query.rendering == Rendering::Shaded) {
            totals = totalsOf(query.transfer);
            scene.material = materialOf(query, totals, sides);
        }
        return castRays(scene, cells.device, job);
    };
    return cells.dtype() == DType::Float32 ? cast(static_cast<const float*>(cells.data))
                                           : cast(static_cast<const double*>(cells.data));
}

/// About half of the rays meet the volume, and each takes a sample from every plane of cells.
double flopsToRender(const Extents& cells, const Camera& camera) {
    constexpr double kFlopsPerSample = 200;
    return kFlopsPerSample / 2 * camera.width * camera.height * static_cast<double>(std::ranges::max(cells));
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

    const stream::Array& cells = voxels.cells();
    const stream::Work work{
        .inputs = {cells}, .flops = flopsToRender(cells.extents(), query.camera), .repeated = true};
    VolumeFrame frame;
    const Job quiet = job.quiet();
    stream::Pass::run(work, quiet, [&](const stream::Pass& pass) {
        // A ray needs all the cells at once.
        if (!pass.device().isGpu() || cells.bytes() > pass.memory() / 4 * 3) {
            frame = render(stream::valuesInMemory(cells).value(), voxels.step(), query, job);
            return;
        }
        const stream::TilePlan plan{.inputs = {cells},
                                    .tiles = Tiling(cells.extents(), cells.extents()),
                                    .visits = stream::Visits::Many};
        pass.forEachTile(
            plan, [&](stream::PassTile& tile) { frame = render(tile.view(), voxels.step(), query, job); });
    });
    return frame;
}

} // namespace h5prism::datasets
