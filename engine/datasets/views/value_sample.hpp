#pragma once

#include "engine/core/tiling.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

namespace h5prism::datasets {

/// Picks some thousands of values from all over an array, from which a view chooses its range of colours.
class ValueSampler {
public:
    explicit ValueSampler(const Extents& extents) : spacing_(elementCount(extents) / kSampleSize | 1) {
        // A spacing that shares a factor with the width would see only some columns.
        while (std::gcd(spacing_, extents.back()) > 1) spacing_ += 2;
    }

    /// `values` are the tile's in row-major order, or the one value that it repeats.
    template <class Real>
    void addTo(std::vector<double>& sample, const Box& tile, std::span<const Real> values) const {
        for (std::uint64_t i = firstIn(tile), count = elementCount(tile.extents); i < count; i += spacing_)
            sample.push_back(values[std::min<std::uint64_t>(i, values.size() - 1)]);
    }

private:
    static constexpr std::uint64_t kSampleSize = 1 << 14;

    /// It differs from tile to tile, so that their samples do not line up.
    [[nodiscard]] std::uint64_t firstIn(const Box& tile) const {
        std::uint64_t mixed = 0;
        for (const std::uint64_t index : tile.origin) mixed = (mixed + index + 1) * 0x9e3779b97f4a7c15ULL;
        return (mixed ^ (mixed >> 32)) % spacing_;
    }

    std::uint64_t spacing_;
};

} // namespace h5prism::datasets
