#include "engine/protocol/scratch.hpp"

#include "engine/core/error.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

namespace h5prism::protocol {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "session-";

fs::path resultsFolder() {
    const char* const cache = std::getenv("XDG_CACHE_HOME");
    const char* const home = std::getenv("HOME");
    if (cache != nullptr && *cache == '/') return fs::path(cache) / "h5prism/results";
    return fs::path(home != nullptr ? home : "/") / ".cache/h5prism/results";
}

/// The descriptor that holds the lock, or -1.
int tryToLock(const fs::path& folder) {
    const int descriptor = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0 || flock(descriptor, LOCK_EX | LOCK_NB) == 0) return descriptor;
    close(descriptor);
    return -1;
}

void removeAndUnlock(const fs::path& folder, int lock) {
    std::error_code ignored; // The next sweep tries again.
    fs::remove_all(folder, ignored);
    close(lock);
}

} // namespace

ScratchFolder::ScratchFolder() {
    const fs::path parent = resultsFolder();
    std::error_code error;
    fs::create_directories(parent, error);
    // A sweep passes over the folder until it is locked and has its real name.
    std::string fresh = parent / "XXXXXX";
    if (mkdtemp(fresh.data()) != nullptr) {
        lock_ = tryToLock(fresh);
        path_ = parent / (std::string(kPrefix) + fs::path(fresh).filename().string());
        if (rename(fresh.c_str(), path_.c_str()) == 0) return;
    }
    if (!error) error.assign(errno, std::generic_category());
    throw Error(Status::FileIo, "Cannot make a folder for results in '" + parent.string() +
                                    "': " + error.message() + ". XDG_CACHE_HOME can name another place");
}

ScratchFolder::~ScratchFolder() { removeAndUnlock(path_, lock_); }

std::string ScratchFolder::newFile(const std::string& stem) {
    constexpr std::size_t kLongestStem = 60;
    std::string name = stem.substr(0, kLongestStem);
    std::ranges::replace_if(
        name, [](unsigned char letter) { return letter > '~' || isalnum(letter) == 0; }, '-');
    return path_ + "/" + name + "-" + std::to_string(++files_) + ".h5";
}

bool isScratchFile(const std::string& file) {
    return fs::path(file).lexically_normal().string().starts_with(
        (resultsFolder() / kPrefix).lexically_normal().string());
}

void removeAbandonedScratch() {
    std::error_code error;
    for (fs::directory_iterator entry(resultsFolder(), error), end; entry != end; entry.increment(error)) {
        if (!entry->path().filename().string().starts_with(kPrefix)) continue;
        if (const int lock = tryToLock(entry->path()); lock >= 0) removeAndUnlock(entry->path(), lock);
    }
}

} // namespace h5prism::protocol
