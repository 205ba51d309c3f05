#pragma once

#include "engine/core/host_memory.hpp"
#include "engine/core/records/output_format.hpp"
#include "engine/hdf5/filters/pipeline.hpp"

#include <memory>
#include <span>

namespace h5prism::hdf5 {

/// The filters that undo ChunkEncoder's compression. A `level` of 0 is the codec's usual one.
[[nodiscard]] Pipeline pipelineFor(Compression compression, unsigned level = 0);

/// Shuffles and compresses without libhdf5. It keeps its buffers between chunks; give each thread its own.
class ChunkEncoder {
public:
    ChunkEncoder(Compression compression, std::size_t elementBytes, bool checksum = false,
                 unsigned level = 0);

    /// The bytes to store, valid until the next call.
    [[nodiscard]] std::span<const std::byte> encode(std::span<const std::byte> chunk);

private:
    std::span<const std::byte> compress(std::span<const std::byte> chunk);
    std::size_t gzip(std::span<const std::byte> input);
    std::size_t zstd(std::span<const std::byte> input);
    std::size_t lz4(std::span<const std::byte> input);

    Compression compression_;
    std::size_t elementBytes_;
    bool checksum_;
    unsigned level_;
    std::shared_ptr<void> codec_;
    HostBytes shuffled_;
    HostBytes encoded_;
    HostBytes checked_;
};

} // namespace h5prism::hdf5
