#pragma once

#include "engine/datasets/measure/compare.hpp"

namespace h5prism::datasets {

[[nodiscard]] bool namesFolder(const Source& source);

/// Compares the HDF5 files of two folders and of the folders in them, each with the one of the same name. The
/// sources' paths name the objects to compare in each file. Throws InvalidArgument unless both are folders.
[[nodiscard]] Compared compareFolders(const Source& a, const Source& b, const CompareOptions& options,
                                      const Job& job);

} // namespace h5prism::datasets
