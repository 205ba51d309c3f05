#pragma once

// The HDF5 filters that a GPU can undo.

#include <cstdint>

namespace h5prism::decode {

/// The kernels count a chunk's bits in 32-bit numbers, so no chunk may be larger, stored or decoded.
inline constexpr std::uint64_t kMaxChunkBytes = 256U << 20;

/// One thread unshuffles eight elements, which takes too long for larger ones.
inline constexpr std::uint32_t kMaxElementBytes = 1024;

struct Filter {
    enum class Kind : std::uint8_t {
        Rounding, ///< It only changed the values as they were written, and leaves nothing to undo.
        Fletcher32,
        Shuffle,
        Bitshuffle,
        Deflate,
        Lz4,
        BitshuffleLz4,
        BloscLz4,
    };

    Kind kind = Kind::Rounding;
    /// From 1 to kMaxElementBytes.
    std::uint32_t elementBytes = 1;
    /// The size of the codec's own blocks, as far as the filter's parameters tell. 0 if they do not.
    /// Bitshuffle's hold a multiple of eight elements.
    std::uint32_t blockBytes = 0;

    [[nodiscard]] bool compresses() const { return kind >= Kind::Deflate; }
};

} // namespace h5prism::decode
