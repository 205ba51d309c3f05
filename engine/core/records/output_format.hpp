#pragma once

// The user's choices of how a dataset is stored.

#include <array>
#include <cstdint>
#include <string_view>

namespace h5prism {

/// All are lossless. The bytes are shuffled before they are compressed.
enum class Compression : std::uint8_t { None, Gzip, Zstd, Lz4 };
inline constexpr std::array<std::string_view, 4> kCompressionNames{"none", "gzip", "zstd", "lz4"};

/// How complex numbers are stored: as a compound of r and i, of re and im, or of real and imag, or in HDF5
/// 2's own class.
enum class ComplexStyle : std::uint8_t { H5py, Cuphy, Matlab, Native };
inline constexpr std::array<std::string_view, 4> kComplexStyleNames{"h5py", "cuphy", "matlab", "native"};

} // namespace h5prism
