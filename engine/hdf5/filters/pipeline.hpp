#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/hdf5/filters/filter_ids.hpp"

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace h5prism::hdf5 {

/// No chunk may be larger, stored or decoded.
inline constexpr std::uint64_t kMaxChunkBytes = 4ULL << 30;

/// Room for checksums, headers and what a codec failed to shrink; anything larger is damaged.
[[nodiscard]] constexpr std::uint64_t maxEncodedBytes(std::uint64_t chunkBytes) {
    return 4 * chunkBytes + (1U << 20);
}

struct FilterStep {
    int id = 0;
    std::vector<unsigned> parameters{};
    std::string name{}; ///< As the file gives it.
};

/// In the order in which they were applied when writing.
using Pipeline = std::vector<FilterStep>;

[[nodiscard]] bool hasOwnDecoder(const FilterStep& step);
/// Whether decoding takes several times as long as touching as much new memory.
[[nodiscard]] bool isSlow(const Pipeline& pipeline);
/// Null for a filter that h5prism does not know.
[[nodiscard]] const char* usualFilterName(int id);

/// Undoes a pipeline without libhdf5. It keeps its buffers between chunks; give each thread its own.
class ChunkDecoder {
public:
    /// Fills `chunk`. A set bit in `skipped` leaves that step out. Throws Damaged, with the cause, if
    /// the bytes do not decode to exactly that size.
    void decode(const Pipeline& pipeline, std::uint32_t skipped, std::span<const std::byte> stored,
                std::span<std::byte> chunk);

private:
    std::array<HostBytes, 2> scratch_;
};

} // namespace h5prism::hdf5
