#pragma once

#include "engine/hdf5/file/file.hpp"

#include <cstdint>
#include <functional>
#include <optional>

namespace h5prism::hdf5 {

/// Inside the gate: makes a file access list read through h5prism's driver. Unlike libhdf5's own, it
/// - takes no lock, on the sources of a virtual dataset either;
/// - tells versions of a file apart, so that a reopened file shares no metadata with an older handle;
/// - fails a read from a file that was cut short, instead of returning zeros;
/// - finds the members of a family, split or multi file by itself;
/// - keeps few descriptors open, however many files are.
void useReadOnlyDriver(std::int64_t fileAccess);

/// Inside the gate: H5Fopen through that driver, for a handle that shares no object with any other.
[[nodiscard]] std::int64_t openUnshared(const SourceFile& file, unsigned flags, std::int64_t fileAccess);

/// Inside the gate: whether the files that libhdf5 holds as sources of virtual datasets are all unchanged.
[[nodiscard]] bool areOpenSourcesCurrent();

/// Inside the gate: whether libhdf5 holds any version of this file as such a source.
[[nodiscard]] bool isOpenAsSource(const FileVersion& file);

/// Inside the gate: what a call that opens a dataset returns. Empty if that has a long list of virtual
/// mappings, in which case the call is made to fail before libhdf5 goes through them.
[[nodiscard]] std::optional<std::int64_t> unlessLargeVirtual(const std::function<std::int64_t()>& open);

} // namespace h5prism::hdf5
