#pragma once

// When the engine's cache lets go of a file: of its descriptor, and of all that was read from it.

#include "engine/core/file_version.hpp"

#include <string>

namespace h5prism::hdf5 {

/// Drops all that is kept of the file, and of the files that its links and virtual datasets led to. A job
/// that is still reading one of them finishes undisturbed.
void closeFile(const std::string& path);

/// The version that `File::open(path)` would give now. All that is kept of an older one is dropped.
[[nodiscard]] FileVersion currentVersion(const std::string& path);

/// Looks at each file that the cache holds open, and drops all that is kept of those that have changed.
void dropChangedFiles();

/// Tells the cache which version has been found at an absolute path.
void noteVersion(const std::string& path, const FileVersion& version);

} // namespace h5prism::hdf5
