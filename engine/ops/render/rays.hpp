#pragma once

// What one ray makes of a grid, for each way of rendering. Cells that hold NaN are left out, but an
// unreadable one leaves Sum and Max unknown.

#include "engine/ops/render/grid.hpp"

namespace h5prism::ops {

/// Both are NaN if the ray meets no value. If it meets an unreadable cell, the value is NaN and the depth is
/// that cell's.
struct RayValue {
    double value = NAN;
    float depth = NAN; ///< Of the greatest value.
};

/// Sum and Max take one value from each plane of cells across `main`, the axis along which the ray passes the
/// most cells. This is the way through those planes.
struct Crossing {
    int main = 0;
    int u = 1;
    int v = 2;
    /// The ray's least and greatest position along `main`, and the cells there.
    float low = 0;
    float high = 0;
    int first = 0;
    int last = -1;

    H5PRISM_HOST_DEVICE Crossing(const GridAxis (&axes)[3], const Ray& ray) {
        const Passage passage = passageOf(axes, ray);
        if (passage.isEmpty()) return;
        for (int axis = 1; axis < 3; ++axis) {
            if (std::abs(ray.direction[axis]) * axes[axis].density >
                std::abs(ray.direction[main]) * axes[main].density)
                main = axis;
        }
        u = main == 0 ? 1 : 0;
        v = main == 2 ? 1 : 2;
        low = std::min(ray.at(main, passage.near), ray.at(main, passage.far));
        high = std::max(ray.at(main, passage.near), ray.at(main, passage.far));
        first = axes[main].cellOf(axes[main].placeAt(low));
        last = axes[main].cellOf(axes[main].placeAt(high));
    }

    /// The depth at which the ray takes its value from a plane.
    [[nodiscard]] H5PRISM_HOST_DEVICE float depthAt(const GridAxis& along, const Ray& ray, int plane) const {
        return (std::min(std::max(along.middles[plane], low), high) - ray.origin[main]) *
               (1 / ray.direction[main]);
    }
};

template <class Real>
H5PRISM_HOST_DEVICE inline RayValue greatestOnRay(const Grid<Real>& grid, const Ray& ray) {
    const Crossing way(grid.axes, ray);
    const GridAxis& along = grid.axes[way.main];
    const GridAxis& u = grid.axes[way.u];
    const GridAxis& v = grid.axes[way.v];
    Real greatest = -INFINITY;
    float found = NAN;
    for (int plane = way.first; plane <= way.last; ++plane) {
        const float depth = way.depthAt(along, ray, plane);
        const Real value =
            grid.values[plane * along.stride + u.cellOf(u.placeAt(ray.at(way.u, depth))) * u.stride +
                        v.cellOf(v.placeAt(ray.at(way.v, depth))) * v.stride];
        if (isUnreadable(value)) return {value, depth};
        found = value >= greatest ? depth : found;
        greatest = value >= greatest ? value : greatest;
    }
    return std::isnan(found) ? RayValue{} : RayValue{greatest, found};
}

/// Each element counts by the length of the ray within it, where every side of an element is 1 long. So a ray
/// along an axis gives the plain sum of its elements, however they are spaced.
template <class Real>
H5PRISM_HOST_DEVICE inline RayValue sumOnRay(const Grid<Real>& grid, const Ray& ray) {
    const Crossing way(grid.axes, ray);
    const GridAxis& along = grid.axes[way.main];
    const GridAxis& u = grid.axes[way.u];
    const GridAxis& v = grid.axes[way.v];
    const bool isAligned = ray.direction[way.u] == 0 && ray.direction[way.v] == 0;
    const bool isEven = along.table == nullptr && u.table == nullptr && v.table == nullptr;
    // How many elements long a path is that crosses a whole plane, and moves aside by so many cells.
    const auto pathOf = [&](double acrossU, double acrossV) {
        return std::sqrt(along.step * along.step + acrossU * u.step * acrossU * u.step +
                         acrossV * v.step * acrossV * v.step);
    };
    const float planeDepth = 1 / (ray.direction[way.main] * along.density);
    const double evenPath =
        pathOf(ray.direction[way.u] * planeDepth * u.density, ray.direction[way.v] * planeDepth * v.density);
    const float entry = along.placeAt(way.low);
    const float exit = along.placeAt(way.high);

    double sum = 0;
    Real greatest = -INFINITY;
    float found = NAN;
    for (int plane = way.first; plane <= way.last; ++plane) {
        const float depth = way.depthAt(along, ray, plane);
        const float placeU = u.placeAt(ray.at(way.u, depth));
        const float placeV = v.placeAt(ray.at(way.v, depth));
        const Real* const cells = grid.values + plane * along.stride;
        Real value = isAligned ? NAN : blend(cells, u.between(placeU), v.between(placeV));
        // An element next to one that is not finite must not be lost with it.
        if (!isFinite(value)) value = cells[u.cellOf(placeU) * u.stride + v.cellOf(placeV) * v.stride];
        if (isUnreadable(value)) return {value, depth};
        if (std::isnan(value)) continue;

        double path = evenPath;
        if (isAligned) {
            path = plane == along.cells - 1 ? along.lastStep : along.step;
        } else if (!isEven && along.cells > 1) {
            const int neighbour = plane > 0 ? plane - 1 : 1;
            const float other = (along.middles[neighbour] - ray.origin[way.main]) / ray.direction[way.main];
            path = pathOf(u.placeAt(ray.at(way.u, other)) - placeU, v.placeAt(ray.at(way.v, other)) - placeV);
        }
        if (!isAligned && (plane == way.first || plane == way.last))
            path *= std::min(exit - static_cast<float>(plane), 1.F) -
                    std::max(entry - static_cast<float>(plane), 0.F);
        if (path > 0) sum += value * path;
        found = value >= greatest ? depth : found;
        greatest = value >= greatest ? value : greatest;
    }
    return std::isnan(found) ? RayValue{} : RayValue{sum, found};
}

/// Red, green and blue from 0 to 1, each multiplied by `alpha`.
struct Tint {
    float red = 0;
    float green = 0;
    float blue = 0;
    float alpha = 0;
};

/// How values glow and absorb, and how they are lit.
struct Material {
    static constexpr int kBrickSide = 4;

    /// These split the values into one class more than `boundCount`.
    const double* bounds = nullptr;
    int boundCount = 0;
    /// If the bounds are evenly spaced, how many of them lie within a span of 1. Otherwise it is 0.
    double boundDensity = 0;
    /// Entry `k` is the total over the classes before `k` of their density, and their colour times that.
    const Tint* totals = nullptr;
    /// The values from the first of these up to the second have no density, and can be passed over.
    double clearFrom = 0;
    double clearTo = 0;
    /// The depth from one sample to the next.
    float stride = 1;
    /// The directions to the lamp, and half way between that and the eye.
    float lamp[3]{};
    float halfway[3]{};
    /// Null, or for each brick of an even grid's cells: how many bricks away, along any one axis, the nearest
    /// cell is that is not clear. Rays leap over the space between.
    const std::uint8_t* clearances = nullptr;

    [[nodiscard]] H5PRISM_HOST_DEVICE static int bricksAlong(const GridAxis& axis) {
        return (axis.cells + kBrickSide - 1) / kBrickSide;
    }
    /// How many cells a ray can go from these places along any axis, and still meet only clear values.
    [[nodiscard]] H5PRISM_HOST_DEVICE int clearCellsAround(const GridAxis (&axes)[3],
                                                           const float (&places)[3]) const {
        if (clearances == nullptr) return 0;
        std::int64_t brick = 0;
        for (int axis = 0; axis < 3; ++axis)
            brick = brick * bricksAlong(axes[axis]) + axes[axis].cellOf(places[axis]) / kBrickSide;
        return (clearances[brick] - 1) * kBrickSide - 1;
    }

    [[nodiscard]] H5PRISM_HOST_DEVICE int classOf(double value) const {
        if (boundDensity > 0) {
            const double passed = (value - bounds[0]) * boundDensity + 1;
            return static_cast<int>(std::min(std::max(passed, 0.0), static_cast<double>(boundCount)));
        }
        int first = 0;
        for (int count = boundCount; count > 1; count -= count / 2)
            first += bounds[first + count / 2] <= value ? count / 2 : 0;
        return first + (bounds[first] <= value ? 1 : 0);
    }

    /// The mean over the classes between two values. A thin shell of them is then never stepped over.
    [[nodiscard]] H5PRISM_HOST_DEVICE Tint between(double one, double other) const {
        const int first = classOf(std::min(one, other));
        const int end = classOf(std::max(one, other)) + 1;
        const float share = 1 / static_cast<float>(end - first);
        return {(totals[end].red - totals[first].red) * share,
                (totals[end].green - totals[first].green) * share,
                (totals[end].blue - totals[first].blue) * share,
                (totals[end].alpha - totals[first].alpha) * share};
    }
};

struct Light {
    float diffuse = 1;
    float gleam = 0;
};

/// Of a surface with this normal, which need not have the length 1. Both of its sides are lit alike.
template <class Real>
H5PRISM_HOST_DEVICE inline Light lightOn(const Material& material, const Real (&normal)[3], Light otherwise) {
    const Real largest = std::max(std::abs(normal[0]), std::max(std::abs(normal[1]), std::abs(normal[2])));
    if (!(largest > 0) || !isFinite(normal[0] + normal[1] + normal[2])) return otherwise;
    float square = 0;
    float toLamp = 0;
    float toHalfway = 0;
    for (int axis = 0; axis < 3; ++axis) {
        const auto part = static_cast<float>(normal[axis] / largest);
        square += part * part;
        toLamp += part * material.lamp[axis];
        toHalfway += part * material.halfway[axis];
    }
    float gleam = toHalfway * toHalfway / square;
    for (int squarings = 0; squarings < 4; ++squarings) gleam *= gleam;
    return {0.6F + 0.75F * std::abs(toLamp) / std::sqrt(square), 0.3F * gleam};
}

struct RayColour {
    Tint tint;
    float depth = NAN; ///< Of the sample that adds the most.
};

/// Lays the samples over one another from front to back.
template <class Real>
H5PRISM_HOST_DEVICE inline RayColour shadeRay(const Grid<Real>& grid, const Material& material,
                                              const Ray& ray) {
    constexpr float kFaintest = 1.F / 200;
    constexpr float kAddedInOneLight = 0.04F;
    constexpr int kSamplesOnFace = 3;
    RayColour result;
    const Passage passage = passageOf(grid.axes, ray);
    if (passage.isEmpty()) return result;
    const GridAxis& z = grid.axes[0];
    const GridAxis& y = grid.axes[1];
    const GridAxis& x = grid.axes[2];
    Real faceNormal[3]{};
    faceNormal[passage.face] = 1;
    const Light onFace = lightOn(material, faceNormal, {});

    const int samples = static_cast<int>((passage.far - passage.near) / material.stride) + 1;
    const float stride = (passage.far - passage.near) / static_cast<float>(samples);
    const float samplesInCell = 1 / (stride * std::max(std::abs(ray.direction[0]) * z.density,
                                                       std::max(std::abs(ray.direction[1]) * y.density,
                                                                std::abs(ray.direction[2]) * x.density)));
    Light light = onFace;
    float passing = 1;
    float most = 0;
    float addedInLight = kAddedInOneLight;
    Real before = NAN;
    for (int sample = 0; sample < samples && passing > kFaintest; ++sample) {
        const float depth = passage.near + (static_cast<float>(sample) + 0.5F) * stride;
        const float place[3]{z.placeAt(ray.at(0, depth)), y.placeAt(ray.at(1, depth)),
                             x.placeAt(ray.at(2, depth))};
        const float leap = static_cast<float>(material.clearCellsAround(grid.axes, place)) * samplesInCell;
        if (leap >= 1) {
            sample += static_cast<int>(std::min(leap, static_cast<float>(samples))) - 1;
            before = NAN;
            continue;
        }
        const GridAxis::Between atZ = z.between(place[0]);
        const GridAxis::Between atY = y.between(place[1]);
        const GridAxis::Between atX = x.between(place[2]);
        Real value = blend(grid.values, atZ, atY, atX);
        if (!isFinite(value)) value = grid.values[nearerOf(atZ) + nearerOf(atY) + nearerOf(atX)];
        const Real other = std::isnan(before) ? value : before;
        before = value;
        if (std::isnan(value) ||
            (std::min(value, other) >= material.clearFrom && std::max(value, other) < material.clearTo))
            continue;
        const Tint tint = material.between(value, other);
        if (!(tint.alpha > 0)) continue;

        const float added = passing * (1 - std::exp(-tint.alpha * stride));
        // Faint samples share one light, as finding a normal is most of the work.
        addedInLight += added;
        if (sample >= kSamplesOnFace && addedInLight > kAddedInOneLight) {
            addedInLight = 0;
            const Real slope[3]{(blend(grid.values, z.between(place[0] + 1), atY, atX) -
                                 blend(grid.values, z.between(place[0] - 1), atY, atX)) *
                                    z.density,
                                (blend(grid.values, atZ, y.between(place[1] + 1), atX) -
                                 blend(grid.values, atZ, y.between(place[1] - 1), atX)) *
                                    y.density,
                                (blend(grid.values, atZ, atY, x.between(place[2] + 1)) -
                                 blend(grid.values, atZ, atY, x.between(place[2] - 1))) *
                                    x.density};
            light = lightOn(material, slope, light);
        }
        const float lit = light.diffuse / tint.alpha;
        result.tint.red += added * std::min(tint.red * lit + light.gleam, 1.F);
        result.tint.green += added * std::min(tint.green * lit + light.gleam, 1.F);
        result.tint.blue += added * std::min(tint.blue * lit + light.gleam, 1.F);
        result.tint.alpha += added;
        passing -= added;
        result.depth = added > most ? depth : result.depth;
        most = std::max(most, added);
    }
    return result;
}

} // namespace h5prism::ops
