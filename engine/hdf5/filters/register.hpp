#pragma once

namespace h5prism::hdf5 {

/// Lends h5prism's decoders to libhdf5, so that H5Dread needs no plugins. Call it inside the gate.
void registerFilters();
/// False for a filter that libhdf5 lacks, or that has only a lent decoder. Call it inside the gate.
[[nodiscard]] bool libraryCanEncode(int id);

} // namespace h5prism::hdf5
