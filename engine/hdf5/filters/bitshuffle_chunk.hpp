#pragma once

#include "engine/core/host_memory.hpp"

#include <optional>
#include <span>
#include <vector>

namespace h5prism::hdf5 {

/// A chunk of the bitshuffle filter. Its blocks of a few KiB do not depend on one another, so any range of it
/// can be decoded alone.
class BitshuffleChunk {
public:
    /// Finds the blocks. `stored` must outlive it. Throws Damaged, also if it claims more than `maxBytes`.
    BitshuffleChunk(std::span<const unsigned> parameters, std::span<const std::byte> stored,
                    std::uint64_t maxBytes);

    /// The size of the whole chunk after decoding.
    [[nodiscard]] std::uint64_t size() const { return shuffledBytes_ + tail_.size(); }
    /// The range lies within size(). Throws Damaged.
    void decode(std::uint64_t offset, std::span<std::byte> to);

private:
    [[nodiscard]] std::size_t bytesOfBlock(std::size_t block) const;
    void decodeBlock(std::size_t block, std::byte* to);

    std::size_t elementBytes_;
    unsigned codec_;
    std::size_t blockBytes_ = 0;
    std::uint64_t shuffledBytes_ = 0;
    std::vector<std::span<const std::byte>> blocks_;
    std::span<const std::byte> tail_; ///< The last 0 to 7 elements, which are stored as they are.
    HostBytes work_;
    /// The last block that a range ended in. The next range is likely to start there.
    HostBytes kept_;
    std::optional<std::size_t> keptBlock_;
};

} // namespace h5prism::hdf5
