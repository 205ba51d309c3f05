#pragma once

#include "engine/datasets/computed_origin.hpp"

namespace h5prism::datasets {

/// The values of an array that is costly to compute, such as a reduction. What a job needs of them is
/// computed once, on all cores, and kept in the engine's cache. If that would take more than a quarter of the
/// job's memory, each box is computed when it is read.
[[nodiscard]] stream::Array kept(const stream::Array& costly, std::string name, Labelling labelling);

} // namespace h5prism::datasets
