#include "engine/core/file_version.hpp"

#include <fmt/format.h>

#include <sys/stat.h>

namespace h5prism {
namespace {

FileVersion versionFrom(const struct stat& status) {
    const auto nanoseconds = [](const timespec& time) {
        return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 +
                                         time.tv_nsec);
    };
    return {status.st_dev, status.st_ino, static_cast<std::uint64_t>(status.st_size),
            nanoseconds(status.st_mtim), nanoseconds(status.st_ctim)};
}

} // namespace

FileVersion FileVersion::of(const std::string& path) {
    struct stat status{};
    return stat(path.c_str(), &status) == 0 ? versionFrom(status) : FileVersion{};
}

FileVersion FileVersion::of(int descriptor) {
    struct stat status{};
    return fstat(descriptor, &status) == 0 ? versionFrom(status) : FileVersion{};
}

std::string FileVersion::text() const {
    return fmt::format("{}:{}:{}:{}:{}", device, inode, size, modified, changed);
}

} // namespace h5prism
