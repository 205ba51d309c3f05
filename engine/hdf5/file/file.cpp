#include "engine/hdf5/file/file.hpp"

#include "engine/hdf5/file/attempt.hpp"
#include "engine/hdf5/file/driver.hpp"
#include "engine/hdf5/file/members.hpp"
#include "engine/hdf5/library/compat.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <filesystem>
#include <optional>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace h5prism::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kCachedFiles = 8;
constexpr int kOpenTries = 10;
constexpr std::chrono::milliseconds kOpenPause{10};

/// Never destroyed, as libhdf5 may end before it.
FileCache& sharedFiles() {
    static auto* const files = new FileCache;
    return *files;
}

/// Inside the gate: for the change time of a version that no other file shares.
std::int64_t uniqueTime() {
    static std::int64_t last = 0;
    return --last;
}

/// File times move in ticks of a few milliseconds, so a second write in the tick of the first would
/// leave the version as it is. This waits for that tick to pass.
FileVersion settledVersion(int descriptor) {
    for (int attempt = 0;; ++attempt) {
        timespec now{};
        clock_gettime(CLOCK_REALTIME_COARSE, &now);
        const FileVersion version = FileVersion::of(descriptor);
        if (version.changed != now.tv_sec * 1'000'000'000 + now.tv_nsec || attempt == 10) return version;
        usleep(1000);
    }
}

bool wasJustWritten(const std::string& path) {
    const std::chrono::nanoseconds changed(FileVersion::of(path).changed);
    return std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - changed) <
           kOpenTries * kOpenPause;
}

hid_t makeAccess(bool swmr) {
    Handle access = own(H5Pcreate(H5P_FILE_ACCESS));
    useReadOnlyDriver(access.get());
    allowNarrowNumbers(access.get());
    // Going through many objects once would grow the cache to 500 MB. It still grows to hold one large entry.
    H5AC_cache_config_t cache{.version = H5AC__CURR_CACHE_CONFIG_VERSION};
    check(H5Pget_mdc_config(access.get(), &cache));
    cache.lower_hr_threshold = 0;
    check(H5Pset_mdc_config(access.get(), &cache));
    // The pause between attempts doubles: these take 0.1 s in all, where the default takes over 10 s.
    if (swmr) check(H5Pset_metadata_read_attempts(access.get(), 27));
    return access.release();
}

std::vector<fs::path> placesOf(const File& file, const fs::path& given, Prefix prefix) {
    constexpr std::string_view kOrigin = "${ORIGIN}";
    const fs::path relative = given.is_absolute() ? given.filename() : given;
    const fs::path folder = fs::path(file.path()).parent_path();
    std::vector<fs::path> places;
    if (given.is_absolute()) places.push_back(given);
    const char* const variable =
        std::getenv(prefix == Prefix::OfLinks ? "HDF5_EXT_PREFIX" : "HDF5_VDS_PREFIX");
    const std::string_view listed = variable != nullptr ? variable : "";
    for (std::string_view rest = listed; !rest.empty();) {
        const std::string_view item = rest.substr(0, rest.find(':'));
        if (!item.empty()) places.push_back(item / relative);
        rest.remove_prefix(std::min(item.size() + 1, rest.size()));
    }
    // libhdf5 expands this only at the very start, and then takes the whole list for one folder.
    if (prefix == Prefix::OfVirtualSources && listed.starts_with(kOrigin))
        places.push_back((folder / "").concat(listed.substr(kOrigin.size())) / relative);
    places.push_back(folder / relative);
    places.push_back(relative);
    return places;
}

FileVersion versionNow(const SourceFile& file) {
    return file.members ? file.members->version() : FileVersion::of(file.path);
}

} // namespace

bool SourceFile::isCurrent() const { return versionNow(*this) == version; }

bool SourceFile::isUnchanged() const {
    const FileVersion now = versionNow(*this);
    return now == version || (mayGrow && now.isSameFile(version) && now.size >= version.size);
}

void SourceFile::requireUnchanged() const {
    if (!witness.expired() || isUnchanged()) return;
    const FileVersion now = versionNow(*this);
    if (!now.isSameFile(version)) throw Error(Status::FileChanged, path + " changed while it was being read");
    if (now.size >= version.size) throw FileWritten(path);
    throw Error(Status::FileChanged,
                fmt::format("{} was cut short while it was being read, from {} to {} bytes", path,
                            version.size, now.size));
}

std::size_t SourceFile::read(int descriptor, std::uint64_t address, std::span<std::byte> to) const {
    std::size_t done = 0;
    while (done < to.size()) {
        const ssize_t count =
            members ? static_cast<ssize_t>(members->read(address + done, to.subspan(done)))
                    : pread(descriptor, &to[done], to.size() - done, static_cast<off_t>(address + done));
        if (count == 0 || (count < 0 && errno == EINVAL)) break; // The latter is an address that no file has.
        if (count < 0 && errno != EINTR) throw systemError(Status::ReadFailed, "Cannot read " + path);
        done += std::max<ssize_t>(count, 0);
    }
    return done;
}

std::shared_ptr<const File> File::open(const std::string& path) {
    const std::string absolute = path.empty() ? path : firstMember(fs::absolute(path));
    const Gate gate(absolute, "");
    Attempt* const attempt = Attempt::current();
    const bool isShared = attempt == nullptr || attempt->ownFiles() == nullptr;
    FileCache& files = isShared ? sharedFiles() : *attempt->ownFiles();
    const auto isStale = [&](const auto& file) { return isShared && !file->source_.isCurrent(); };
    const auto found = std::ranges::find(files, absolute, &File::path);
    if (found != files.end() && !isStale(*found)) {
        if (isShared && attempt != nullptr) attempt->admit((*found)->source_);
        std::rotate(files.begin(), found, found + 1);
        return files.front();
    }
    std::erase_if(files, isStale);
    if (files.size() == kCachedFiles) files.pop_back();
    for (int tries = 1;; ++tries) {
        const std::shared_ptr<File> file(new File);
        file->source_.path = absolute;
        try {
            file->openPath();
            return *files.insert(files.begin(), file);
        } catch (const Error& error) {
            // A writer states the new size in the superblock a moment before the file has that size.
            if (error.status() != Status::Damaged || tries == kOpenTries || !wasJustWritten(absolute)) throw;
            std::this_thread::sleep_for(kOpenPause);
        }
    }
}

void File::openPath() {
    descriptor_ = openForReading(path());
    if (!descriptor_) throw systemError(Status::FileIo, "Cannot open " + path());
    const fs::file_status status = fs::status(path());
    if (fs::is_directory(status)) throw Error(Status::FileIo, path() + " is a directory, not a file");
    if (!fs::is_regular_file(status)) throw Error(Status::FileIo, path() + " is not a regular file");
    source_.version = settledVersion(descriptor());
    std::byte first{};
    if (read(0, {&first, 1}) == 0) throw Error(Status::NotHdf5, path() + " is empty (0 bytes)");

    const std::optional<Superblock> block = findSuperblock(descriptor());
    if (!block) throw Error(Status::NotHdf5, path() + " " + explainOtherFormat(descriptor()));
    userBlock_ = block->position;
    source_.mayGrow = block->hasSwmrWriter;
    if (block->hasWriter && !source_.mayGrow) {
        throw Error(Status::FileInUse,
                    path() +
                        " is marked as open for writing. If a program is writing it, wait until it closes "
                        "the file. If the writer was killed, run 'h5clear -s' on a copy of the file");
    }
    if (!block->fileSize) {
        throw Error(Status::Damaged,
                    fmt::format("{} is cut short: it has {} bytes, and ends within its header", path(),
                                version().size));
    }
    source_.members = Members::of(path(), descriptor(), *block);
    if (source_.members) source_.version = source_.members->version();
    Attempt* const attempt = Attempt::current();
    if (attempt != nullptr) source_.witness = attempt->admit(source_);
    if (attempt != nullptr && attempt->ownFiles() != nullptr) {
        // The files of one attempt share their time, so that two names of one file still give one version.
        const FileCache& others = *attempt->ownFiles();
        source_.version.changed = others.empty() ? uniqueTime() : others.front()->version().changed;
    }
    if (*block->fileSize > version().size && !source_.mayGrow && !source_.members) {
        throw Error(Status::Damaged, fmt::format("{} is cut short: it has {} bytes, and should have {}",
                                                 path(), version().size, *block->fileSize));
    }

    handle_ = openUnsharedHandle();
}

Handle File::openUnsharedHandle(bool forSwmr) const {
    const Gate gate;
    static const std::array<hid_t, 2> kAccess{makeAccess(false), makeAccess(true)};
    const bool swmr = forSwmr || source_.mayGrow;
    Handle file =
        own(openUnshared(source_, H5F_ACC_RDONLY | (swmr ? H5F_ACC_SWMR_READ : 0), kAccess.at(swmr ? 1 : 0)),
            Status::Damaged, "open the damaged file");
    if (!FileVersion::of(path()).isSameFile(version())) {
        throw Error(Status::FileChanged, path() + " was replaced while it was being opened");
    }
    return file;
}

std::shared_ptr<const File> File::containing(std::int64_t object) {
    const Gate gate;
    const std::shared_ptr<File> file(new File);
    file->handle_ = own(H5Iget_file_id(object));
    file->source_.path =
        fetchText([&](char* name, std::size_t size) { return H5Fget_name(object, name, size); });
    file->source_.version.changed = uniqueTime(); // The caller may write at any time, so nothing is shared.
    return file;
}

void File::closeUnused() {
    const Gate gate;
    sharedFiles().clear();
}

void File::requireUnchanged() const {
    if (!descriptor_) return;
    // A file that another took the place of still has all its bytes.
    const FileVersion held = FileVersion::of(descriptor());
    const bool untouched =
        !source_.members && held.size == version().size && held.modified == version().modified;
    if (untouched && (held == version() || !FileVersion::of(path()).isSameFile(held))) return;
    source_.requireUnchanged();
}

std::shared_ptr<const File> openBeside(const File& file, const std::string& name, Prefix prefix) {
    const std::vector<fs::path> places = placesOf(file, name, prefix);
    std::error_code ignored;
    const auto isReadable = [&](const fs::path& place) {
        return fs::is_regular_file(place, ignored) && access(place.c_str(), R_OK) == 0;
    };
    if (const auto found = std::ranges::find_if(places, isReadable); found != places.end())
        return File::open(*found);
    const fs::path pastLink = fs::weakly_canonical(file.path(), ignored).parent_path() / places.back();
    return File::open(isReadable(pastLink) ? pastLink : fs::path(file.path()).parent_path() / name);
}

} // namespace h5prism::hdf5
