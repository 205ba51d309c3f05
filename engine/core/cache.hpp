#pragma once

#include "engine/core/device_id.hpp"
#include "engine/core/file_version.hpp"
#include "engine/core/records/holding.hpp"

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <typeindex>
#include <vector>

namespace h5prism {

/// What the cache must know of a value to keep it.
struct CacheTerms {
    /// The memory that the value holds on `device`. The cache adds the size of its own record.
    std::uint64_t bytes = 0;
    Device device = Device::cpu();
    /// The files that the value was made from. It is dropped when one of them changes or is closed.
    std::span<const FileVersion> files{};
    /// The value describes a file, as a list of chunks does. The first 64 MiB of such values stay however
    /// small the budget is, because making them again for each page or frame would take quadratic time.
    bool isMetadata = false;
    /// How many values of this type may be kept, for those that hold a descriptor.
    std::size_t mostOfType = SIZE_MAX;
};

/// Everything that is kept from one job to the next, on the host and on the GPUs. Values are found by their
/// type and a key, and the one that was used longest ago is evicted first. A value that a caller still holds
/// is not evicted, as that would free nothing; if it is dropped, it lives until the caller lets go of it.
/// Usable from any thread. Values are destroyed outside the cache's lock.
class Cache {
public:
    explicit Cache(std::uint64_t hostRoom);
    Cache(const Cache&) = delete;
    Cache& operator=(const Cache&) = delete;
    ~Cache();

    /// Null if there is none.
    template <class T>
    [[nodiscard]] std::shared_ptr<const T> find(const std::string& key) {
        return std::static_pointer_cast<const T>(findAny(typeid(T), key));
    }
    /// The most recently used value on `device` that `wanted` accepts, or null. `wanted` runs under the
    /// cache's lock.
    template <class T, class Predicate>
    [[nodiscard]] std::shared_ptr<const T> findIf(Device device, const Predicate& wanted) {
        return std::static_pointer_cast<const T>(findAnyIf(
            typeid(T), device, [&](const void* value) { return wanted(*static_cast<const T*>(value)); }));
    }
    /// All values of a type, in no order. This does not count as using them.
    template <class T>
    [[nodiscard]] std::vector<std::shared_ptr<const T>> all() {
        std::vector<std::shared_ptr<const T>> values;
        for (const Value& value : allOf(typeid(T)))
            values.push_back(std::static_pointer_cast<const T>(value));
        return values;
    }
    /// Replaces any value of that type and key. Returns false, and keeps nothing, if the value does not fit
    /// beside what the running jobs have reserved, or if one of its files is out of date. Metadata always
    /// fits, and so does a value on a GPU, whose memory was reserved before it was made.
    template <class T>
    bool keep(const std::string& key, std::shared_ptr<T> value, const CacheTerms& terms) {
        return keepAny(typeid(T), key, std::move(value), terms);
    }
    /// Drops all values of a type.
    template <class T>
    void drop() {
        dropType(typeid(T));
    }

    /// Spares are idle buffers that are slow to make, such as pinned memory. This takes one that was kept for
    /// `device` out of the cache, or returns null.
    template <class T>
    [[nodiscard]] std::shared_ptr<T> takeSpare(Device device) {
        return std::const_pointer_cast<T>(std::static_pointer_cast<const T>(takeAnySpare(typeid(T), device)));
    }
    /// `device` is the one that the spare serves; `terms` says where its memory is.
    template <class T>
    void keepSpare(Device device, std::shared_ptr<T> spare, const CacheTerms& terms) {
        keepAnySpare(typeid(T), device, std::move(spare), terms);
    }
    void dropSpares();

    /// Says which version a path has now. If it had another, that is dropped and returned.
    std::optional<FileVersion> noteVersion(const std::string& path, const FileVersion& version);
    /// Says that the file at `from` names the one at `to`, by an external link or as a virtual source.
    void noteLink(const std::string& from, const std::string& to);
    /// Drops all that was made from these versions, and refuses what running jobs still make from them.
    void dropVersions(std::span<const FileVersion> versions);
    /// The same for the version that was last seen at `path`, and for the files that it led to.
    void dropFile(const std::string& path);
    /// Drops everything but the spares.
    void clear();

    [[nodiscard]] std::uint64_t bytes(Device device) const;
    /// The bytes of the values that callers hold at this moment, without metadata.
    [[nodiscard]] std::uint64_t bytesInUse(Device device) const;
    /// `bytes`, file by file, the largest first.
    [[nodiscard]] std::vector<Holding> holdings(Device device) const;
    /// Sets how many bytes may be kept on a device. Nothing is evicted until `evictExcess` or `keep`.
    void setRoom(Device device, std::uint64_t bytes);
    void evictExcess(Device device);

private:
    using Value = std::shared_ptr<const void>;
    class Entries;

    Value findAny(std::type_index type, const std::string& key);
    Value findAnyIf(std::type_index type, Device device, const std::function<bool(const void*)>& wanted);
    std::vector<Value> allOf(std::type_index type);
    bool keepAny(std::type_index type, const std::string& key, const Value& value, const CacheTerms& terms);
    void dropType(std::type_index type);
    Value takeAnySpare(std::type_index type, Device device);
    void keepAnySpare(std::type_index type, Device device, const Value& spare, const CacheTerms& terms);

    std::unique_ptr<Entries> entries_;
};

} // namespace h5prism
