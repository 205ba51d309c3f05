#include "engine/ops/elementwise/shared_loops.hpp"

#include <algorithm>

namespace h5prism::ops::elementwise {

std::vector<SharedLoop> loopsThrough(std::span<const ConstTensor> inputs, const Tensor& result) {
    std::vector<SharedLoop> loops(2, {1, Strides(inputs.size() + 1)});
    const std::size_t rank = result.extents().size();
    for (std::size_t axis = 0; axis < rank; ++axis) {
        SharedLoop loop{result.extents()[axis]};
        if (loop.extent == 1) continue;
        for (const ConstTensor& input : inputs) {
            const std::size_t lacking = rank - input.extents().size();
            const bool repeats = axis < lacking || input.extents()[axis - lacking] == 1;
            loop.strides.push_back(repeats ? 0 : input.strides()[axis - lacking]);
        }
        loop.strides.push_back(result.strides()[axis]);
        const auto continues = [&](std::int64_t outer, std::int64_t inner) {
            return outer == inner * static_cast<std::int64_t>(loop.extent);
        };
        if (loops.size() > 2 && std::ranges::equal(loops.back().strides, loop.strides, continues))
            loops.back() = {loops.back().extent * loop.extent, std::move(loop.strides)};
        else loops.push_back(std::move(loop));
    }
    return loops;
}

} // namespace h5prism::ops::elementwise
