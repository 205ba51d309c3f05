#include "engine/core/known_files.hpp"

#include <utility>
#include <vector>

namespace h5prism {
namespace {

// These bound the lists in a program that opens millions of files. What was made from a forgotten file stays
// in the cache until it is evicted, and is never served for another version.
constexpr std::size_t kMostPaths = 1U << 16;
constexpr std::size_t kMostOutdated = 1U << 12;

} // namespace

std::optional<FileVersion> KnownFiles::noteVersion(const std::string& path, const FileVersion& version) {
    outdated_.erase(version); // A file that was closed may be opened again.
    if (byPath_.size() >= kMostPaths && !byPath_.contains(path)) byPath_.clear();
    const FileVersion old = std::exchange(byPath_[path].version, version);
    return old == version || old == FileVersion{} ? std::nullopt : std::optional(old);
}

void KnownFiles::noteLink(const std::string& from, const std::string& to) {
    if (const auto known = byPath_.find(from); known != byPath_.end()) known->second.links.insert(to);
}

KnownFiles::Versions KnownFiles::close(const std::string& path) {
    Versions closed;
    for (std::vector<std::string> paths{path}; !paths.empty();) {
        const auto known = byPath_.extract(paths.back());
        paths.pop_back();
        if (known.empty()) continue;
        closed.insert(known.mapped().version);
        paths.insert(paths.end(), known.mapped().links.begin(), known.mapped().links.end());
    }
    return closed;
}

std::map<FileVersion, std::string> KnownFiles::paths() const {
    std::map<FileVersion, std::string> found;
    for (const auto& [path, known] : byPath_) found.emplace(known.version, path);
    return found;
}

void KnownFiles::markOutdated(const Versions& versions) {
    for (const FileVersion& version : versions) {
        if (outdated_.insert(version).second) outdatedInOrder_.push_back(version);
    }
    for (; outdatedInOrder_.size() > kMostOutdated; outdatedInOrder_.pop_front())
        outdated_.erase(outdatedInOrder_.front());
}

} // namespace h5prism
