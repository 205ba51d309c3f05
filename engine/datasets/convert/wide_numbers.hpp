#pragma once

// Long doubles, 128-bit integers and the like compute as float64. A conversion takes their own bits instead,
// so that each is rounded once and every change is counted.

#include "engine/core/host_memory.hpp"
#include "engine/core/records/complex_part.hpp"
#include "engine/core/records/loss_report.hpp"
#include "engine/hdf5/values/values.hpp"

namespace h5prism::datasets {

/// Converts values of a wide type by the rules of ops::convert, into a row-major tensor of their extents.
/// Those whose byte in `skipped` is 1 become zero; it may be null.
[[nodiscard]] LossReport convertWide(const hdf5::Values& values, const std::uint8_t* skipped, DType target,
                                     std::optional<ComplexPart> part, const Tensor& results);

} // namespace h5prism::datasets
