#pragma once

namespace h5prism::hdf5 {

/// Lends h5prism's decoders to libhdf5, so that H5Dread needs no plugins. Call it inside the gate.
void registerFilters();

} // namespace h5prism::hdf5
