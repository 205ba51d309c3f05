#include "engine/hdf5/copy/file_copy.hpp"

#include "engine/hdf5/copy/copy_calls.hpp"
#include "engine/hdf5/file/kept_files.hpp"
#include "engine/hdf5/file/superblock.hpp"
#include "engine/hdf5/packing/packing.hpp"

#include <fmt/format.h>

namespace h5prism::hdf5 {

FileCopy::FileCopy(const Object& group, const Destination& destination)
    : driver_{Replacement(destination.file, destination.isTemporary)} {
    requireReplaceable(group, destination);
    const File& source = *group.file;
    const Object root = openRoot(group.file);
    const bool isWhole = group.address == root.address;
    const FileFormat format = formatOfFile(root);
    const std::uint64_t userBlock = isWhole || format == FileFormat::Matlab ? source.userBlock() : 0;
    {
        const Gate gate = group.enter();
        Handle creation = orderedLike(H5P_FILE_CREATE, own(H5Gget_create_plist(group.id())).get());
        checkCopy(H5Pset_userblock(creation.get(), userBlock));
        file_ = driver_.open(true, std::move(creation));
        if (!isWhole && isSignedByNetcdf(root)) markNewFile(format, file_.get());
    }
    constexpr std::uint64_t kStepBytes = 1U << 20;
    for (std::uint64_t offset = 0; offset < userBlock; offset += kStepBytes) {
        const std::string bytes = source.bytes()->textAt(offset, std::min(kStepBytes, userBlock - offset));
        driver_.replacement.writeAt(offset, std::as_bytes(std::span(bytes)));
    }
}

FileCopy::~FileCopy() {
    const Gate gate;
    driver_.abandoned = true;
}

void FileCopy::requireReplaceable(const Object& group, const Destination& destination) const {
    if (driver_.replacement.oldSize().value_or(0) == 0) return;
    const std::shared_ptr<const ByteSource> old = openLocalFile(destination.file);
    if (!findSuperblock(*old))
        throw Error(Status::NotHdf5, destination.file + " " + explainOtherFormat(*old));
    if (old->version().isSameFile(group.file->version()) && group.address != openRoot(group.file).address) {
        throw Error(
            Status::NotAllowed,
            fmt::format(
                "Cannot replace '{}' with its own group {}: everything else in the file would be lost",
                destination.file, group.path));
    }
    if (!destination.replace)
        throw Error(Status::AlreadyExists, destination.file + " already exists", Remedy::Replace);
}

void FileCopy::commit(const Job& job) {
    {
        const Gate gate(driver_.replacement.path(), "");
        const herr_t result = H5Fclose(file_.release());
        driver_.throwIfFailed();
        check(result, Status::WriteFailed, "write");
    }
    const bool replaces = driver_.replacement.oldSize().has_value();
    driver_.replacement.commit(job);
    if (replaces) dropChangedFiles(); // An open handle would keep the old file's space in use.
}

} // namespace h5prism::hdf5
