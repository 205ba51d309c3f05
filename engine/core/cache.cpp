#include "engine/core/cache.hpp"

#include "engine/core/known_files.hpp"
#include "engine/core/process_limits.hpp"

#include <algorithm>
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

    [[nodiscard]] bool isInUse() const { return value.use_count() > 1; }
};

using List = std::list<Entry>;

/// Entries that have left the cache. Declared ahead of the lock, it destroys them after the lock is released:
/// a value's destructor may wait for libhdf5 or a GPU.
struct Removed {
    enum class Memory : bool { WillBeReused, GoesBack };

    explicit Removed(Memory memory) : memory(memory) {}
    Removed(const Removed&) = delete;
    Removed& operator=(const Removed&) = delete;
    ~Removed() {
        std::uint64_t hostBytes = 0;
        for (const Entry& entry : entries) hostBytes += entry.device.isGpu() ? 0 : entry.bytes;
        entries.clear();
        if (memory == Memory::GoesBack && hostBytes >= kBytesWorthReturning) returnFreedMemory();
    }

    Memory memory;
    List entries;
};

} // namespace

/// The cache's state. Its functions expect `mutex` to be held, unless they say that they take it.
class Cache::Entries {
public:
    struct OnDevice {
        List entries; ///< The most recently used is first.
        std::uint64_t bytes = 0;
        std::uint64_t metadataBytes = 0;
        std::uint64_t room = UINT64_MAX;
    };

    OnDevice& on(Device device) { return devices_[device.ordinal]; }

    std::optional<List::iterator> find(std::type_index type, const std::string& key) {
        const auto& byKey = byType_[type];
        const auto found = byKey.find(key);
        return found != byKey.end() ? std::optional(found->second) : std::nullopt;
    }

    const Value& use(List::iterator entry) {
        List& list = on(entry->device).entries;
        list.splice(list.begin(), list, entry);
        return entry->value;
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
    bool keep(std::type_index type, const std::string& key, Value value, const CacheTerms& terms,
              std::optional<Device> spareFor) {
        Removed removed(Removed::Memory::WillBeReused);
        const std::scoped_lock lock(mutex);
        if (const auto old = find(type, key)) remove(*old, removed);
        if (std::ranges::any_of(terms.files, [&](const auto& file) { return known.isOutdated(file); }))
            return false;

        OnDevice& place = on(terms.device);
        const std::uint64_t bytes = terms.bytes + (terms.device.isGpu() ? 0 : kRecordBytes + key.size());
        if (!terms.device.isGpu() && !makeRoom(place, bytes, terms.isMetadata, removed)) return false;
        for (auto entry = place.entries.end();
             byType_[type].size() >= terms.mostOfType && entry != place.entries.begin();) {
            if (std::prev(entry)->type == type) remove(std::prev(entry), removed);
            else --entry;
        }

        // A virtual dataset may have thousands of sources, and its many entries come one after another.
        if (!lastFiles_ || !std::ranges::equal(*lastFiles_, terms.files))
            lastFiles_ = std::make_shared<const Files>(terms.files.begin(), terms.files.end());
        place.entries.push_front(
            {type, key, std::move(value), terms.device, bytes, terms.isMetadata, lastFiles_, spareFor});
        byType_[type].emplace(place.entries.front().key, place.entries.begin());
        place.bytes += bytes;
        place.metadataBytes += terms.isMetadata ? bytes : 0;
        return true;
    }

    /// Evicts until `bytes` more fit, and returns whether they do.
    bool makeRoom(OnDevice& place, std::uint64_t bytes, bool isMetadata, Removed& removed) {
        if (bytes > std::max(place.room, isMetadata ? kProtectedMetadataBytes : 0)) return false;
        const auto fits = [&] { return place.bytes + bytes <= place.room; };
        const auto protectsMetadata = [&] {
            return place.metadataBytes + (isMetadata ? bytes : 0) <= kProtectedMetadataBytes;
        };
        for (auto next = place.entries.end(); !fits() && next != place.entries.begin();) {
            const auto entry = std::prev(next);
            if (entry->isInUse() || (entry->isMetadata && protectsMetadata())) next = entry;
            else remove(entry, removed);
        }
        return fits() || (isMetadata && protectsMetadata());
    }

    /// Takes the lock.
    template <class Predicate>
    void dropIf(const Predicate& unwanted) {
        Removed removed(Removed::Memory::GoesBack);
        const std::scoped_lock lock(mutex);
        removeIf(unwanted, removed);
    }

    /// Takes the lock, and drops all that was made from the versions that `outdate` returns.
    template <class Outdate>
    void dropVersions(const Outdate& outdate) {
        Removed removed(Removed::Memory::GoesBack);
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
        removed.entries.splice(removed.entries.end(), place.entries, entry);
    }

    template <class Predicate>
    void removeIf(const Predicate& unwanted, Removed& removed) {
        for (auto& [ordinal, place] : devices_) {
            for (auto next = place.entries.begin(); next != place.entries.end();) {
                if (const auto entry = next++; unwanted(*entry)) remove(entry, removed);
            }
        }
    }

    std::map<int, OnDevice> devices_;
    /// The keys are views of the entries' own.
    std::map<std::type_index, std::unordered_map<std::string_view, List::iterator>> byType_;
    std::shared_ptr<const Files> lastFiles_;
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
    List& list = entries_->on(device).entries;
    const auto found = std::ranges::find_if(
        list, [&](const Entry& entry) { return entry.type == type && wanted(entry.value.get()); });
    return found != list.end() ? entries_->use(found) : nullptr;
}

bool Cache::keepAny(std::type_index type, const std::string& key, Value value, const CacheTerms& terms) {
    return entries_->keep(type, key, std::move(value), terms, std::nullopt);
}

void Cache::dropType(std::type_index type) {
    entries_->dropIf([&](const Entry& entry) { return entry.type == type; });
}

Cache::Value Cache::takeAnySpare(std::type_index type, Device device) {
    Removed removed(Removed::Memory::WillBeReused);
    const std::scoped_lock lock(entries_->mutex);
    return entries_->takeSpare(type, device, removed);
}

void Cache::keepAnySpare(std::type_index type, Device device, Value spare, const CacheTerms& terms) {
    const std::string key = std::to_string(reinterpret_cast<std::uintptr_t>(spare.get()));
    entries_->keep(type, key, std::move(spare), terms, device);
}

void Cache::dropSpares() {
    entries_->dropIf([](const Entry& entry) { return entry.spareFor.has_value(); });
}

void Cache::noteVersion(const std::string& path, const FileVersion& version) {
    entries_->dropVersions([&](KnownFiles& known) { return known.noteVersion(path, version); });
}

void Cache::noteLink(const std::string& from, const std::string& to) {
    const std::scoped_lock lock(entries_->mutex);
    entries_->known.noteLink(from, to);
}

void Cache::dropVersion(const FileVersion& version) {
    entries_->dropVersions([&](KnownFiles&) { return KnownFiles::Versions{version}; });
}

void Cache::dropFile(const std::string& path) {
    entries_->dropVersions([&](KnownFiles& known) { return known.close(path); });
}

void Cache::clear() {
    entries_->dropIf([](const Entry& entry) { return !entry.spareFor; });
}

std::uint64_t Cache::bytes(Device device) const {
    const std::scoped_lock lock(entries_->mutex);
    return entries_->on(device).bytes;
}

std::uint64_t Cache::bytesInUse(Device device) const {
    const std::scoped_lock lock(entries_->mutex);
    std::uint64_t bytes = 0;
    for (const Entry& entry : entries_->on(device).entries) bytes += entry.isInUse() ? entry.bytes : 0;
    return bytes;
}

void Cache::setRoom(Device device, std::uint64_t bytes) {
    const std::scoped_lock lock(entries_->mutex);
    entries_->on(device).room = bytes;
}

void Cache::evictExcess(Device device) {
    Removed removed(Removed::Memory::GoesBack);
    const std::scoped_lock lock(entries_->mutex);
    entries_->makeRoom(entries_->on(device), 0, false, removed);
}

} // namespace h5prism
