#include "engine/hdf5/write/replacement.hpp"

#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/core/shape.hpp"
#include "engine/hdf5/file/attempt.hpp"
#include "engine/hdf5/file/draft.hpp"
#include "engine/hdf5/remote/open_remote.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/statfs.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <random>
#include <vector>

namespace h5prism::hdf5 {
namespace {

constexpr off_t kStepBytes = 8 << 20;            // The job can be stopped after this many bytes.
constexpr std::size_t kEagerSyncBytes = 1 << 18; // A write this large is sent to the disk at once.

std::function<void(const Job&)> commitGuard;

/// Follows symbolic links, also to a target that does not exist yet.
std::filesystem::path followLinks(const std::string& path) {
    constexpr int kMaxLinks = 40;
    std::filesystem::path followed = path;
    for (int links = 0; links < kMaxLinks; ++links) {
        std::error_code isNoLink;
        const std::filesystem::path target = std::filesystem::read_symlink(followed, isNoLink);
        if (isNoLink) return followed;
        followed = followed.parent_path() / target;
    }
    throw Error(Status::FileIo, fmt::format("Cannot write '{}': its symbolic links form a loop", path));
}

std::string newTemporaryName() {
    std::random_device random;
    return fmt::format(".h5prism-{:08x}{:08x}", random(), random());
}

bool isOnLocalDisk(int file) {
    constexpr std::array<std::uint32_t, 6> kLocal{EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
                                                  F2FS_SUPER_MAGIC, TMPFS_MAGIC,     OVERLAYFS_SUPER_MAGIC};
    struct statfs disk{};
    return fstatfs(file, &disk) == 0 &&
           std::ranges::count(kLocal, static_cast<std::uint32_t>(disk.f_type)) != 0;
}

/// A local disk grants a read lease unless someone has the file open for writing, which also finds
/// writers that take no lock. Elsewhere there is only the lock that libhdf5's writers take. Neither
/// is kept, because that would harm a writer that comes later.
bool hasWriter(int file) {
    if (isOnLocalDisk(file)) {
        fcntl(file, F_SETSIG, SIGURG); // The usual signal for a broken lease would end the process.
        if (fcntl(file, F_SETLEASE, F_RDLCK) == 0) fcntl(file, F_SETLEASE, F_UNLCK);
        else if (errno == EAGAIN) return true;
    }
    if (flock(file, LOCK_SH | LOCK_NB) != 0) return errno == EWOULDBLOCK;
    flock(file, LOCK_UN);
    return false;
}

/// Extended attributes include the access control lists.
void copyExtendedAttributes(int from, int to) {
    constexpr std::size_t kLimit = 1 << 16; // The kernel's, for the list and for a value.
    std::vector<char> names(kLimit);
    std::vector<char> value(kLimit);
    fremovexattr(to, "system.posix_acl_access"); // Inherited from the folder.
    const ssize_t end = flistxattr(from, names.data(), names.size());
    for (const char* name = names.data(); name < names.data() + std::max<ssize_t>(end, 0);
         name += std::strlen(name) + 1) {
        const ssize_t size = fgetxattr(from, name, value.data(), value.size());
        if (size >= 0) fsetxattr(to, name, value.data(), size, 0);
    }
}

Error cannotWrite(Status status, const std::string& path) {
    return systemError(status, "Cannot write '" + path + "'");
}

} // namespace

void setCommitGuard(std::function<void(const Job&)> guard) { commitGuard = std::move(guard); }

std::uint64_t occupiedBytes(const struct stat& status) {
    constexpr off_t kStatBlockBytes = 512;
    return std::min(status.st_size, status.st_blocks * kStatBlockBytes);
}

Replacement::Replacement(std::string path, bool isTemporary, bool savesEdits)
    : path_(std::move(path)), passingName_(newTemporaryName()) {
    requireWritableName(path_);
    const std::filesystem::path target = followLinks(path_);
    name_ = target.filename();
    if (name_.empty()) throw Error(Status::FileIo, fmt::format("Cannot write '{}': it names no file", path_));
    folder_ = FileDescriptor(open(target.has_parent_path() ? target.parent_path().c_str() : ".",
                                  O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!folder_) throw cannotWrite(Status::FileIo, path_);
    if (!savesEdits && !shownLayer(path_).empty()) {
        throw Error(
            Status::FileInUse,
            fmt::format("Cannot write '{}': it has pending edits; save or discard them first", path_));
    }
    claim();
    openOld();
    openNew();
    // A network disk may report that it is full only when the file is synced.
    waitsForDisk_ = !isTemporary || old_ || !isOnLocalDisk(new_.get());
}

Replacement::~Replacement() {
    if (!temporaryName_.empty()) unlinkat(folder_.get(), temporaryName_.c_str(), 0);
}

// Our own writers see each other by a lock on one byte of the folder, chosen by the file's name. It
// works for a file that does not exist yet, is in no other program's way, and ends with the process.
void Replacement::claim() {
    const auto place = static_cast<off_t>(std::hash<std::string>{}(name_) >> 2);
    struct flock lock{};
    lock.l_type = F_RDLCK;
    lock.l_start = place;
    lock.l_len = 1;
    // Without locks, only `commit` finds another writer.
    if (fcntl(folder_.get(), F_OFD_SETLK, &lock) != 0) return;
    lock.l_type = F_WRLCK;
    if (fcntl(folder_.get(), F_OFD_GETLK, &lock) != 0) return;
    if (lock.l_type != F_UNLCK) {
        throw Error(Status::FileInUse,
                    fmt::format("Cannot write '{}': another h5prism job is writing it", path_));
    }
    // Only the holder of the claim uses this name, so a file that has it was left by one that was killed.
    const std::string own = fmt::format(".h5prism-next-{:x}", place);
    if (unlinkat(folder_.get(), own.c_str(), 0) == 0 || errno == ENOENT) passingName_ = own;
}

void Replacement::openOld() {
    if (fstatat(folder_.get(), name_.c_str(), &oldStatus_, 0) != 0) {
        if (errno == ENOENT) return;
        throw cannotWrite(Status::FileIo, path_);
    }
    if (!S_ISREG(oldStatus_.st_mode)) {
        throw Error(Status::FileIo,
                    fmt::format("Cannot write '{}': it is {}", path_,
                                S_ISDIR(oldStatus_.st_mode) ? "a directory" : "not an ordinary file"));
    }
    // Renaming would get past the file's own protection.
    if (faccessat(folder_.get(), name_.c_str(), W_OK, AT_EACCESS) != 0)
        throw cannotWrite(Status::FileIo, path_);
    old_ = FileDescriptor(openat(folder_.get(), name_.c_str(), O_RDONLY | O_CLOEXEC));
    if (!old_) throw cannotWrite(Status::FileIo, path_);
    requireMayRename();
    requireNoWriter();
}

// These refusals would otherwise come only at the rename, after all the work.
void Replacement::requireMayRename() const {
    struct stat folder{};
    if (fstat(folder_.get(), &folder) != 0) return;
    const uid_t user = geteuid();
    if ((folder.st_mode & S_ISVTX) != 0 && user != 0 && user != folder.st_uid && user != oldStatus_.st_uid) {
        throw Error(Status::FileIo,
                    fmt::format("Cannot write '{}': in this folder only its owner may replace it", path_));
    }
    struct statx file{};
    if (statx(old_.get(), "", AT_EMPTY_PATH, 0, &file) == 0 &&
        (file.stx_attributes & (STATX_ATTR_MOUNT_ROOT | STATX_ATTR_APPEND)) != 0) {
        throw Error(Status::FileIo,
                    fmt::format("Cannot write '{}': it is a mount point or append-only, and so cannot be "
                                "replaced by a complete copy",
                                path_));
    }
}

void Replacement::openNew() {
    const mode_t mode = old_ ? 0600 : 0666;
    new_ = FileDescriptor(openat(folder_.get(), ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode));
    if (new_) return;
    // Such a disk may be shared with machines that do not see the claim, so the name is a random one.
    const std::string name = newTemporaryName();
    new_ = FileDescriptor(openat(folder_.get(), name.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode));
    if (!new_) throw systemError(Status::FileIo, "Cannot create a file beside '" + path_ + "'");
    temporaryName_ = name;
}

std::optional<std::uint64_t> Replacement::oldSize() const {
    return old_ ? std::optional<std::uint64_t>(oldStatus_.st_size) : std::nullopt;
}

void Replacement::requireNoWriter() const {
    if (!old_ || !hasWriter(old_.get())) return;
    throw Error(Status::FileInUse,
                fmt::format("Cannot write '{}': another program has it open for writing", path_));
}

void Replacement::requireSpace(std::uint64_t bytes) const {
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) {
        throw Error(Status::WriteFailed,
                    fmt::format("Cannot write '{}': that needs {}, and the limit on a file's size is {}",
                                path_, formatBytes(bytes), formatBytes(limit.rlim_cur)));
    }
    struct statfs disk{};
    // This file system does not tell its free space.
    if (fstatfs(new_.get(), &disk) != 0 || disk.f_blocks == 0) return;
    if (divideUp(bytes, disk.f_frsize) <= disk.f_bavail) return;
    throw Error(Status::WriteFailed,
                fmt::format("Cannot write '{}': that needs {} of disk space, and {} is free", path_,
                            formatBytes(bytes), formatBytes(disk.f_bavail * disk.f_frsize)));
}

void Replacement::copyOld(std::uint64_t extraBytes, const Job& job) {
    copyFrom(old_.get(), extraBytes, job.quiet());
    requireUnchanged();
}

bool Replacement::cloneFrom(int file) const { return ioctl(new_.get(), FICLONE, file) == 0; }

void Replacement::copyFrom(int file, std::uint64_t extraBytes, const Job& job) {
    if (cloneFrom(file)) {
        requireSpace(extraBytes);
        return;
    }
    struct stat status{};
    if (fstat(file, &status) != 0) throw systemError(Status::FileIo, "Cannot read '" + path_ + "'");
    const off_t size = status.st_size;
    requireSpace(occupiedBytes(status) + extraBytes);
    std::vector<std::byte> buffer(std::min(size, kStepBytes / 8));
    for (off_t offset = 0; offset < size;) {
        job.throwIfStopped();
        const off_t data = lseek(file, offset, SEEK_DATA); // Holes stay holes.
        if (data < 0 && errno == ENXIO) break;
        offset = std::max(offset, data);
        const ssize_t count = pread(file, buffer.data(), buffer.size(), offset);
        if (count < 0) throw systemError(Status::FileIo, "Cannot read '" + path_ + "'");
        if (count == 0) break;
        writeAt(offset, {buffer.data(), static_cast<std::size_t>(count)});
        offset += count;
        if (job.onProgress) job.onProgress({static_cast<std::uint64_t>(offset), size + extraBytes});
    }
    resize(size);
}

void Replacement::writeAt(std::uint64_t offset, std::span<const std::byte> bytes) const {
    for (std::size_t done = 0; done < bytes.size();) {
        const ssize_t count = pwrite(new_.get(), bytes.data() + done, bytes.size() - done, offset + done);
        if (count < 0 && errno != EINTR) throw cannotWrite(Status::WriteFailed, path_);
        done += std::max<ssize_t>(count, 0);
    }
    if (waitsForDisk_ && bytes.size() >= kEagerSyncBytes)
        sync_file_range(new_.get(), offset, bytes.size(), SYNC_FILE_RANGE_WRITE);
}

void Replacement::resize(std::uint64_t bytes) const {
    if (ftruncate(new_.get(), static_cast<off_t>(bytes)) != 0) throw cannotWrite(Status::WriteFailed, path_);
}

void Replacement::append(std::string_view bytes) {
    writeAt(appended_, std::as_bytes(std::span(bytes)));
    appended_ += bytes.size();
}

void Replacement::requireUnchanged() const {
    struct stat now{};
    const bool exists = fstatat(folder_.get(), name_.c_str(), &now, 0) == 0;
    const auto version = [](const struct stat& status) {
        return std::tuple(status.st_dev, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                          status.st_ctim.tv_nsec);
    };
    if (old_ ? exists && version(now) == version(oldStatus_) : !exists) return;
    throw Error(Status::FileChanged,
                fmt::format("Another program changed '{}' meanwhile, so nothing was written to it", path_));
}

void Replacement::copyPermissions() const {
    if (!old_) return;
    // Only root can give a file away, but a member of the group can keep that.
    const bool keptGroup = fchown(new_.get(), oldStatus_.st_uid, oldStatus_.st_gid) == 0 ||
                           fchown(new_.get(), static_cast<uid_t>(-1), oldStatus_.st_gid) == 0;
    copyExtendedAttributes(old_.get(), new_.get());
    mode_t mode = oldStatus_.st_mode & ALLPERMS;
    // The new group gets no more rights than everyone had.
    if (!keptGroup) mode &= ~S_IRWXG | (mode & S_IRWXO) << 3;
    fchmod(new_.get(), mode); // It fails only on disks that have no permissions.
}

void Replacement::sync(const Job& job) const {
    // The file is flushed in steps, because fsync cannot be cancelled.
    const off_t size = lseek(new_.get(), 0, SEEK_END);
    for (off_t offset = 0; offset < size; offset += kStepBytes) {
        job.throwIfStopped();
        const int flags = SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
        if (sync_file_range(new_.get(), offset, kStepBytes, flags) == 0) continue;
        // A failed write is reported only once.
        if (errno == EIO || errno == ENOSPC || errno == EDQUOT) throw cannotWrite(Status::WriteFailed, path_);
        break;
    }
    if (fsync(new_.get()) != 0) throw cannotWrite(Status::WriteFailed, path_);
}

void Replacement::publish() {
    if (temporaryName_.empty()) {
        // A link cannot replace a file, so then the new one needs a name of its own for a moment.
        const std::string name = old_ ? passingName_ : name_;
        const std::string unnamed = fmt::format("/proc/self/fd/{}", new_.get());
        if (linkat(AT_FDCWD, unnamed.c_str(), folder_.get(), name.c_str(), AT_SYMLINK_FOLLOW) != 0) {
            throw cannotWrite(Status::WriteFailed, path_);
        }
        if (!old_) return;
        temporaryName_ = name;
    }
    if (renameat(folder_.get(), temporaryName_.c_str(), folder_.get(), name_.c_str()) != 0) {
        throw cannotWrite(Status::WriteFailed, path_);
    }
    temporaryName_.clear();
}

void Replacement::commit(const Job& job) {
    confirmReads();
    copyPermissions();
    if (waitsForDisk_) sync(job);
    if (commitGuard) commitGuard(job);
    job.throwIfStopped();
    requireNoWriter();
    requireUnchanged();
    publish();
    if (waitsForDisk_) fsync(folder_.get()); // The file is in place, whatever this says.
    new_ = {};
    old_ = {};
    folder_ = {};
}

} // namespace h5prism::hdf5
