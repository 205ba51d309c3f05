#include "engine/stream/resident.hpp"

#include "engine/core/lru_cache.hpp"
#include "engine/device/devices.hpp"
#include "engine/stream/stored_array.hpp"

#include <algorithm>
#include <atomic>
#include <map>

namespace h5prism::stream {
namespace {

constexpr std::uint64_t kPageBytes = 4U << 20;
constexpr std::uint64_t kAlignment = 64;

struct Place {
    std::uint64_t page = 0;
    std::uint64_t offset = 0;
};

struct OnGpu {
    std::string valuesKey;
    Selection selection;
    device::OwnedTensor values;
};

struct Caches {
    LruCache<std::uint64_t, HostBytes> pages;
    LruCache<std::string, Place> places;
    std::atomic<std::uint64_t> lastPage = 0;
    std::mutex gpusMutex;
    std::map<int, LruCache<std::string, OnGpu>> gpus;
};

Caches& caches() {
    static auto* const instance = new Caches; // Never destroyed: the GPU runtime may end first.
    return *instance;
}

LruCache<std::string, OnGpu>& cacheOn(Device gpu) {
    const std::scoped_lock lock(caches().gpusMutex);
    return caches().gpus[gpu.ordinal];
}

/// `wanted` in the coordinates of what `held` takes, if it lies within it.
std::optional<Selection> relativeTo(const Selection& held, const Selection& wanted) {
    Selection relative;
    for (std::size_t axis = 0; axis < held.size(); ++axis) {
        const Range& outer = held[axis];
        const Range& inner = wanted[axis];
        if (outer == inner) {
            if (!outer.dropped) relative.push_back({0, outer.count});
            continue;
        }
        const auto isHeld = [&](std::uint64_t index) { return index - outer.start < outer.count; };
        if (outer.dropped || outer.step != 1 || inner.count == 0 || !isHeld(inner.start) ||
            !isHeld(inner.at(inner.count - 1)))
            return std::nullopt;
        relative.push_back({inner.start - outer.start, inner.count, inner.step, inner.dropped});
    }
    return relative;
}

} // namespace

void releaseResident() {
    caches().pages.shrinkTo(0);
    caches().places.shrinkTo(0);
    hdf5::ChunkIndex::forgetAll();
    const std::scoped_lock lock(caches().gpusMutex);
    for (auto& [ordinal, cache] : caches().gpus) cache.shrinkTo(0);
}

std::uint64_t hostCacheBytes(const Job& job) { return job.settings.keepResident ? job.hostBudget() / 2 : 0; }

ChunkShelf::ChunkShelf(std::string key, std::uint64_t chunkBytes, std::uint64_t likelyChunks,
                       std::uint64_t capacity)
    : key_(std::move(key)), chunkBytes_(chunkBytes), capacity_(capacity) {
    const std::uint64_t slot = roundUp(chunkBytes, kAlignment);
    pageBytes_ =
        slot * std::max<std::uint64_t>(std::min(std::min(kPageBytes, capacity / 32) / slot, likelyChunks), 1);
}

std::string ChunkShelf::keyOf(const Coordinates& cell) const {
    return std::string(reinterpret_cast<const char*>(cell.data()), cell.size() * sizeof cell[0]) + key_;
}

std::shared_ptr<const std::byte> ChunkShelf::find(const Coordinates& cell) const {
    const auto place = caches().places.find(keyOf(cell));
    const auto page = place ? caches().pages.find(place->page) : nullptr;
    return page ? std::shared_ptr<const std::byte>(page, page->data() + place->offset) : nullptr;
}

std::span<std::byte> ChunkShelf::room() {
    if (!page_ || used_ == pageBytes_) {
        page_ = std::make_shared<const HostBytes>(pageBytes_);
        pageNumber_ = ++caches().lastPage;
        used_ = 0;
        caches().pages.insert(pageNumber_, page_, pageBytes_, capacity_ - capacity_ / 8);
    }
    return page_->span().subspan(used_, chunkBytes_);
}

std::shared_ptr<const std::byte> ChunkShelf::keep(const Coordinates& cell) {
    constexpr std::uint64_t kEntryBytes = 200;
    const std::uint64_t offset = std::exchange(used_, used_ + roundUp(chunkBytes_, kAlignment));
    const std::string key = keyOf(cell);
    caches().places.insert(key, std::make_shared<const Place>(Place{pageNumber_, offset}),
                           kEntryBytes + 2 * key.size(), capacity_ / 8);
    return {page_, page_->data() + offset};
}

std::uint64_t gpuBudget(Device gpu, const Job& job) {
    const std::uint64_t available = (device::freeMemory(gpu) + cacheOn(gpu).cost()) / 10 * 9;
    return job.settings.memory != 0 ? std::min(job.settings.memory, available) : available;
}

void makeRoomOnGpu(Device gpu, std::uint64_t bytes, const Job& job) {
    if (cacheOn(gpu).cost() == 0) return;
    const std::uint64_t budget = gpuBudget(gpu, job);
    cacheOn(gpu).shrinkTo(budget - std::min(bytes, budget));
}

std::optional<ResidentTensor> findOnGpu(const Array& array, Device gpu, Match match) {
    const auto found = cacheOn(gpu).findIf([&](const OnGpu& held) {
        if (held.valuesKey != array.stored().valuesKey) return false;
        return match == Match::Exact ? held.selection == array.selection()
                                     : relativeTo(held.selection, array.selection()).has_value();
    });
    if (!found) return std::nullopt;
    return ResidentTensor{found->values.view().sliced(*relativeTo(found->selection, array.selection())),
                          found};
}

ResidentTensor keepOnGpu(const Array& array, device::OwnedTensor values, const Job& job) {
    const Device gpu = values.device();
    const auto held =
        std::make_shared<const OnGpu>(OnGpu{array.stored().valuesKey, array.selection(), std::move(values)});
    if (job.settings.keepResident && !array.key().empty()) {
        constexpr std::uint64_t kSmallestAllocation = 2U << 20;
        cacheOn(gpu).insert(array.key(), held, std::max(array.bytes(), kSmallestAllocation),
                            device::properties(gpu).totalMemory);
    }
    return {held->values.view(), held};
}

} // namespace h5prism::stream
