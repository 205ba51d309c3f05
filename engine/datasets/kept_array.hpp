#pragma once

#include "engine/datasets/computed_origin.hpp"

namespace h5prism::datasets {

/// The values of an array that is costly to compute, such as a reduction. What a job needs of them is
/// computed once, on all cores, and kept in the engine's cache. If that would take more than a quarter of the
/// job's memory, each box is computed on the CPU when it is read. `operands` are what the values are computed
/// from; the result has their notes. Reading throws LimitExceeded once the values have been computed from
/// those so often that it would take far too long.
[[nodiscard]] stream::Array kept(const stream::Array& costly, std::string name, Labelling labelling,
                                 const std::vector<stream::Array>& operands = {});

/// Throws LimitExceeded early if a reduction within `array` is on course to be computed too often.
/// `shareDone` is how far the job that reads the array has come, above 0 and at most 1.
void requireFewRepeats(const stream::Array& array, double shareDone, const Job& job);

/// Whether the values are in memory or will be kept, so that keeping them gains nothing.
[[nodiscard]] bool isAtHand(const stream::Array& array);

} // namespace h5prism::datasets
