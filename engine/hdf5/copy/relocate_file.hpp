#pragma once

#include "engine/core/job.hpp"
#include "engine/hdf5/objects/object.hpp"

#include <string>

namespace h5prism::hdf5 {

/// Changes a file that is open for writing, so that its external links and virtual datasets lead to the same
/// values once its bytes are saved as `output`. Throws NotAllowed for an object that cannot be changed in
/// that way.
void relocateFile(const Object& root, const std::string& output, const Job& job);

} // namespace h5prism::hdf5
