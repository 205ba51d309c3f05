#pragma once

// How chunks are listed and read in HDF5 1.10, 1.14 and 2. Only inside the gate.

#include <hdf5.h>

#include <cstdint>
#include <functional>
#include <span>

namespace h5prism::hdf5 {

inline constexpr bool kChunkOffsetsIncludeUserBlock = H5_VERSION_GE(1, 14, 4);

using ChunkVisitor =
    std::function<void(const hsize_t* origin, unsigned skippedFilters, haddr_t offset, hsize_t bytes)>;

/// Visits each written chunk. Returns a negative number on failure, and a positive one if there are too many
/// chunks for this version to list.
inline herr_t visitChunks(hid_t dataset, [[maybe_unused]] hid_t space, const ChunkVisitor& visit) {
#if H5_VERSION_GE(1, 14, 0)
    const auto forward = [](const hsize_t* origin, unsigned skipped, haddr_t offset, hsize_t bytes,
                            void* visitor) noexcept {
        try {
            (*static_cast<const ChunkVisitor*>(visitor))(origin, skipped, offset, bytes);
            return 0;
        } catch (...) {
            return -1;
        }
    };
    return H5Dchunk_iter(dataset, H5P_DEFAULT, forward, const_cast<ChunkVisitor*>(&visit));
#else
    constexpr hsize_t kMostChunks = 1024; // Each look-up starts again from the first chunk.
    hsize_t count = 0;
    if (H5Dget_num_chunks(dataset, space, &count) < 0) return -1;
    if (count > kMostChunks) return 1;
    for (hsize_t index = 0; index < count; ++index) {
        hsize_t origin[H5S_MAX_RANK + 1] = {};
        unsigned skipped = 0;
        haddr_t offset = 0;
        hsize_t bytes = 0;
        if (H5Dget_chunk_info(dataset, space, index, origin, &skipped, &offset, &bytes) < 0) return -1;
        visit(origin, skipped, offset, bytes);
    }
    return 0;
#endif
}

inline herr_t readStoredChunk(hid_t dataset, const hsize_t* origin, std::uint32_t& skippedFilters,
                              std::span<std::byte> to) {
#if H5_VERSION_GE(2, 0, 0)
    std::size_t bytes = to.size();
    return H5Dread_chunk2(dataset, H5P_DEFAULT, origin, &skippedFilters, to.data(), &bytes) < 0 ||
                   bytes != to.size()
               ? -1
               : 0;
#else
    return H5Dread_chunk(dataset, H5P_DEFAULT, origin, &skippedFilters, to.data());
#endif
}

} // namespace h5prism::hdf5
