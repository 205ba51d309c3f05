#pragma once

// The CPU's innermost loops, compiled for each instruction set. Strides and offsets count elements.

#include "engine/core/dtype.hpp"

#include <span>

namespace h5prism::ops::contract {

struct Run {
    const void* data = nullptr; ///< Null stands for ones.
    std::int64_t stride = 0;
    bool conjugate = false;
};

/// sums[i] += a[i] * b[i]
void addProducts(DType dtype, const Run& a, const Run& b, std::size_t count, void* sums);
/// *sum += a[i] * b[i], for all i
void addDotProduct(DType dtype, const Run& a, const Run& b, std::size_t count, void* sum);

/// Cache lines that will soon be needed.
struct Prefetch {
    const std::byte* origin = nullptr;
    std::span<const std::int64_t> offsetBytes{};
};

/// sums[row][column] (+)= sum over k of a[rows[row] + depth[k]] * b[k][column], in real numbers.
struct TileProduct {
    /// Rows are taken this many at a time.
    static constexpr std::size_t kRowMultiple = 4;

    const void* a = nullptr; ///< Read where it lies.
    std::span<const std::int32_t> rows;
    std::span<const std::int32_t> depth;
    const void* b = nullptr;
    void* sums = nullptr;
    std::size_t pitch = 0; ///< The columns of `b` and `sums`: whole vectors.
    bool accumulate = false;
    Prefetch prefetches[2] = {};
};

void multiplyTile(DType realType, const TileProduct& tile);
[[nodiscard]] std::size_t vectorBytes();

} // namespace h5prism::ops::contract
