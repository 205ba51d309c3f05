#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace h5prism {

/// Changes whenever a file is written or replaced. All zero for a file that is not there.
struct FileVersion {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::uint64_t size = 0;
    std::int64_t modified = 0; ///< In nanoseconds since 1970.
    std::int64_t changed = 0;  ///< The inode's change time, which no program can set back.

    [[nodiscard]] static FileVersion of(const std::string& path);
    [[nodiscard]] static FileVersion of(int descriptor);

    [[nodiscard]] bool isSameFile(const FileVersion& other) const {
        return device == other.device && inode == other.inode;
    }
    /// For cache keys.
    [[nodiscard]] std::string text() const;

    auto operator<=>(const FileVersion&) const = default;
};

} // namespace h5prism
