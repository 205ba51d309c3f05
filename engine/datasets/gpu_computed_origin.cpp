#include "engine/datasets/gpu_computed_origin.hpp"

#include "engine/ops/convert/convert.hpp"

namespace h5prism::datasets {

stream::GpuRecipe GpuComputedOrigin::recipeForPart(const stream::Array& values, ComplexPart part) const {
    return {.inputs = {values},
            .run = [part](std::span<const ConstTensor> whole, const Tensor& target, device::Stream& stream) {
                ops::convert(target, whole[0], stream, {.part = part});
            }};
}

} // namespace h5prism::datasets
