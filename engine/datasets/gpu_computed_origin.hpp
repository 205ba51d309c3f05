#pragma once

#include "engine/datasets/computed_origin.hpp"
#include "engine/stream/gpu_recipe.hpp"

namespace h5prism::datasets {

/// The base of every array that a GPU can compute too.
class GpuComputedOrigin : public ComputedOrigin, public stream::ComputedOnGpu {
public:
    [[nodiscard]] stream::GpuRecipe recipeForPart(const stream::Array& values, ComplexPart part) const final;
};

} // namespace h5prism::datasets
