#pragma once

#include "engine/device/memory.hpp"
#include "engine/stream/stored_array.hpp"

#include <map>
#include <mutex>

namespace h5prism::stream {

/// The chunks of a dataset that a GPU keeps as they are stored, because the decoded array is too large for
/// it. They are evicted together. Usable from any thread.
class GpuShelf {
public:
    /// The source of a virtual dataset, and the chunk's number in it.
    using Name = std::pair<std::uint64_t, std::uint64_t>;

    /// Memory that has been filled, and the chunks in it.
    struct Page {
        std::shared_ptr<const device::Memory> memory;
        std::vector<std::pair<Name, const std::byte*>> chunks;
    };

    /// How much of a GPU's budget stored chunks may take. The rest is for decoding them, and for the job.
    [[nodiscard]] static std::uint64_t roomWithin(std::uint64_t budget) { return budget / 8 * 5; }
    /// How much is worth keeping of an array that has this many stored bytes. In a small budget a part of
    /// them would leave tiles too small to fill a GPU, which costs more than sending that part again.
    [[nodiscard]] static std::uint64_t shareOf(std::uint64_t storedBytes, std::uint64_t budget) {
        constexpr std::uint64_t kLeastBudgetForPart = 2ULL << 30;
        if (storedBytes <= roomWithin(budget)) return storedBytes;
        return budget >= kLeastBudgetForPart ? roomWithin(budget) : 0;
    }

    /// Null if the GPU keeps nothing of the dataset.
    [[nodiscard]] static std::shared_ptr<const GpuShelf> find(const StoredArray& dataset, Device gpu);
    /// The bytes that the GPU keeps of all the datasets that the array is made of.
    [[nodiscard]] static std::uint64_t bytesOf(const Array& array, Device gpu);
    /// Adds pages whose copies have finished, and whose memory was reserved. Returns the bytes that are new.
    static std::uint64_t keep(const StoredArray& dataset, Device gpu, std::vector<Page> pages);

    /// Null if the chunk is not there. It stays as long as the shelf is held.
    [[nodiscard]] const std::byte* find(Name name) const;
    [[nodiscard]] std::uint64_t bytes() const;

private:
    // The cache hands out constant values, and a shelf grows while it is there.
    mutable std::mutex mutex_;
    mutable std::vector<std::shared_ptr<const device::Memory>> memory_;
    mutable std::map<Name, const std::byte*> chunks_;
    mutable std::uint64_t bytes_ = 0;
};

/// How many stored bytes one GPU keeps of each origin while a pass goes through it. A join may have thousands
/// of datasets, so they are counted once and not for each tile. What is evicted meanwhile still counts. The
/// origins must outlive it. Usable from any thread.
class ShelfTally {
public:
    /// For all of the array's origin, whichever slice the array takes.
    [[nodiscard]] std::uint64_t bytesOf(const Array& array, Device gpu);
    /// Notes that more has been kept of an origin that `bytesOf` has counted.
    void add(const Array& array, std::uint64_t bytes);

private:
    std::mutex mutex_;
    std::map<const Origin*, std::uint64_t> bytes_;
};

} // namespace h5prism::stream
