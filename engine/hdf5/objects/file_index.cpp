#include "engine/hdf5/objects/file_index.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/log.hpp"

#include <unordered_map>
#include <unordered_set>

namespace h5prism::hdf5 {

struct FileIndex::Known {
    struct Place {
        std::size_t group;
        const Child* child;
    };

    std::uint64_t rootAddress = 0;
    /// Never held while reading. It guards all that follows.
    mutable std::mutex mutex;
    /// A group that has not been listed yet has null children.
    mutable std::vector<Group> groups{{"/", nullptr}};
    mutable std::unordered_set<std::uint64_t> groupAddresses;
    /// Where the children of the first `placedGroups` groups are, by address. Only references need this.
    mutable std::unordered_map<std::uint64_t, Place> places;
    mutable std::size_t placedGroups = 0;
    mutable std::uint64_t keptBytes = 0;
};

FileIndex::FileIndex(std::shared_ptr<const File> file) : file_(std::move(file)) {
    known_ = engine().cache().find<Known>(file_->version().text());
    if (known_) return;
    const auto fresh = std::make_shared<Known>();
    fresh->rootAddress = openRoot(file_).address;
    fresh->groupAddresses.insert(fresh->rootAddress);
    known_ = fresh;
}

void FileIndex::keepIfGrown() const {
    constexpr std::uint64_t kGroupBytes = 160;
    constexpr std::uint64_t kPlaceBytes = 56;
    std::unique_lock lock(known_->mutex);
    // The lists of children are in the cache under keys of their own.
    const std::uint64_t bytes = known_->groups.size() * kGroupBytes + known_->places.size() * kPlaceBytes;
    if (bytes <= known_->keptBytes) return;
    const std::uint64_t counted = known_->keptBytes = bytes + bytes / 4;
    lock.unlock();
    engine().cache().keep(file_->version().text(), known_,
                          {.bytes = counted, .files = {&file_->version(), 1}, .isMetadata = true});
}

std::optional<FileIndex::Group> FileIndex::group(std::size_t number, const Job& job) const {
    job.throwIfStopped();
    std::unique_lock lock(known_->mutex);
    if (number >= known_->groups.size()) return std::nullopt;
    Group listed = known_->groups[number];
    if (listed.children) return listed;
    lock.unlock();
    try {
        listed.children = listChildren(openHardPath(file_, listed.path), job);
    } catch (const Error& error) {
        if (error.status() != Status::Damaged) throw;
        log(LogLevel::Warning, error.what());
        listed.children = std::make_shared<Children>();
    }
    lock.lock();
    if (known_->groups[number].children) return known_->groups[number];
    known_->groups[number] = listed;
    for (const Child& child : *listed.children) {
        if (child.kind == ObjectKind::Group && known_->groupAddresses.insert(child.address).second) {
            known_->groups.push_back({joinPath(listed.path, child.name), nullptr});
        }
    }
    lock.unlock();
    keepIfGrown();
    return listed;
}

std::optional<std::string> FileIndex::pathOf(std::uint64_t address, const Job& job) const {
    if (address == known_->rootAddress) return "/";
    for (std::unique_lock lock(known_->mutex);;) {
        if (const auto found = known_->places.find(address); found != known_->places.end()) {
            return joinPath(known_->groups[found->second.group].path, found->second.child->name);
        }
        const std::size_t number = known_->placedGroups;
        lock.unlock();
        const std::optional<Group> next = group(number, job);
        if (!next) return std::nullopt;
        lock.lock();
        for (const Child& child : *next->children) {
            if (child.link == LinkKind::Hard)
                known_->places.try_emplace(child.address, Known::Place{number, &child});
        }
        known_->placedGroups = std::max(known_->placedGroups, number + 1);
    }
}

} // namespace h5prism::hdf5
