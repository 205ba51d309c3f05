#pragma once

#include "engine/ops/contract/walk.hpp"

namespace h5prism::ops::contract {

/// What a box touches of one tensor: the basis of the performance models.
struct Footprint {
    double runs = 1;
    double runBytes = 0;
    double alignment = 0; ///< Of the runs' starts, in bytes.

    /// The aligned blocks of that size that the runs touch, such as sectors or cache lines.
    [[nodiscard]] double blocks(double blockBytes) const;
    /// The share of the runs that start within a 32-byte sector.
    [[nodiscard]] double misaligned() const;
};

class FootprintModel {
public:
    FootprintModel(const Product& product, Role role);

    [[nodiscard]] Footprint operator()(const BoxShape& shape) const;
    /// The tensor's modes, as indices, fastest first.
    [[nodiscard]] const ModeIndices& order() const { return order_; }

private:
    ModeIndices order_;
    std::vector<std::uint64_t> strideBytes_;
    std::uint64_t elementBytes_;
};

using FootprintModels = std::array<FootprintModel, 3>;

[[nodiscard]] FootprintModels footprintModels(const Product& product);

/// The time of steps that overlap, but not perfectly: a little more than the longest.
[[nodiscard]] double overlapped(std::initializer_list<double> times);

} // namespace h5prism::ops::contract
