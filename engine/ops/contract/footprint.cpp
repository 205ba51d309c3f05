#include "engine/ops/contract/footprint.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace h5prism::ops::contract {

double Footprint::blocks(double blockBytes) const {
    return runs * (runBytes + blockBytes - std::min(alignment, blockBytes)) / blockBytes;
}

double Footprint::misaligned() const { return 1 - std::min(alignment / 32, 1.0); }

FootprintModel::FootprintModel(const Product& product, Role role) : elementBytes_(byteSize(product.dtype)) {
    const auto distance = [&](std::size_t mode) { return std::abs(product.modes[mode].stride[role]); };
    for (std::size_t mode = 0; mode < product.modes.size(); ++mode) {
        if (distance(mode) != 0) order_.push_back(mode);
    }
    std::ranges::sort(order_, {}, distance);
    for (const std::size_t mode : order_) strideBytes_.push_back(distance(mode) * elementBytes_);
}

Footprint FootprintModel::operator()(const BoxShape& shape) const {
    constexpr std::uint64_t kGapThatStillJoins = 64;
    double runs = 1;
    std::uint64_t runBytes = elementBytes_;
    std::uint64_t starts = 0; // Its lowest bit is the alignment.
    for (std::size_t i = 0; i < order_.size(); ++i) {
        const std::uint32_t count = shape[order_[i]];
        const std::uint64_t stride = strideBytes_[i];
        if (runs == 1 && stride <= runBytes + kGapThatStillJoins && count > 1) {
            runBytes += (count - 1) * stride;
        } else {
            runs *= count;
            starts |= stride;
        }
    }
    starts |= runBytes;
    return {runs, static_cast<double>(runBytes),
            static_cast<double>(std::max(starts & -starts, elementBytes_))};
}

FootprintModels footprintModels(const Product& product) {
    return {FootprintModel(product, kA), FootprintModel(product, kB), FootprintModel(product, kD)};
}

double overlapped(std::initializer_list<double> times) {
    double sum = 0;
    for (const double time : times) sum += time * time * time * time;
    return std::sqrt(std::sqrt(sum));
}

} // namespace h5prism::ops::contract
