#pragma once

#include "engine/core/job.hpp"
#include "engine/hdf5/objects/located.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// Whether both arrays are whole datasets with the same compressed chunks, which mean the same in both. They
/// are then equal, and only one is decoded, which throws if it is damaged. False says nothing about their
/// values.
[[nodiscard]] bool haveSameChunks(const hdf5::Located& a, const stream::Array& aValues,
                                  const hdf5::Located& b, const stream::Array& bValues, const Job& job);

} // namespace h5prism::datasets
