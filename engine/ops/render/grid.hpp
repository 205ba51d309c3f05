#pragma once

// A volume as rays see it. All of this is plain data, which the CPU and a GPU both use.

#include "engine/core/numbers.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace h5prism::ops {

/// One axis of a grid. Positions along it run from 0 to `length`, and cell `k` has the places from k to k
/// + 1.
struct GridAxis {
    static constexpr int kTableSteps = 8192;

    /// Where a place lies between the middles of two cells.
    struct Between {
        std::int64_t offset; ///< Of the first cell.
        std::int64_t next;   ///< From there to the second.
        float share;
    };

    int cells = 1;
    std::int64_t stride = 0;
    float length = 1;
    /// The mean number of cells in a length of 1.
    float density = 1;
    /// How many elements a cell stands for, and how many the last one does.
    double step = 1;
    double lastStep = 1;
    /// The position of each cell's middle.
    const float* middles = nullptr;
    /// Null if the cells are even. Otherwise it has the place at each of kTableSteps + 1 even positions.
    const float* table = nullptr;

    [[nodiscard]] H5PRISM_HOST_DEVICE float placeAt(float position) const {
        if (table == nullptr) return position * density;
        const float entry = std::min(std::max(position / length, 0.F), 1.F) * kTableSteps;
        const int before = std::min(static_cast<int>(entry), kTableSteps - 1);
        return table[before] + (entry - static_cast<float>(before)) * (table[before + 1] - table[before]);
    }
    [[nodiscard]] H5PRISM_HOST_DEVICE int cellOf(float place) const {
        return std::min(std::max(static_cast<int>(place), 0), cells - 1);
    }
    [[nodiscard]] H5PRISM_HOST_DEVICE Between between(float place) const {
        const float inside = std::min(std::max(0.F, place - 0.5F), static_cast<float>(cells - 1));
        const int first = static_cast<int>(inside);
        return {first * stride, first + 1 < cells ? stride : 0, inside - static_cast<float>(first)};
    }
};

/// The NaN of a cell whose elements could not be read. Converted to a double on the host, it is the double's.
template <class Real = float>
[[nodiscard]] H5PRISM_HOST_DEVICE inline Real unreadableCell() {
    if constexpr (std::is_same_v<Real, float>) return bitCast<float>(std::uint32_t{0x7fc0bad5});
    else return bitCast<double>(std::uint64_t{0x7ff8175aa0000000});
}

/// It goes by the bits, since a GPU's conversions do not keep a NaN's.
template <class Real>
[[nodiscard]] H5PRISM_HOST_DEVICE inline bool isUnreadable(Real value) {
    using Bits = std::conditional_t<std::is_same_v<Real, float>, std::uint32_t, std::uint64_t>;
    return bitCast<Bits>(value) == bitCast<Bits>(unreadableCell<Real>());
}

/// A cell without a value holds NaN.
template <class Real>
struct Grid {
    const Real* values = nullptr;
    GridAxis axes[3];
};

/// The points origin + depth * direction. The direction has the length 1.
struct Ray {
    float origin[3];
    float direction[3];

    [[nodiscard]] H5PRISM_HOST_DEVICE float at(int axis, float depth) const {
        return origin[axis] + depth * direction[axis];
    }
};

/// The depths between which a ray is inside a grid.
struct Passage {
    float near = -INFINITY;
    float far = INFINITY;
    int face = 0; ///< The axis at whose end it enters.

    [[nodiscard]] H5PRISM_HOST_DEVICE bool isEmpty() const { return !(near < far); }
};

H5PRISM_HOST_DEVICE inline Passage passageOf(const GridAxis (&axes)[3], const Ray& ray) {
    Passage passage;
    for (int axis = 0; axis < 3; ++axis) {
        if (ray.direction[axis] == 0) {
            if (!(ray.origin[axis] >= 0 && ray.origin[axis] < axes[axis].length)) return {0, 0};
            continue;
        }
        const float start = -ray.origin[axis] / ray.direction[axis];
        const float end = (axes[axis].length - ray.origin[axis]) / ray.direction[axis];
        if (std::min(start, end) > passage.near) passage = {std::min(start, end), passage.far, axis};
        passage.far = std::min(passage.far, std::max(start, end));
    }
    return passage;
}

template <class Real>
H5PRISM_HOST_DEVICE inline bool isFinite(Real value) {
    return value * 0 == 0;
}

/// Interpolates between the four cells around a place in a plane.
template <class Real>
H5PRISM_HOST_DEVICE inline Real blend(const Real* plane, GridAxis::Between u, GridAxis::Between v) {
    const Real* const first = plane + u.offset + v.offset;
    const Real* const second = first + u.next;
    const Real near = first[0] + v.share * (first[v.next] - first[0]);
    const Real far = second[0] + v.share * (second[v.next] - second[0]);
    return near + u.share * (far - near);
}

/// The same between eight cells.
template <class Real>
H5PRISM_HOST_DEVICE inline Real blend(const Real* values, GridAxis::Between w, GridAxis::Between u,
                                      GridAxis::Between v) {
    const Real near = blend(values + w.offset, u, v);
    return near + w.share * (blend(values + w.offset + w.next, u, v) - near);
}

/// The offset of the nearer of the two cells.
H5PRISM_HOST_DEVICE inline std::int64_t nearerOf(GridAxis::Between between) {
    return between.offset + (between.share < 0.5F ? 0 : between.next);
}

} // namespace h5prism::ops
