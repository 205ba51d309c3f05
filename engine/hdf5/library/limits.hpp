#pragma once

// Past one of these, reading fails with LimitExceeded. docs/errors.md lists them.

#include <cstdint>

namespace h5prism::hdf5 {

inline constexpr int kMaxTypeDepth = 64;
/// Soft and external links followed for one path.
inline constexpr int kMaxLinkDepth = 64;
/// Virtual datasets that are sources of virtual datasets.
inline constexpr int kMaxVirtualDepth = 16;
/// One element, one attribute, or the variable-length data of one read.
inline constexpr std::uint64_t kMaxValueBytes = 256 << 20;

} // namespace h5prism::hdf5
