#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/browsing.hpp"
#include "engine/hdf5/objects/object.hpp"

namespace h5prism::hdf5 {

/// Where a reference of any kind leads, as text and as a source: "/path", "/path[2:5]",
/// "/path{[0, 1], [4, 4]}", "/path@attribute" or "null". An irregular region's source is the box around it,
/// and its list ends soon after `maxBytes`.
[[nodiscard]] Cell followReference(const Object& owner, const TypeNode& type, const std::byte* value,
                                   std::size_t maxBytes, const Job& job);

} // namespace h5prism::hdf5
