#include "engine/core/cache.hpp"

#include "engine/core/freed_memory.hpp"
#include "engine/core/gpu_hooks.hpp"
#include "engine/core/known_files.hpp"
#include "engine/core/ranks.hpp"

#include <algorithm>
#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <vector>

namespace h5prism {
namespace {

constexpr std::uint64_t kRecordBytes = 256;
constexpr std::uint64_t kProtectedMetadataBytes = 64U << 20;
constexpr std::uint64_t kBytesWorthReturning = 1U << 20;
/// Trimming also takes the idle buffers that the next job would reuse, and touching them anew costs it about
/// a millisecond on many cores. So a file that changes often is not trimmed for at every change.
constexpr std::uint64_t kBytesThatMayWait = 32U << 20;

/// The bytes that were dropped since memory last went back to the system.
std::atomic<std::uint64_t> droppedBytes = 0;

using Files = std::vector<FileVersion>;

struct Entry {
    std::type_index type;
    std::string key;
    std::shared_ptr<const void> value;
    Device device;
    std::uint64_t bytes;
    bool isMetadata;
    std::shared_ptr<const Files> files;
    std::optional<Device> spareFor;
    std::uint64_t lastUse;

    [[nodiscard]] bool isInUse() const { return value.use_count() > 1; }
};

using List = std::list<Entry>;

/// Entries that have left the cache. Declared ahead of the lock, it destroys them after the lock is released:
/// a value's destructor may wait for libhdf5 or a GPU.
struct Removed {
    enum class Memory : std::uint8_t { WillBeReused, GoesBackInTime, GoesBackNow };

    explicit Removed(Memory memory) : memory(memory) {}
    Removed(const Removed&) = delete;
    Removed& operator=(const Removed&) = delete;
    ~Removed() {
        std::uint64_t hostBytes = 0;
        for (const Entry& entry : entries) hostBytes += entry.device.isGpu() ? 0 : entry.bytes;
        const bool hasGpuMemory = std::ranges::any_of(entries, &Device::isGpu, &Entry::device);
        if (memory == Memory::WillBeReused || entries.empty()) return;
        std::optional<ReturnFreedMemory> returning;
        const std::uint64_t dropped = droppedBytes += hostBytes;
        if (dropped >= (memory == Memory::GoesBackNow ? kBytesWorthReturning : kBytesThatMayWait)) {
            droppedBytes = 0;
            returning.emplace();
        }
        entries.clear();
        if (hasGpuMemory) gpuHooks.returnIdleMemory();
    }

    Memory memory;
    List entries;
};

} // namespace

/// The cache's state. Its functions expect `mutex` to be held, unless they say that they take it.
class Cache::Entries {
public:
    struct OnDevice {
        // The most recently used entry is first in each. They are apart so that eviction need not step over
        // protected metadata.
        List data;
        List metadata;
        std::uint64_t bytes = 0;
        std::uint64_t metadataBytes = 0;
        std::uint64_t room = UINT64_MAX;

        List& listOf(bool isMetadata) { return isMetadata ? metadata : data; }
    };

    OnDevice& on(Device device) { return devices_[device.ordinal]; }

    std::optional<List::iterator> find(std::type_index type, const std::string& key) {
        const auto& byKey = byType_[type];
        const auto found = byKey.find(key);
        return found != byKey.end() ? std::optional(found->second) : std::nullopt;
    }

    const Value& use(List::iterator entry) {
        List& list = on(entry->device).listOf(entry->isMetadata);
        list.splice(list.begin(), list, entry);
        entry->lastUse = ++uses_;
        return entry->value;
    }

    /// The most recently used is first.
    std::vector<List::iterator> ofType(std::type_index type) {
        std::vector<List::iterator> found;
        for (const auto& [key, entry] : byType_[type]) found.push_back(entry);
        std::ranges::sort(found, std::greater(), &Entry::lastUse);
        return found;
    }

    Value takeSpare(std::type_index type, Device device, Removed& removed) {
        for (const auto& [key, entry] : byType_[type]) {
            if (entry->spareFor != device) continue;
            Value spare = entry->value;
            remove(entry, removed);
            return spare;
        }
        return nullptr;
    }

    /// Takes the lock.
    bool keep(std::type_index type, const std::string& key, const Value& value, const CacheTerms& terms,
              std::optional<Device> spareFor) {
        Removed removed(Removed::Memory::WillBeReused);
        const std::scoped_lock lock(mutex);
        if (const auto old = find(type, key)) remove(*old, removed);
        if (std::ranges::any_of(terms.files, [&](const auto& file) { return known.isOutdated(file); }))
            return false;

        OnDevice& place = on(terms.device);
        const std::uint64_t bytes = terms.bytes + (terms.device.isGpu() ? 0 : kRecordBytes + key.size());
        if (!terms.device.isGpu() && !terms.isMetadata &&
            (bytes > place.room || !makeRoom(place, bytes, removed)))
            return false;
        if (byType_[type].size() >= terms.mostOfType) remove(ofType(type).back(), removed);

        // A virtual dataset may have thousands of sources, and its many entries come one after another.
        if (!lastFiles_ || !std::ranges::equal(*lastFiles_, terms.files))
            lastFiles_ = std::make_shared<const Files>(terms.files.begin(), terms.files.end());
        List& list = place.listOf(terms.isMetadata);
        list.push_front(
            {type, key, value, terms.device, bytes, terms.isMetadata, lastFiles_, spareFor, ++uses_});
        byType_[type].emplace(list.front().key, list.begin());
        place.bytes += bytes;
        place.metadataBytes += terms.isMetadata ? bytes : 0;
        // The caller still holds `value`, so this cannot evict the new entry.
        if (terms.isMetadata) makeRoom(place, 0, removed);
        return true;
    }

    /// Evicts until `bytes` more fit, and returns whether they do.
    bool makeRoom(OnDevice& place, std::uint64_t bytes, Removed& removed) {
        // Without this limit, a cache full of held values would take quadratic time.
        constexpr std::size_t kMostInUse = 1024;
        for (std::size_t inUse = 0; place.bytes + bytes > place.room;) {
            List* oldest = place.data.empty() ? nullptr : &place.data;
            if (place.metadataBytes > kProtectedMetadataBytes &&
                (oldest == nullptr || place.metadata.back().lastUse < oldest->back().lastUse))
                oldest = &place.metadata;
            if (oldest == nullptr) return false;
            const auto entry = std::prev(oldest->end());
            if (!entry->isInUse()) remove(entry, removed);
            else if (++inUse > std::min(kMostInUse, place.data.size() + place.metadata.size())) return false;
            else use(entry);
        }
        return true;
    }

    /// Takes the lock.
    template <class Predicate>
    void dropIf(const Predicate& unwanted) {
        Removed removed(Removed::Memory::GoesBackNow);
        const std::scoped_lock lock(mutex);
        removeIf(unwanted, removed);
    }

    /// Takes the lock, and drops all that was made from the versions that `outdate` returns.
    template <class Outdate>
    void dropVersions(const Outdate& outdate, Removed::Memory memory = Removed::Memory::GoesBackInTime) {
        Removed removed(memory);
        const std::scoped_lock lock(mutex);
        const KnownFiles::Versions versions = outdate(known);
        if (versions.empty()) return;
        known.markOutdated(versions);
        std::unordered_map<const Files*, bool> verdicts; // Many entries share one long list.
        removeIf(
            [&](const Entry& entry) {
                const auto [verdict, isNew] = verdicts.try_emplace(entry.files.get());
                if (isNew)
                    verdict->second = std::ranges::any_of(
                        *entry.files, [&](const FileVersion& file) { return versions.contains(file); });
                return verdict->second;
            },
            removed);
    }

    std::mutex mutex;
    KnownFiles known;

private:
    void remove(List::iterator entry, Removed& removed) {
        OnDevice& place = on(entry->device);
        place.bytes -= entry->bytes;
        place.metadataBytes -= entry->isMetadata ? entry->bytes : 0;
        byType_[entry->type].erase(entry->key);
        removed.entries.splice(removed.entries.end(), place.listOf(entry->isMetadata), entry);
    }

    template <class Predicate>
    void removeIf(const Predicate& unwanted, Removed& removed) {
        for (auto& [ordinal, place] : devices_) {
            for (List* const list : {&place.data, &place.metadata}) {
                for (auto next = list->begin(); next != list->end();) {
                    if (const auto entry = next++; unwanted(*entry)) remove(entry, removed);
                }
            }
        }
    }

    std::map<int, OnDevice> devices_;
    /// The keys are views of the entries' own.
    std::map<std::type_index, std::unordered_map<std::string_view, List::iterator>> byType_;
    std::shared_ptr<const Files> lastFiles_;
    std::uint64_t uses_ = 0;
};

Cache::Cache(std::uint64_t hostRoom) : entries_(std::make_unique<Entries>()) {
    setRoom(Device::cpu(), hostRoom);
}

Cache::~Cache() = default;

Cache::Value Cache::findAny(std::type_index type, const std::string& key) {
    const std::scoped_lock lock(entries_->mutex);
    const auto entry = entries_->find(type, key);
    return entry ? entries_->use(*entry) : nullptr;
}

Cache::Value Cache::findAnyIf(std::type_index type, Device device,
                              const std::function<bool(const void*)>& wanted) {
    const std::scoped_lock lock(entries_->mutex);
    for (const auto entry : entries_->ofType(type)) {
        if (entry->device == device && wanted(entry->value.get())) return entries_->use(entry);
    }
    return nullptr;
}

std::vector<Cache::Value> Cache::allOf(std::type_index type) {
    const std::scoped_lock lock(entries_->mutex);
    std::vector<Value> values;
    for (const auto entry : entries_->ofType(type)) values.push_back(entry->value);
    return values;
}

bool Cache::keepAny(std::type_index type, const std::string& key, const Value& value,
                    const CacheTerms& terms) {
    return entries_->keep(type, key, value, terms, std::nullopt);
}

void Cache::dropType(std::type_index type) {
    entries_->dropIf([&](const Entry& entry) { return entry.type == type; });
}

Cache::Value Cache::takeAnySpare(std::type_index type, Device device) {
    Removed removed(Removed::Memory::WillBeReused);
    const std::scoped_lock lock(entries_->mutex);
    return entries_->takeSpare(type, device, removed);
}

void Cache::keepAnySpare(std::type_index type, Device device, const Value& spare, const CacheTerms& terms) {
    const std::string key = std::to_string(reinterpret_cast<std::uintptr_t>(spare.get()));
    entries_->keep(type, key, spare, terms, device);
}

void Cache::dropSpares() {
    entries_->dropIf([](const Entry& entry) { return entry.spareFor.has_value(); });
}

std::optional<FileVersion> Cache::noteVersion(const std::string& path, const FileVersion& version) {
    ranks::noteFile(path, version);
    std::optional<FileVersion> old;
    entries_->dropVersions([&](KnownFiles& known) {
        old = known.noteVersion(path, version);
        return old ? KnownFiles::Versions{*old} : KnownFiles::Versions{};
    });
    return old;
}

void Cache::noteLink(const std::string& from, const std::string& to) {
    const std::scoped_lock lock(entries_->mutex);
    entries_->known.noteLink(from, to);
}

void Cache::dropVersions(std::span<const FileVersion> versions) {
    entries_->dropVersions(
        [&](KnownFiles&) { return KnownFiles::Versions(versions.begin(), versions.end()); });
}

void Cache::dropFile(const std::string& path) {
    entries_->dropVersions([&](KnownFiles& known) { return known.close(path); },
                           Removed::Memory::GoesBackNow);
    gpuHooks.returnIdleMemory();
}

void Cache::clear() {
    entries_->dropIf([](const Entry& entry) { return !entry.spareFor; });
    gpuHooks.returnIdleMemory();
}

std::uint64_t Cache::bytes(Device device) const {
    const std::scoped_lock lock(entries_->mutex);
    return entries_->on(device).bytes;
}

std::uint64_t Cache::bytesInUse(Device device) const {
    const std::scoped_lock lock(entries_->mutex);
    std::uint64_t bytes = 0;
    for (const Entry& entry : entries_->on(device).data) bytes += entry.isInUse() ? entry.bytes : 0;
    return bytes;
}

std::vector<Holding> Cache::holdings(Device device) const {
    const std::scoped_lock lock(entries_->mutex);
    const Entries::OnDevice& place = entries_->on(device);
    std::map<FileVersion, std::uint64_t> byVersion;
    for (const List* list : {&place.data, &place.metadata}) {
        for (const Entry& entry : *list)
            byVersion[entry.files->empty() ? FileVersion() : entry.files->front()] += entry.bytes;
    }
    std::map<FileVersion, std::string> paths = entries_->known.paths();
    std::map<std::string, std::uint64_t> byPath;
    for (const auto& [version, bytes] : byVersion) byPath[paths[version]] += bytes;
    std::vector<Holding> found;
    found.reserve(byPath.size());
    for (const auto& [path, bytes] : byPath) found.push_back({path, bytes});
    std::ranges::stable_sort(found, std::greater(), &Holding::bytes);
    return found;
}

void Cache::setRoom(Device device, std::uint64_t bytes) {
    const std::scoped_lock lock(entries_->mutex);
    entries_->on(device).room = bytes;
}

void Cache::evictExcess(Device device) {
    // A GPU has one pool for all jobs. The host's allocator keeps what one thread frees from the others.
    Removed removed(device.isGpu() ? Removed::Memory::WillBeReused : Removed::Memory::GoesBackNow);
    const std::scoped_lock lock(entries_->mutex);
    entries_->makeRoom(entries_->on(device), 0, removed);
}

} // namespace h5prism
