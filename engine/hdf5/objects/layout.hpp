#pragma once

// How a dataset is stored, for people to read.

#include "engine/core/records/browsing.hpp"
#include "engine/hdf5/objects/located.hpp"

namespace h5prism::hdf5 {

/// Empty unless the dataset is chunked.
[[nodiscard]] Extents chunkExtents(const Object& dataset);
[[nodiscard]] std::vector<FilterInfo> listFilters(const Object& dataset);
/// The element that the writer chose to fill with, as it is stored. Empty if there is none, or if the type
/// has variable-length parts.
[[nodiscard]] std::vector<std::byte> chosenFillElement(const Located& located);
/// Looks at every chunk's entry, and opens every source.
[[nodiscard]] StorageInfo describeStorage(const Located& located);

} // namespace h5prism::hdf5
