#include "engine/stream/resident.hpp"

#include "engine/core/engine.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/origin.hpp"

#include <algorithm>
#include <atomic>
#include <unordered_map>

namespace h5prism::stream {
namespace {

constexpr std::uint64_t kPageBytes = 4U << 20;
constexpr std::uint64_t kAlignment = 64;
constexpr std::uint64_t kPlaceBytes = 96; // What a page and its index take to list one chunk.

struct HashName {
    std::size_t operator()(const ChunkShelf::Name& name) const noexcept {
        constexpr std::uint64_t kOdd = 0x9e3779b97f4a7c15;
        return name.source * kOdd + name.chunk;
    }
};

struct OnGpu {
    std::string valuesKey;
    Selection selection;
    device::OwnedTensor values;
    std::optional<device::OwnedTensor> missing;
};

ResidentTensor partOf(const std::shared_ptr<const OnGpu>& held, const Selection& part) {
    ResidentTensor resident{held->values.view().sliced(part), held};
    if (held->missing) resident.missing = held->missing->view().sliced(part);
    return resident;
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

void releaseResident() { engine().cache().clear(); }

std::uint64_t hostCacheBytes(const Job& job) { return job.settings.keepResident ? job.hostBudget() / 2 : 0; }

/// Where the kept chunks of one dataset are. Its pages hold it, so it leaves the cache after them.
struct ChunkShelf::Index {
    struct Place {
        std::uint64_t page = 0;
        std::uint64_t offset = 0;
    };
    struct Shard {
        std::mutex mutex;
        std::unordered_map<Name, Place, HashName> places;
    };

    explicit Index(std::size_t shardCount) : shards(shardCount) {}
    [[nodiscard]] Shard& shardOf(Name name) const { return shards[HashName()(name) % shards.size()]; }

    /// With several, threads that read small chunks do not wait for one another.
    mutable std::vector<Shard> shards;
};

struct ChunkShelf::Page {
    Page(std::shared_ptr<const Index> index, std::uint64_t number)
        : index(std::move(index)), number(number) {}
    Page(const Page&) = delete;
    Page& operator=(const Page&) = delete;
    ~Page() {
        for (const Name name : names) {
            Index::Shard& shard = index->shardOf(name);
            const std::scoped_lock lock(shard.mutex);
            const auto place = shard.places.find(name);
            if (place != shard.places.end() && place->second.page == number) shard.places.erase(place);
        }
    }

    std::shared_ptr<const Index> index;
    std::uint64_t number;
    HostBytes bytes;
    std::vector<Name> names; ///< Only the thread that fills the page looks at these.
};

ChunkShelf::ChunkShelf(const std::string& key, std::span<const FileVersion> files, std::uint64_t chunkBytes,
                       std::uint64_t likelyChunks, std::uint64_t capacity)
    : files_(files),
      slotBytes_(roundUp(chunkBytes, kAlignment)),
      slotsPerPage_(std::max<std::uint64_t>(
          std::min(std::min(kPageBytes, capacity / 32) / slotBytes_, likelyChunks), 1)) {
    constexpr std::uint64_t kMostShards = 61;
    static std::mutex mutex; // All threads of a job must come to the same index.
    const std::scoped_lock lock(mutex);
    index_ = engine().cache().find<Index>(key);
    if (index_ || capacity == 0) return;
    const std::uint64_t shards = std::min(likelyChunks / 4 + 1, kMostShards);
    const auto index = std::make_shared<const Index>(shards);
    if (engine().cache().keep(key, index, {.bytes = shards * sizeof(Index::Shard), .files = files}))
        index_ = index;
}

std::shared_ptr<const std::byte> ChunkShelf::find(Name name) {
    if (!index_) return nullptr;
    Index::Place place;
    {
        Index::Shard& shard = index_->shardOf(name);
        const std::scoped_lock lock(shard.mutex);
        const auto found = shard.places.find(name);
        if (found == shard.places.end()) return nullptr;
        place = found->second;
    }
    if (!found_ || found_->number != place.page)
        found_ = engine().cache().find<Page>(std::to_string(place.page));
    if (!found_) return nullptr;
    return {found_, found_->bytes.data() + place.offset};
}

void ChunkShelf::startPage() {
    static std::atomic<std::uint64_t> lastNumber = 0;
    filling_.reset();
    auto page = std::make_shared<Page>(index_, ++lastNumber);
    // Room is made first, so that the evicted page's memory can serve the new one.
    isFull_ = !index_ ||
              !engine().cache().keep(std::to_string(page->number), page,
                                     {.bytes = slotsPerPage_ * (slotBytes_ + kPlaceBytes), .files = files_});
    page->bytes = HostBytes(isFull_ ? slotBytes_ : slotsPerPage_ * slotBytes_);
    filling_ = std::move(page);
}

std::byte* ChunkShelf::room() {
    if (!filling_ || filling_->names.size() == slotsPerPage_) startPage();
    return filling_->bytes.data() + filling_->names.size() * slotBytes_;
}

std::shared_ptr<const std::byte> ChunkShelf::keep(Name name) {
    const std::uint64_t offset = filling_->names.size() * slotBytes_;
    if (!isFull_) {
        filling_->names.push_back(name);
        Index::Shard& shard = index_->shardOf(name);
        const std::scoped_lock lock(shard.mutex);
        shard.places.insert_or_assign(name, Index::Place{filling_->number, offset});
    }
    return {filling_, filling_->bytes.data() + offset};
}

std::uint64_t gpuBudget(Device gpu, const Job& job) { return engine().limit(gpu, job); }

std::optional<ResidentTensor> findOnGpu(const Array& array, Device gpu, Match match) {
    const std::string valuesKey = valuesKeyOf(array);
    const auto found = engine().cache().findIf<OnGpu>(gpu, [&](const OnGpu& held) {
        if (held.valuesKey != valuesKey) return false;
        return match == Match::Exact ? held.selection == array.selection()
                                     : relativeTo(held.selection, array.selection()).has_value();
    });
    if (!found) return std::nullopt;
    return partOf(found, *relativeTo(found->selection, array.selection()));
}

ResidentTensor keepOnGpu(const Array& array, device::OwnedTensor values, const Job& job,
                         std::optional<device::OwnedTensor> missing) {
    const Device gpu = values.device();
    const auto held = std::make_shared<const OnGpu>(
        OnGpu{valuesKeyOf(array), array.selection(), std::move(values), std::move(missing)});
    if (job.settings.keepResident && !keyOf(array).empty()) {
        constexpr std::uint64_t kSmallestAllocation = 2U << 20;
        const std::uint64_t bytes = array.bytes() + (held->missing ? elementCount(array.extents()) : 0);
        engine().cache().keep(
            gpu.name() + ' ' + keyOf(array), held,
            {.bytes = std::max(bytes, kSmallestAllocation), .device = gpu, .files = array.origin().files});
    }
    return partOf(held, selectAll(array.extents()));
}

} // namespace h5prism::stream
