#include "engine/protocol/scratch.hpp"

#include "engine/core/error.hpp"
#include "engine/protocol/hosts.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <functional>

namespace h5prism::protocol {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "session-";
constexpr const char* kNoteSuffix = ".unsaved";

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

std::vector<fs::path> entriesOf(const fs::path& folder) {
    std::vector<fs::path> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
        entries.push_back(entry->path());
    return entries;
}

std::vector<fs::path> scratchFolders() {
    std::vector<fs::path> folders = entriesOf(resultsFolder());
    std::erase_if(folders,
                  [](const fs::path& each) { return !each.filename().string().starts_with(kPrefix); });
    return folders;
}

/// The notes whose files are still there.
std::vector<fs::path> notesIn(const fs::path& folder) {
    std::vector<fs::path> notes = entriesOf(folder);
    std::erase_if(notes, [](fs::path each) {
        std::error_code ignored;
        return each.extension() != kNoteSuffix || !fs::exists(each.replace_extension(), ignored);
    });
    return notes;
}

void removeAndUnlock(const fs::path& folder, int lock) {
    std::error_code ignored; // The next sweep tries again.
    if (notesIn(folder).empty()) fs::remove_all(folder, ignored);
    close(lock);
}

std::string fileName(const std::string& stem, int number) {
    constexpr std::size_t kLongestStem = 60;
    std::string name = stem.substr(0, kLongestStem);
    std::ranges::replace_if(
        name, [](unsigned char letter) { return letter > '~' || isalnum(letter) == 0; }, '-');
    return name + "-" + std::to_string(number) + ".h5";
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

std::vector<std::unique_ptr<ScratchFolder>> ScratchFolder::claimAbandoned() {
    std::vector<std::unique_ptr<ScratchFolder>> claimed;
    for (const fs::path& folder : scratchFolders()) {
        const int lock = notesIn(folder).empty() ? -1 : tryToLock(folder);
        if (lock >= 0) claimed.push_back(std::unique_ptr<ScratchFolder>(new ScratchFolder(folder, lock)));
    }
    return claimed;
}

std::vector<KeptFile> ScratchFolder::keptFiles() const {
    std::vector<fs::path> notes = notesIn(path_);
    std::ranges::sort(notes, {}, [](const fs::path& note) {
        const std::string name = note.filename();
        return std::strtol(name.substr(name.rfind('-') + 1).c_str(), nullptr, 10);
    });
    std::vector<KeptFile> kept;
    kept.reserve(notes.size());
    for (fs::path& note : notes) {
        std::ifstream stream(note);
        kept.push_back({note.replace_extension(), {std::istreambuf_iterator<char>(stream), {}}});
    }
    return kept;
}

std::string ScratchFolder::newFile(const std::string& stem) { return path_ + "/" + fileName(stem, ++files_); }

std::string newScratchFileOn(const std::string& host, const std::string& stem) {
    static const std::string process = randomName();
    static std::atomic<int> files = 0;
    // Hosts may share a home folder, and closing the connection to one must not remove the files of another.
    const std::string folder = process + std::to_string(std::hash<std::string>{}(host));
    return nameOn(host, std::string(kScratchOnHost) + folder + "/" + fileName(stem, ++files));
}

std::string guestScratchFolder() { return (resultsFolder() / "guests").lexically_normal(); }

bool isScratchFile(const std::string& file) {
    if (isOnHost(file)) return pathOnHost(file).starts_with(kScratchOnHost);
    const std::string path = fs::path(file).lexically_normal();
    return path.starts_with((resultsFolder() / kPrefix).lexically_normal().string()) ||
           path.starts_with(guestScratchFolder() + "/");
}

void keepAfterCrash(const std::string& file, const std::string& note) {
    std::ofstream(file + kNoteSuffix) << note;
}

void stopKeeping(const std::string& file) { unlink((file + kNoteSuffix).c_str()); }

void removeAbandonedScratch() {
    for (const fs::path& folder : scratchFolders()) {
        // Even a brief lock could hide kept files from a window that is starting.
        const int lock = notesIn(folder).empty() ? tryToLock(folder) : -1;
        if (lock >= 0) removeAndUnlock(folder, lock);
    }
}

} // namespace h5prism::protocol
