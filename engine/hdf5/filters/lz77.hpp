#pragma once

#include "engine/hdf5/filters/decoders.hpp"

#include <optional>

namespace h5prism::hdf5 {

inline constexpr const char* kCorrupt = "the compressed data is corrupt";

// Each returns the decoded size, or nothing if `output` is too small, and throws Damaged.

/// liblzf copies byte by byte, which takes several times as long.
[[nodiscard]] std::optional<std::size_t> expandLzf(Bytes input, std::span<std::byte> output);
/// LZO1X. Its library would put the engine under the GPL.
[[nodiscard]] std::optional<std::size_t> expandLzo(Bytes input, std::span<std::byte> output);

} // namespace h5prism::hdf5
