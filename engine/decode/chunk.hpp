#pragma once

#include "engine/core/loops.hpp"
#include "engine/decode/filter.hpp"

#include <cstddef>
#include <span>
#include <vector>

namespace h5prism::decode {

/// Numbers within a decoded chunk, and where they go on the device.
struct Placement {
    /// Of the first number, in the chunk.
    std::int64_t offset = 0;
    std::byte* target = nullptr;
    /// The outermost comes first. `in` is the stride in the chunk and `out` that in the target, both in
    /// bytes.
    std::vector<Loop> loops;
    std::uint32_t numberBytes = 1;
    /// The numbers are stored with their highest byte first.
    bool isBigEndian = false;
    /// They are placed before all other numbers of the batch, which may lie over them. Only for a chunk
    /// without filters. No other placements may overlap.
    bool isBackground = false;
};

/// A chunk as its file stores it.
struct Chunk {
    /// In the device's memory. The kernels read whole aligned words, so that memory must extend to multiples
    /// of 4 bytes on both sides.
    const std::byte* stored = nullptr;
    std::uint64_t storedBytes = 0;
    std::uint64_t decodedBytes = 0;
    /// In the order in which they were applied when writing. They must outlive the decoding.
    std::span<const Filter> filters{};
    /// A set bit leaves that filter out.
    std::uint32_t skipped = 0;
    std::vector<Placement> placements{};
};

/// Whether the kernels can try it: at most one of its filters compresses, and its sizes are possible.
[[nodiscard]] bool canDecode(const Chunk& chunk);
/// The device memory that a chunk needs while it is decoded. It is a multiple of 16 bytes.
[[nodiscard]] std::uint64_t workspaceBytes(const Chunk& chunk);

} // namespace h5prism::decode
