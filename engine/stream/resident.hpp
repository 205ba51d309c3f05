#pragma once

// Decoded data that is kept for the next operation: chunks on the host, whole arrays on a GPU.

#include "engine/core/file_version.hpp"
#include "engine/core/job.hpp"
#include "engine/device/memory.hpp"
#include "engine/stream/traverse.hpp"

#include <memory>
#include <optional>

namespace h5prism::stream {

/// How much of the job's budget the resident chunks of one array may take.
[[nodiscard]] std::uint64_t hostCacheBytes(const Job& job);

/// Finds and keeps decoded chunks in the host's cache, for one thread. Small chunks are packed into pages
/// that are evicted whole, because touching new memory costs several times less in huge pages.
class ChunkShelf {
public:
    struct Name {
        std::uint64_t source = 0; ///< Of a virtual dataset.
        std::uint64_t chunk = 0;

        bool operator==(const Name&) const = default;
    };

    /// `key` names the chunks' dataset, and `files` are those that it reads. They must outlive the shelf.
    ChunkShelf(const std::string& key, std::span<const FileVersion> files, std::uint64_t chunkBytes,
               std::uint64_t likelyChunks, std::uint64_t capacity);

    [[nodiscard]] std::shared_ptr<const std::byte> find(Name name);
    /// Room for one chunk; the same until it is kept.
    [[nodiscard]] std::byte* room();
    /// Keeps the chunk that was put there, if the cache has room. The result is valid until the next `room`.
    std::shared_ptr<const std::byte> keep(Name name);

private:
    struct Index;
    struct Page;

    void startPage();

    std::shared_ptr<const Index> index_; // Null if nothing of the dataset is kept, or will be.
    std::span<const FileVersion> files_;
    std::uint64_t slotBytes_;
    std::uint64_t slotsPerPage_;
    std::shared_ptr<const Page> found_;
    std::shared_ptr<Page> filling_;
    /// The cache has no room. `filling_` then has one slot, which each chunk reuses.
    bool isFull_ = false;
};

/// Values on a GPU, which stay there while this is held.
struct ResidentTensor {
    ConstTensor values;
    std::shared_ptr<const void> owner{};
    /// What TileReader::missing tells of these values.
    std::optional<ConstTensor> missing{};
};

/// The bytes that a job may have on a GPU, resident ones included.
[[nodiscard]] std::uint64_t gpuBudget(Device gpu, const Job& job);

enum class Match : bool {
    Exact,
    /// Also a slice of a resident array. Its strides differ from a fresh copy's, so sums' last bits may.
    Within,
};

[[nodiscard]] std::optional<ResidentTensor> findOnGpu(const Array& array, Device gpu, Match match);
/// Takes over the values, and leaves them in the cache too if the job allows it.
ResidentTensor keepOnGpu(const Array& array, device::OwnedTensor values, const Job& job,
                         std::optional<device::OwnedTensor> missing = {});

} // namespace h5prism::stream
