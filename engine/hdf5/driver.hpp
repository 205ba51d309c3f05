#pragma once

#include <cstdint>

namespace h5prism::hdf5 {

/// Inside the gate: makes a file access list read through h5prism's driver. Unlike libhdf5's own, it
/// - takes no lock, on the sources of a virtual dataset either;
/// - tells versions of a file apart, so that a reopened file shares no metadata with an older handle;
/// - fails a read from a file that was cut short, instead of returning zeros;
/// - keeps few descriptors open, however many files are.
void useReadOnlyDriver(std::int64_t fileAccess);

/// Inside the gate: H5Fopen through that driver, for a handle that shares no object with any other.
[[nodiscard]] std::int64_t openUnshared(const char* path, unsigned flags, std::int64_t fileAccess);

} // namespace h5prism::hdf5
