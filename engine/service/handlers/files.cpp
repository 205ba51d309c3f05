#include "engine/protocol/files.hpp"

#include "engine/core/file_descriptor.hpp"
#include "engine/protocol/scratch.hpp"
#include "engine/service/handlers.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace h5prism::service {

template <>
protocol::FolderListing answer(const protocol::FolderRequest& request, Call& call) {
    namespace fs = std::filesystem;
    std::error_code error;
    protocol::FolderListing listing{fs::absolute(request.folder, error).lexically_normal()};
    if (listing.folder.size() > 1 && listing.folder.ends_with('/')) listing.folder.pop_back();
    for (fs::directory_iterator entry(listing.folder, error), end; entry != end; entry.increment(error)) {
        call.job().throwIfStopped();
        std::error_code ignored; // A link that leads nowhere is listed as an empty file.
        const FileVersion version = FileVersion::of(entry->path().string());
        listing.entries.push_back(
            {entry->path().filename(), entry->is_directory(ignored), version.size, version.modified});
    }
    if (error) throw Error(Status::FileIo, "Cannot list '" + request.folder + "': " + error.message());
    return listing;
}

template <>
protocol::FilePiece answer(const protocol::FilePieceRequest& request, Call& /*call*/) {
    const FileDescriptor file(open(request.file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    std::string bytes(protocol::FilePieceRequest::kBytes, '\0');
    const ssize_t count =
        file ? pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(request.offset)) : -1;
    if (count < 0) throw systemError(Status::FileIo, "Cannot read '" + request.file + "'");
    bytes.resize(count);
    return {FileVersion::of(file.get()), std::move(bytes)};
}

template <>
protocol::ScratchRemoved answer(const protocol::RemoveScratchRequest& request, Call& /*call*/) {
    if (!protocol::isScratchFile(request.file))
        throw Error(Status::NotAllowed, "'" + request.file + "' is not a scratch file");
    unlink(request.file.c_str());
    return {};
}

} // namespace h5prism::service
