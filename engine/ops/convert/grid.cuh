#pragma once

#include "engine/core/shape.hpp"
#include "engine/device/kernel.cuh"

#include <bit>

namespace h5prism::ops::conversion {

/// Numbers the points of a grid, and finds each in the source and the target. The fastest axis is
/// first. Division is by multiplication, which is right for numbers below 2^63.
struct Grid {
    struct Axis {
        std::uint64_t extent;
        std::uint64_t reciprocal;
        std::int64_t source;
        std::int64_t target;
        std::uint64_t index; ///< The stride in the tensors' row-major order.
        int shift;
    };

    Axis axes[kMaxRank];
    int rank = 0;
    std::uint64_t size = 1;

    void add(std::uint64_t extent, std::int64_t source, std::int64_t target, std::uint64_t index = 0) {
        const int shift = extent == 0 ? 0 : static_cast<int>(std::bit_width(extent - 1));
        const Int128 excess = extent == 0 ? 0 : (((Int128{1} << shift) - extent) << 64) / extent;
        axes[rank++] = {extent, static_cast<std::uint64_t>(excess) + 1, source, target, index, shift};
        size *= extent;
    }

    /// Calls `visit(axis, coordinate)` for each axis.
    template <class Visit>
    __device__ __forceinline__ void locate(std::uint64_t point, const Visit& visit) const {
#pragma unroll 1
        for (int axis = 0; axis + 1 < rank; ++axis) {
            const std::uint64_t rest = (__umul64hi(point, axes[axis].reciprocal) + point) >> axes[axis].shift;
            visit(axis, point - rest * axes[axis].extent);
            point = rest;
        }
        visit(rank - 1, point);
    }
};

/// Moves to and from memory in one access.
template <class T, int Count>
struct alignas(sizeof(T) * Count) Pack {
    using Item = T;
    static constexpr int kCount = Count;

    T items[Count];
};

inline bool isAligned(const void* data, std::size_t bytes) {
    return reinterpret_cast<std::uintptr_t>(data) % bytes == 0;
}

/// Whether `count` elements from any multiple of `count` along `axis` make one aligned access.
inline bool formsPacks(const void* data, std::size_t elementBytes, const Strides& strides, std::size_t axis,
                       int count) {
    for (std::size_t other = 0; other < strides.size(); ++other) {
        if (other == axis ? strides[other] != 1 : strides[other] % count != 0) return false;
    }
    return elementBytes == 0 || isAligned(data, elementBytes * count);
}

} // namespace h5prism::ops::conversion
