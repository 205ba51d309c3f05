#pragma once

#include "engine/core/file_descriptor.hpp"
#include "engine/core/job.hpp"

#include <sys/stat.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace h5prism::hdf5 {

/// `guard` is called just before each file takes its place, and before the last look at the job's stop flag.
/// Set it before any job runs.
void setCommitGuard(std::function<void(const Job&)> guard);

/// The bytes that copying a file takes. Its holes take none.
[[nodiscard]] std::uint64_t occupiedBytes(const struct stat& status);

/// The next content of a file of any kind. It is written beside the file and takes its place in one
/// step, so whatever happens before `commit` leaves the file as it was. Where the file system
/// allows, it has no name until then. A kill in that very moment leaves a hidden copy, which the next
/// replacement of the file removes.
class Replacement {
public:
    /// Follows symbolic links. Throws FileInUse if another writer holds the file, and FileIo if it is
    /// no ordinary file or may not be written. `isTemporary` is as in Destination. A file with pending edits
    /// is FileInUse too, unless this `savesEdits`: its readers see other content than would be kept.
    explicit Replacement(std::string path, bool isTemporary = false, bool savesEdits = false);
    Replacement(const Replacement&) = delete;
    Replacement& operator=(const Replacement&) = delete;
    ~Replacement();

    [[nodiscard]] const std::string& path() const { return path_; }
    /// Empty if there was no such file.
    [[nodiscard]] std::optional<std::uint64_t> oldSize() const;
    /// The new file's descriptor.
    [[nodiscard]] int descriptor() const { return new_.get(); }

    /// Throws WriteFailed unless the disk has room for `bytes` more.
    void requireSpace(std::uint64_t bytes) const;
    /// Starts from the old content, if the disk has room for that and `extraBytes`.
    void copyOld(std::uint64_t extraBytes, const Job& job);
    /// The same with the content of any open file.
    void copyFrom(int file, std::uint64_t extraBytes, const Job& job);
    /// Shares the blocks of an open file, which takes neither time nor space. Few file systems can.
    [[nodiscard]] bool cloneFrom(int file) const;

    /// Any thread may call it. Throws WriteFailed.
    void writeAt(std::uint64_t offset, std::span<const std::byte> bytes) const;
    void resize(std::uint64_t bytes) const;
    /// For a file that is only ever appended to.
    void append(std::string_view bytes);

    /// Syncs and renames. Throws FileInUse or FileChanged if another writer came in between.
    void commit(const Job& job = {});

private:
    void claim();
    void openOld();
    void openNew();
    void requireMayRename() const;
    void requireNoWriter() const;
    void requireUnchanged() const;
    void copyPermissions() const;
    void sync(const Job& job) const;
    void publish();

    std::string path_;
    std::string name_;          ///< Within the folder, after following links.
    std::string temporaryName_; ///< Empty while the new file has no name.
    std::string passingName_;   ///< What a file with no name is called between link and rename.
    FileDescriptor folder_;
    FileDescriptor old_;
    FileDescriptor new_;
    struct stat oldStatus_{};
    std::uint64_t appended_ = 0;
    bool waitsForDisk_ = true;
};

} // namespace h5prism::hdf5
