#pragma once

#include "engine/core/error.hpp"
#include "engine/hdf5/file/byte_source.hpp"
#include "engine/hdf5/library/gate.hpp"

#include <memory>
#include <string>
#include <vector>

namespace h5prism::hdf5 {

class Witness;

/// A FileChanged after which the work is worth repeating: the writer may not have touched what it reads.
class FileWritten : public Error {
public:
    explicit FileWritten(const std::string& path)
        : Error(Status::FileChanged, path + " changed while it was being read") {}
};

/// A version of a file that need not be open.
struct SourceFile {
    std::string path;
    FileVersion version;
    bool mayGrow = false; ///< It has a SWMR writer.
    /// The bytes of a file with several members, which hold no descriptor and so can be kept. Else null.
    std::shared_ptr<const ByteSource> members{};
    /// If set, it must be told of all values that are read, and it alone judges whether they changed.
    std::weak_ptr<Witness> witness{};

    /// Opening the path again would give this version.
    [[nodiscard]] bool isCurrent() const;
    /// The same, but a SWMR file may have grown.
    [[nodiscard]] bool isUnchanged() const;
    /// Throws FileChanged.
    void requireUnchanged() const;
    /// Opens it again, outside the gate. Throws FileIo, or FileChanged if another file has taken its name.
    [[nodiscard]] std::shared_ptr<const ByteSource> open() const;
};

/// One version of an HDF5 file, open for reading and never locked. Usable from any thread.
class File {
public:
    /// The file as it is now, from the cache if it is there. Throws FileIo, NotHdf5, Damaged, FileInUse or,
    /// for a family that lacks a member, MissingSource.
    [[nodiscard]] static std::shared_ptr<const File> open(const std::string& path);
    /// The file in which a caller's own object lies. It has a version that no other file shares.
    [[nodiscard]] static std::shared_ptr<const File> containing(std::int64_t object);

    File(const File&) = delete;
    File& operator=(const File&) = delete;
    ~File();

    /// Absolute, unless a caller opened it.
    [[nodiscard]] const std::string& path() const { return source_.path; }
    [[nodiscard]] std::int64_t id() const { return handle_.get(); }
    /// A library's user opened it. Only libhdf5 can read it then, and it may change at any time.
    [[nodiscard]] bool belongsToCaller() const { return bytes_ == nullptr; }
    /// Unless it belongs to a caller.
    [[nodiscard]] const std::shared_ptr<const ByteSource>& bytes() const { return bytes_; }
    /// The bytes ahead of the superblock.
    [[nodiscard]] std::uint64_t userBlock() const { return userBlock_; }
    /// A file with a witness has a version of its own, so that no cache serves it what others read.
    [[nodiscard]] const FileVersion& version() const { return source_.version; }
    /// A SWMR writer may be appending.
    [[nodiscard]] bool isSwmr() const { return source_.mayGrow; }
    [[nodiscard]] const SourceFile& asSource() const { return source_; }
    [[nodiscard]] std::shared_ptr<Witness> witness() const { return source_.witness.lock(); }

    /// The file once more, sharing no open object with `id()` or any other handle. libhdf5 opens the sources
    /// of a virtual dataset as it opened its file, so they may have a SWMR writer only `forSwmr`.
    [[nodiscard]] Handle openUnsharedHandle(bool forSwmr = false) const;

    /// Throws FileChanged if what was read since opening may mix two versions. A SWMR file may grow.
    void requireUnchanged() const;

private:
    File() = default;
    /// Opens the file without looking in the cache.
    [[nodiscard]] static std::shared_ptr<const File> openAnew(const std::string& path);
    void openPath();

    SourceFile source_;
    Handle handle_;
    std::shared_ptr<const ByteSource> bytes_;
    std::uint64_t userBlock_ = 0;
};

/// The environment variables that name folders for the files that a file names.
enum class Prefix : bool { OfLinks, OfVirtualSources };

/// Opens a file that `file` names, searching as libhdf5 does: by its absolute name, under the prefix's
/// folders, beside `file`, in the working directory, then beside the target of a symbolic link.
[[nodiscard]] std::shared_ptr<const File> openBeside(const File& file, const std::string& name,
                                                     Prefix prefix);

} // namespace h5prism::hdf5
