#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/tree_reports.hpp"
#include "engine/hdf5/objects/object.hpp"

namespace h5prism::hdf5 {

/// The bytes that a dataset's values take in its own file. Those of variable length count only as pointers.
[[nodiscard]] std::uint64_t storedBytesOf(const Object& dataset);
/// The size of the values, and the space that they take. It reads those of variable length, to count them
/// too.
[[nodiscard]] SpaceUse spaceUsedBy(const Object& dataset, const Job& job);

} // namespace h5prism::hdf5
