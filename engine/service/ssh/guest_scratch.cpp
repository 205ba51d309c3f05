#include "engine/service/ssh/guest_scratch.hpp"

#include "engine/protocol/scratch.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <chrono>
#include <filesystem>

namespace h5prism::service {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::hours kKeptFor{24};

FileDescriptor openFolder(const fs::path& folder) {
    return FileDescriptor(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

bool isUsedByNoOther(const FileDescriptor& folder) { return flock(folder.get(), LOCK_EX | LOCK_NB) == 0; }

} // namespace

GuestScratch::GuestScratch() {
    std::error_code error;
    for (fs::directory_iterator entry(protocol::guestScratchFolder(), error), end; entry != end;
         entry.increment(error)) {
        std::error_code ignored; // The next engine tries again.
        if (entry->last_write_time(ignored) + kKeptFor > fs::file_time_type::clock::now()) continue;
        if (const FileDescriptor folder = openFolder(entry->path()); isUsedByNoOther(folder))
            fs::remove_all(entry->path(), ignored);
    }
}

GuestScratch::~GuestScratch() {
    for (const auto& [path, folder] : folders_) {
        if (isUsedByNoOther(folder)) rmdir(path.c_str());
    }
}

void GuestScratch::claim(const std::string& name) {
    if (name.empty() || name.find_first_not_of("0123456789abcdef") != std::string::npos) return;
    const fs::path path = fs::path(protocol::guestScratchFolder()) / name;
    std::error_code ignored;
    fs::create_directories(path.parent_path(), ignored);
    mkdir(path.c_str(), S_IRWXU);
    FileDescriptor folder = openFolder(path);
    flock(folder.get(), LOCK_SH);
    folders_[path] = std::move(folder);
}

void GuestScratch::keepFresh() const {
    for (const auto& [path, folder] : folders_) futimens(folder.get(), nullptr);
}

void GuestScratch::removeAll() {
    std::error_code ignored;
    for (const auto& [path, folder] : folders_) fs::remove_all(path, ignored);
    folders_.clear();
}

} // namespace h5prism::service
