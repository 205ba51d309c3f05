#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/picture.hpp"

namespace h5prism::datasets {

/// Streams what a view draws, at any size, to .csv, .npy or HDF5. Several arrays make a file each, or one
/// HDF5 file; none appears until all are complete. Without a file name, the result holds tab-separated text.
ExportedDrawing exportDrawing(const Drawing& drawing, const std::string& file, bool replace,
                              const Job& job = {});

/// The files that this would write.
[[nodiscard]] std::vector<std::string> filesOfDrawing(const Drawing& drawing, const std::string& file);

} // namespace h5prism::datasets
