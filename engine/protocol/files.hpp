#pragma once

// Files as bytes, for a client that cannot reach them itself because they are on another machine.

#include "engine/core/file_version.hpp"
#include "engine/protocol/purpose.hpp"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace h5prism::protocol {

struct FolderEntry {
    std::string name;
    bool isFolder = false; ///< Symbolic links are followed.
    std::uint64_t bytes = 0;
    std::int64_t modified = 0; ///< In nanoseconds since 1970.
};

struct FolderListing {
    std::string folder;                 ///< Its whole name, with no "~" or "..".
    std::vector<FolderEntry> entries{}; ///< In no order, with the hidden ones.
};

struct FolderRequest {
    static constexpr std::string_view kName = "folder";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = FolderListing;

    std::string folder;
};

struct FilePiece {
    FileVersion version;
    std::string bytes{};
};

/// The bytes of a file from `offset` on. The last piece is shorter than the others.
struct FilePieceRequest {
    static constexpr std::string_view kName = "file piece";
    static constexpr Purpose kPurpose = Purpose::View;
    using Reply = FilePiece;
    static constexpr std::uint64_t kBytes = 1U << 20;

    std::string file;
    std::uint64_t offset = 0;
};

struct ScratchRemoved {};

/// Removes a scratch file, if it is there. Any other file is refused.
struct RemoveScratchRequest {
    static constexpr std::string_view kName = "remove scratch";
    static constexpr Purpose kPurpose = Purpose::Plan;
    using Reply = ScratchRemoved;

    std::string file;
};

} // namespace h5prism::protocol
