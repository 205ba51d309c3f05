#pragma once

#include "engine/core/source.hpp"

namespace h5prism::datasets {

/// Whether the source names something in an HDF5 file. Any other, such as an expression, is only an array of
/// numbers: stream::Array::open takes it, and hdf5::locate does not.
[[nodiscard]] bool isInHdf5(const Source& source);

} // namespace h5prism::datasets
