#pragma once

#include "engine/hdf5/objects/object.hpp"

namespace h5prism::hdf5 {

/// Like `resolve`, for a path in a file that is open already.
[[nodiscard]] Resolved resolveBelow(Object group, std::string_view path);

} // namespace h5prism::hdf5
