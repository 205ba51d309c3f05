#pragma once

#include "engine/decode/filter.hpp"
#include "engine/hdf5/filters/pipeline.hpp"

#include <optional>

namespace h5prism::stream {

/// A file's filters as the GPU's kernels know them. Empty if only the CPU can undo them.
[[nodiscard]] std::optional<std::vector<decode::Filter>> gpuFilters(const hdf5::Pipeline& pipeline);

} // namespace h5prism::stream
