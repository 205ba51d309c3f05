#include "engine/hdf5/file/driver.hpp"

#include "engine/core/file_descriptor.hpp"
#include "engine/core/url.hpp"
#include "engine/hdf5/file/draft.hpp"
#include "engine/hdf5/file/members.hpp"
#include "engine/hdf5/file/witness.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/network_wait.hpp"
#include "engine/hdf5/remote/open_remote.hpp"
#include "engine/hdf5/remote/remote_file.hpp"
#include "engine/hdf5/remote/whole_header.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <memory>
#include <set>
#include <tuple>

namespace h5prism::hdf5 {
namespace {

struct DriverFile : H5FD_t {
    SourceFile source;
    std::uint64_t instance = 0; ///< 0 for a file that libhdf5 opened by itself.
    haddr_t endOfAddresses = 0;
    std::shared_ptr<const ByteSource> bytes; ///< Null unless it is one of the holders.
    WholeHeader remoteHeader;
};

// The gate guards all that follows.

/// The files whose bytes are open. The one that was read last is first.
std::array<DriverFile*, 12> holders{};
/// libhdf5 borrows a descriptor for a moment after opening a symbolic link, so one serves all files.
FileDescriptor lentFile;
int lentDescriptor = -1;
const SourceFile* beingOpened = nullptr;

enum class LargeHeaps : std::uint8_t { Read, Refuse, Refused };
LargeHeaps largeHeaps = LargeHeaps::Read;

/// Never destroyed, as libhdf5 may close them while the program ends.
std::set<const DriverFile*>& openSources() {
    static auto* const files = new std::set<const DriverFile*>;
    return *files;
}

const H5FD_class_t& driverFor(ByteSource::Layout layout);

herr_t report(const char* text) {
    H5Epush2(H5E_DEFAULT, __FILE__, "driver", __LINE__, H5E_ERR_CLS, H5E_VFL, H5E_READERROR, "%s", text);
    return -1;
}

const ByteSource& bytesOf(DriverFile& file) {
    auto* place = std::ranges::find(holders, &file);
    if (place == holders.end()) {
        place = std::ranges::find(holders, nullptr);
        if (place == holders.end()) std::exchange(*--place, nullptr)->bytes.reset();
        file.bytes = file.source.open();
        *place = &file;
    }
    std::rotate(holders.begin(), place, place + 1);
    return *file.bytes;
}

haddr_t endOf(const DriverFile& file) {
    return file.source.members ? file.source.members->end() : file.source.version.size;
}

bool isRemote(const H5FD_t* file) {
    return file != nullptr && isUrl(static_cast<const DriverFile*>(file)->source.path);
}

/// A file that libhdf5 opens by itself, such as a virtual source. It opens it with the access list of the
/// file that names it, and that of a remote file holds its URL. So the name of a local file never leads to a
/// server, and that of a remote file never to the disk.
SourceFile namedSource(const char* name, hid_t access) {
    const auto* const namedBy = static_cast<const char*>(H5Pget_driver_info(access));
    H5Eclear2(H5E_DEFAULT); // Having none counts as an error.
    if (namedBy == nullptr) return {name};
    // libhdf5 tries paths on the disk first, and then the name by itself.
    if (name[0] == '/') throw Error(Status::NotAllowed, "a remote file cannot name a local one");
    auto [url, bytes] = openRemoteBeside(namedBy, name);
    return {.path = std::move(url), .members = std::move(bytes)};
}

H5FD_t* openFile(const char* name, unsigned flags, hid_t access, haddr_t /*maxAddress*/) noexcept {
    static std::uint64_t instances = 0;
    const DriverCall call;
    try {
        if ((flags & H5F_ACC_RDWR) != 0) return nullptr;
        auto file = std::make_unique<DriverFile>();
        file->source = beingOpened != nullptr ? *beingOpened : namedSource(name, access);
        const std::shared_ptr<const ByteSource> bytes = file->source.members     ? file->source.members
                                                        : beingOpened == nullptr ? openByteSource(name)
                                                                                 : openLocalFile(name);
        file->source.version = bytes->version();
        if (bytes->layout() != ByteSource::Layout::OneFile || !layerOf(bytes.get()).empty())
            file->source.members = bytes;
        if (beingOpened != nullptr) file->instance = ++instances;
        else openSources().insert(file.get());
        return file.release();
    } catch (...) {
        report(currentError().what());
        return nullptr;
    }
}

herr_t closeFile(H5FD_t* base) noexcept {
    const std::unique_ptr<DriverFile> file(static_cast<DriverFile*>(base));
    std::ranges::replace(holders, file.get(), nullptr);
    lentFile = {};
    openSources().erase(file.get());
    return 0;
}

int compareFiles(const H5FD_t* first, const H5FD_t* second) noexcept {
    const auto key = [](const H5FD_t* base) {
        const auto* file = static_cast<const DriverFile*>(base);
        return std::tie(file->instance, file->source.version, file->source.path);
    };
    return key(first) < key(second) ? -1 : static_cast<int>(key(first) != key(second));
}

herr_t readFile(H5FD_t* base, H5FD_mem_t kind, hid_t /*transfer*/, haddr_t address, std::size_t size,
                void* buffer) noexcept {
    constexpr std::size_t kLargeHeapBytes = 64U << 10;
    auto& file = *static_cast<DriverFile*>(base);
    const bool isValues = kind == H5FD_MEM_DRAW || kind == H5FD_MEM_GHEAP; // libhdf5 counts heaps as values.
    if (largeHeaps != LargeHeaps::Read && isValues && size > kLargeHeapBytes) {
        largeHeaps = LargeHeaps::Refused;
        return -1;
    }
    // libhdf5 opens a file with members only through a driver that has the name of the one that wrote it.
    if (file.source.members) file.cls = &driverFor(file.source.members->layout());

    if (!Gate::admitRead(file.source.path, address, size)) return -1;
    const DriverCall call;
    try {
        const std::span to(static_cast<std::byte*>(buffer), size);
        const std::size_t done = bytesOf(file).readAt(address, to);
        if (done < size && !file.source.members && address + done < file.source.version.size)
            return report("the file was cut short while it was open");
        // libhdf5 guesses the length of metadata, and may guess too much.
        std::ranges::fill(to.subspan(done), std::byte{});
        if (const auto witness = file.source.witness.lock(); witness && isValues && Gate::isReadingValues())
            witness->noteBytes(address, to.first(done));
        if (const RemoteFile* const remote = RemoteFile::of(file.source.members.get())) {
            const std::string_view text(static_cast<const char*>(buffer), size);
            if (kind == H5FD_MEM_BTREE) remote->fetchChildNodes(text);
            if (kind == H5FD_MEM_OHDR) file.remoteHeader.complete(*remote, address, text);
        }
        return 0;
    } catch (...) {
        if (isRemote(base)) noteServerError();
        return report(currentError().what());
    }
}

H5FD_class_t describeDriver(const char* name) {
    H5FD_class_t driver{};
    identifyDriver(driver);
    driver.name = name;
    driver.maxaddr = HADDR_MAX;
    driver.fc_degree = H5F_CLOSE_WEAK;
    driver.fapl_size = 1;
    driver.fapl_get = [](H5FD_t* file) -> void* {
        return isRemote(file) ? strdup(static_cast<DriverFile*>(file)->source.path.c_str()) : nullptr;
    };
    driver.fapl_copy = [](const void* url) -> void* { return strdup(static_cast<const char*>(url)); };
    driver.fapl_free = [](void* url) {
        std::free(url);
        return 0;
    };
    driver.open = openFile;
    driver.close = closeFile;
    driver.cmp = compareFiles;
    driver.read = readFile;
    driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, std::size_t, const void*) {
        return report("the file is open for reading only");
    };
    driver.query = [](const H5FD_t* file, unsigned long* flags) {
        *flags = H5FD_FEAT_SUPPORTS_SWMR_IO;
        // A remote read may fail and be repeated, and libhdf5 would then serve a buffer that it never filled.
        if (!isRemote(file))
            *flags |= H5FD_FEAT_ACCUMULATE_METADATA | H5FD_FEAT_DATA_SIEVE | H5FD_FEAT_POSIX_COMPAT_HANDLE;
        // This flag makes libhdf5 require the root group to lie in the same member as the superblock.
        if (file == nullptr || !static_cast<const DriverFile*>(file)->source.members)
            *flags |= H5FD_FEAT_DEFAULT_VFD_COMPATIBLE;
        return 0;
    };
    driver.get_eoa = [](const H5FD_t* base, H5FD_mem_t) {
        // The superblock of a split file tells the end of its own member only.
        const auto& file = *static_cast<const DriverFile*>(base);
        return file.source.members ? endOf(file) : file.endOfAddresses;
    };
    driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t address) {
        static_cast<DriverFile*>(file)->endOfAddresses = address;
        return 0;
    };
    driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) {
        return endOf(*static_cast<const DriverFile*>(file));
    };
    // Given a descriptor, libhdf5 also looks for virtual sources beside the target of a symbolic link.
    driver.get_handle = [](H5FD_t* base, hid_t, void** handle) {
        const std::string& path = static_cast<DriverFile*>(base)->source.path;
        lentFile = FileDescriptor(open(path.c_str(), O_PATH | O_CLOEXEC));
        if (!lentFile) return report(std::strerror(errno));
        lentDescriptor = lentFile.get();
        *handle = &lentDescriptor;
        return 0;
    };
    // libhdf5 heeds a writer's mark in the superblock only if the driver can lock.
    driver.lock = [](H5FD_t*, hbool_t) { return 0; };
    driver.unlock = [](H5FD_t*) { return 0; };
    return driver;
}

const H5FD_class_t& driverFor(ByteSource::Layout layout) {
    static const std::array kDrivers{describeDriver("h5prism"), describeDriver("family"),
                                     describeDriver("multi")};
    return kDrivers.at(static_cast<std::size_t>(layout));
}

} // namespace

void useReadOnlyDriver(std::int64_t fileAccess) {
    static const hid_t id = H5FDregister(&driverFor(ByteSource::Layout::OneFile));
    check(H5Pset_driver(fileAccess, id, nullptr), Status::Internal, "choose the driver for");
}

std::int64_t openUnshared(const SourceFile& file, unsigned flags, std::int64_t fileAccess) {
    beingOpened = &file;
    const hid_t opened = H5Fopen(file.path.c_str(), flags, fileAccess);
    beingOpened = nullptr;
    return opened;
}

bool areOpenSourcesCurrent() {
    return std::ranges::all_of(openSources(), &SourceFile::isCurrent, &DriverFile::source);
}

bool isOpenAsSource(const FileVersion& file) {
    return std::ranges::any_of(openSources(),
                               [&](const DriverFile* open) { return open->source.version.isSameFile(file); });
}

std::optional<std::int64_t> unlessLargeVirtual(const std::function<std::int64_t()>& open) {
    largeHeaps = LargeHeaps::Refuse;
    const hid_t opened = open();
    const bool refused = std::exchange(largeHeaps, LargeHeaps::Read) == LargeHeaps::Refused;
    return refused && opened < 0 ? std::nullopt : std::optional(opened);
}

} // namespace h5prism::hdf5
