#pragma once

// The numbers by which a file names its filters.

namespace h5prism::hdf5 {

// Built into libhdf5.
inline constexpr int kDeflateFilter = 1;
inline constexpr int kShuffleFilter = 2;
inline constexpr int kFletcher32Filter = 3;
inline constexpr int kSzipFilter = 4;
inline constexpr int kNbitFilter = 5;
inline constexpr int kScaleOffsetFilter = 6;

// Plugins.
inline constexpr int kLzoFilter = 305;
inline constexpr int kBzip2Filter = 307;
inline constexpr int kLzfFilter = 32000;
inline constexpr int kBloscFilter = 32001;
inline constexpr int kLz4Filter = 32004;
inline constexpr int kBitshuffleFilter = 32008;
inline constexpr int kZfpFilter = 32013;
inline constexpr int kZstdFilter = 32015;
inline constexpr int kBitGroomFilter = 32022;
inline constexpr int kGranularBitRoundFilter = 32023;
inline constexpr int kBlosc2Filter = 32026;
inline constexpr int kBitRoundFilter = 32032;
/// BitGroom's number before it was registered.
inline constexpr int kEarlyBitGroomFilter = 37373;

} // namespace h5prism::hdf5
