#pragma once

#include "engine/stream/gpu_recipe.hpp"
#include "engine/stream/upload.hpp"

namespace h5prism::stream {

/// Follows the recipe of an array that has one for the target's device, and waits for that. Each number goes
/// to the lowest bytes of its element in `target`.
void computeOnGpu(const Array& array, const Tensor& target, const Job& job, const UploadOptions& options);

} // namespace h5prism::stream
