#include "engine/hdf5/file/file.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/url.hpp"
#include "engine/hdf5/file/attempt.hpp"
#include "engine/hdf5/file/draft.hpp"
#include "engine/hdf5/file/driver.hpp"
#include "engine/hdf5/file/kept_files.hpp"
#include "engine/hdf5/file/members.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/network_wait.hpp"
#include "engine/hdf5/remote/open_remote.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <optional>
#include <thread>
#include <unistd.h>

namespace h5prism::hdf5 {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kCachedFiles = 8;
/// About the most that libhdf5 holds of a file's metadata.
constexpr std::uint64_t kOpenFileBytes = 4U << 20;
constexpr int kOpenTries = 10;
constexpr std::chrono::milliseconds kOpenPause{10};

/// Inside the gate: a change time that makes a version differ from every other.
std::int64_t uniqueTime() {
    static std::int64_t last = 0;
    return --last;
}

/// File times move in ticks of a few milliseconds, so a second write in the tick of the first would
/// leave the version as it is. This waits for that tick to pass.
FileVersion settledVersion(const ByteSource& file) {
    for (int attempt = 0;; ++attempt) {
        timespec now{};
        clock_gettime(CLOCK_REALTIME_COARSE, &now);
        const FileVersion version = file.version();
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

bool SourceFile::isCurrent() const {
    return versionNow(*this) == version && layerOf(members.get()) == shownLayer(path);
}

bool SourceFile::isUnchanged() const {
    const FileVersion now = versionNow(*this);
    return now == version || (mayGrow && now.isSameFile(version) && now.size >= version.size);
}

void SourceFile::requireUnchanged() const {
    requireIntact(members.get());
    if (!witness.expired() || isUnchanged()) return;
    const FileVersion now = versionNow(*this);
    if (!now.isSameFile(version)) throw Error(Status::FileChanged, path + " changed while it was being read");
    if (now.size >= version.size) throw FileWritten(path);
    throw Error(Status::FileChanged,
                fmt::format("{} was cut short while it was being read, from {} to {} bytes", path,
                            version.size, now.size));
}

std::shared_ptr<const ByteSource> SourceFile::open() const {
    if (members) return members;
    std::shared_ptr<const ByteSource> bytes = openLocalFile(path);
    if (!bytes->version().isSameFile(version))
        throw Error(Status::FileChanged, path + " was replaced while it was being read");
    return bytes;
}

std::shared_ptr<const File> File::open(const std::string& path) {
    const std::string absolute = firstMember(path);
    // This may find that the cache's version is out of date.
    const auto remote = isUrl(path) ? givingWay([&] { return openRemote(path); }) : nullptr;
    return givingWay([&]() -> std::shared_ptr<const File> {
        const Gate gate(absolute, "");
        Attempt* const attempt = Attempt::current();
        if (Attempt::Files* const own = attempt != nullptr ? attempt->ownFiles() : nullptr) {
            const auto found = std::ranges::find(*own, absolute, &File::path);
            if (found != own->end()) std::rotate(own->begin(), found, found + 1);
            else own->insert(own->begin(), openAnew(absolute));
            if (own->size() > kCachedFiles) own->pop_back();
            return own->front();
        }

        Cache& cache = engine().cache();
        if (auto kept = cache.find<File>(absolute); kept && kept->source_.isCurrent()) {
            if (attempt != nullptr) attempt->admit(kept->source_);
            return kept;
        }
        dropChangedFiles();
        std::shared_ptr<const File> file = openAnew(absolute);
        cache.keep(absolute, file,
                   {.bytes = std::min(file->version().size, kOpenFileBytes),
                    .files = {&file->version(), 1},
                    .isMetadata = true,
                    .mostOfType = kCachedFiles});
        return file;
    });
}

std::shared_ptr<const File> File::openAnew(const std::string& path) {
    for (int tries = 1;; ++tries) {
        const std::shared_ptr<File> file(new File);
        file->source_.path = path;
        try {
            file->openPath();
            return file;
        } catch (const Error& error) {
            // A writer states the new size in the superblock a moment before the file has that size.
            if (error.status() != Status::Damaged || tries == kOpenTries || !wasJustWritten(path)) throw;
            std::this_thread::sleep_for(kOpenPause);
        }
    }
}

File::~File() {
    // Nobody can ask for a caller's version again.
    if (belongsToCaller() && handle_.valid()) engine().cache().dropVersions({&version(), 1});
}

void File::openPath() {
    const std::shared_ptr<const ByteSource> draft = openShownDraft(path());
    const bool isRemote = isUrl(path());
    bytes_ = isRemote ? openRemote(path()) : draft ? draft : openLocalFile(path());
    source_.version = settledVersion(*bytes_);
    if (bytes_->textAt(0, 1).empty()) throw Error(Status::NotHdf5, path() + " is empty (0 bytes)");

    const std::optional<Superblock> block = findSuperblock(*bytes_);
    if (!block) throw Error(Status::NotHdf5, path() + " " + explainOtherFormat(*bytes_));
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
    source_.members = isRemote ? bytes_ : draft ? draft : Members::of(path(), *bytes_, *block);
    if (source_.members) {
        bytes_ = source_.members;
        source_.version = bytes_->version();
    }
    noteVersion(path(), version());
    if (Attempt* const attempt = Attempt::current()) {
        attempt->admit(source_);
        if (attempt->ownFiles() != nullptr) attempt->watch(source_, uniqueTime());
    }
    if (*block->fileSize > version().size && !source_.mayGrow && (isRemote || !source_.members)) {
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
    if (!isUrl(path()) && !FileVersion::of(path()).isSameFile(version())) {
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

void File::requireUnchanged() const {
    if (belongsToCaller()) return;
    // If another file has taken its name, the one that is open here still has all its bytes.
    const FileVersion held = bytes_->version();
    const bool untouched =
        !source_.members && held.size == version().size && held.modified == version().modified;
    if (untouched && (held == version() || !FileVersion::of(path()).isSameFile(held))) return;
    source_.requireUnchanged();
}

std::shared_ptr<const File> openBeside(const File& file, const std::string& name, Prefix prefix) {
    if (isUrl(file.path()) && !file.belongsToCaller()) {
        const auto [url, bytes] = givingWay([&] { return openRemoteBeside(file.path(), name); });
        engine().cache().noteLink(file.path(), url);
        return File::open(url);
    }
    const std::vector<fs::path> places = placesOf(file, name, prefix);
    std::error_code ignored;
    const auto isReadable = [&](const fs::path& place) {
        return fs::is_regular_file(place, ignored) && access(place.c_str(), R_OK) == 0;
    };
    const auto choosePlace = [&] {
        if (const auto found = std::ranges::find_if(places, isReadable); found != places.end()) return *found;
        const fs::path pastLink = fs::weakly_canonical(file.path(), ignored).parent_path() / places.back();
        return isReadable(pastLink) ? pastLink : fs::path(file.path()).parent_path() / name;
    };
    std::shared_ptr<const File> other =
        File::open(fs::absolute(choosePlace())); // So it is never taken for a URL.
    engine().cache().noteLink(file.path(), other->path());
    return other;
}

} // namespace h5prism::hdf5
