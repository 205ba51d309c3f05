#pragma once

#include "engine/core/selection.hpp"
#include "engine/core/source.hpp"

namespace h5prism::hdf5 {

/// What the slices at the end of a source take, such as "[2][0, 1:5]". `source` is named in errors.
[[nodiscard]] Selection parseSlices(const Source& source, std::string_view rest, const Extents& extents);

} // namespace h5prism::hdf5
