#include "engine/ops/contract/walk.hpp"

#include "engine/core/shape.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ops::contract {

BoxShape singleElement() {
    BoxShape shape;
    shape.fill(1);
    return shape;
}

std::uint64_t Boxes::along(std::size_t mode) const {
    return divideUp(product_.modes[mode].extent, shape_[mode]);
}

bool Boxes::sticksOut(std::size_t mode) const { return product_.modes[mode].extent % shape_[mode] != 0; }

double Boxes::count(bool summed) const {
    double total = 1;
    for (std::size_t mode = 0; mode < product_.modes.size(); ++mode) {
        if (product_.modes[mode].summed == summed) total *= static_cast<double>(along(mode));
    }
    return total;
}

double Boxes::widestSpan() const {
    std::array<double, 3> spans{};
    for (std::size_t mode = 0; mode < product_.modes.size(); ++mode) {
        for (const Role role : {kA, kB, kD}) {
            spans[role] +=
                (shape_[mode] - 1) * std::abs(static_cast<double>(product_.modes[mode].stride[role]));
        }
    }
    return std::ranges::max(spans);
}

bool Boxes::canWalk(std::uint32_t parts) const {
    int edges = 1;
    for (std::size_t mode = 0; mode < product_.modes.size(); ++mode) edges += sticksOut(mode) ? 1 : 0;
    return edges < kEdgeBitCount &&
           std::max({widestSpan(), kept() * parts, summed() + parts}) < Divisor::kLimit;
}

EdgeBits Boxes::edge(std::size_t mode) const {
    EdgeBits bit = kPaddingEdge << 1;
    for (std::size_t earlier = 0; earlier < mode; ++earlier) bit <<= sticksOut(earlier) ? 1 : 0;
    return sticksOut(mode) ? bit : 0;
}

std::uint32_t Boxes::lastCount(std::size_t mode) const {
    return static_cast<std::uint32_t>(product_.modes[mode].extent - (along(mode) - 1) * shape_[mode]);
}

Walk Boxes::walk(ModeIndices order, std::uint32_t parts, std::uint64_t partBytes) const {
    Walk walk{.items = static_cast<std::uint32_t>(kept()) * parts,
              .stepsPerItem = Divisor::of(divideUp(static_cast<std::uint64_t>(summed()), parts)),
              .partBytes = static_cast<std::int64_t>(partBytes)};
    std::ranges::stable_partition(order, [&](std::size_t mode) { return !product_.modes[mode].summed; });
    for (const std::size_t mode : order) {
        if (along(mode) == 1 && !sticksOut(mode)) continue;
        WalkAxis& axis = walk.axes[walk.axisCount++];
        axis = {Divisor::of(along(mode)), edge(mode)};
        for (const Role role : {kA, kB, kD}) {
            axis.strideBytes[role] = product_.modes[mode].stride[role] * shape_[mode] *
                                     static_cast<std::int64_t>(byteSize(product_.dtype));
        }
        if (!product_.modes[mode].summed) ++walk.keptAxes;
    }
    return walk;
}

} // namespace h5prism::ops::contract
