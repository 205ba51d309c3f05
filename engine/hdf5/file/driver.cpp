#include "engine/hdf5/file/driver.hpp"

#include "engine/hdf5/file/members.hpp"
#include "engine/hdf5/file/witness.hpp"
#include "engine/hdf5/library/compat.hpp"

#include <algorithm>
#include <cerrno>
#include <memory>
#include <set>
#include <tuple>
#include <unistd.h>

namespace h5prism::hdf5 {
namespace {

struct DriverFile : H5FD_t {
    SourceFile source;
    std::uint64_t instance = 0; ///< 0 for a file that libhdf5 opened by itself.
    haddr_t endOfAddresses = 0;
    FileDescriptor descriptor;
    int lentDescriptor = -1;
};

/// The files that hold a descriptor, the one read last first.
std::array<DriverFile*, 12> holders{};
const SourceFile* beingOpened = nullptr;

enum class LargeHeaps : std::uint8_t { Read, Refuse, Refused };
LargeHeaps largeHeaps = LargeHeaps::Read;

/// Never destroyed, as libhdf5 may close them while the program ends.
std::set<const DriverFile*>& openSources() {
    static auto* const files = new std::set<const DriverFile*>;
    return *files;
}

const H5FD_class_t& driverFor(const Members* members);

herr_t report(const char* text) {
    H5Epush2(H5E_DEFAULT, __FILE__, "driver", __LINE__, H5E_ERR_CLS, H5E_VFL, H5E_READERROR, "%s", text);
    return -1;
}

void dropDescriptor(DriverFile* file) {
    if (file != nullptr) file->descriptor = {};
}

/// False, with errno set, if the file cannot be opened.
bool holdDescriptor(DriverFile& file) {
    auto* place = std::ranges::find(holders, &file);
    if (place == holders.end()) {
        place = std::ranges::find(holders, nullptr);
        if (place == holders.end()) dropDescriptor(*--place);
        *place = nullptr;
        file.descriptor = openForReading(file.source.path);
        if (!file.descriptor) return false;
        *place = &file;
    }
    std::rotate(holders.begin(), place, place + 1);
    return true;
}

void release(DriverFile& file) {
    dropDescriptor(&file);
    std::ranges::replace(holders, &file, nullptr);
}

haddr_t endOf(const DriverFile& file) {
    return file.source.members ? file.source.members->end() : file.source.version.size;
}

H5FD_t* openFile(const char* name, unsigned flags, hid_t /*access*/, haddr_t /*maxAddress*/) noexcept {
    static std::uint64_t instances = 0;
    try {
        if ((flags & H5F_ACC_RDWR) != 0) return nullptr;
        auto file = std::make_unique<DriverFile>();
        const FileDescriptor descriptor = openForReading(name);
        std::byte first{};
        file->source = beingOpened != nullptr ? *beingOpened : SourceFile{name};
        // A folder opens too, and would end libhdf5's search for a source.
        if (!descriptor || pread(descriptor.get(), &first, 1, 0) < 0) throw systemError(Status::FileIo, name);
        if (beingOpened != nullptr) {
            file->instance = ++instances;
        } else {
            if (const auto block = findSuperblock(descriptor.get()))
                file->source.members = Members::of(name, descriptor.get(), *block);
            openSources().insert(file.get());
        }
        file->source.version =
            file->source.members ? file->source.members->version() : FileVersion::of(descriptor.get());
        return file.release();
    } catch (...) {
        report(currentError().what());
        return nullptr;
    }
}

herr_t closeFile(H5FD_t* base) noexcept {
    const std::unique_ptr<DriverFile> file(static_cast<DriverFile*>(base));
    release(*file);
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
    // libhdf5 goes on only if the driver has the name of the one that wrote the members.
    if (file.source.members) file.cls = &driverFor(file.source.members.get());

    const bool reopens = !file.descriptor;
    if (!holdDescriptor(file)) return report(std::strerror(errno));
    if (reopens && !FileVersion::of(file.descriptor.get()).isSameFile(file.source.version)) {
        release(file);
        return report("the file was replaced while it was open");
    }
    if (!Gate::admitRead(file.source.path, address, size)) return -1;
    try {
        const std::span to(static_cast<std::byte*>(buffer), size);
        const std::size_t done = file.source.read(file.descriptor.get(), address, to);
        if (done < size && !file.source.members && address + done < file.source.version.size)
            return report("the file was cut short while it was open");
        // libhdf5 guesses the length of metadata, and may guess too much.
        std::ranges::fill(to.subspan(done), std::byte{});
        if (const auto witness = file.source.witness.lock(); witness && isValues && Gate::isReadingValues())
            witness->noteBytes(address, to.first(done));
        return 0;
    } catch (...) {
        return report(currentError().what());
    }
}

H5FD_class_t describeDriver(const char* name) {
    H5FD_class_t driver{};
    identifyDriver(driver);
    driver.name = name;
    driver.maxaddr = HADDR_MAX;
    driver.fc_degree = H5F_CLOSE_WEAK;
    driver.open = openFile;
    driver.close = closeFile;
    driver.cmp = compareFiles;
    driver.read = readFile;
    driver.write = [](H5FD_t*, H5FD_mem_t, hid_t, haddr_t, std::size_t, const void*) {
        return report("the file is open for reading only");
    };
    driver.query = [](const H5FD_t* file, unsigned long* flags) {
        *flags = H5FD_FEAT_ACCUMULATE_METADATA | H5FD_FEAT_DATA_SIEVE | H5FD_FEAT_SUPPORTS_SWMR_IO |
                 H5FD_FEAT_POSIX_COMPAT_HANDLE;
        // With this libhdf5 requires the root group to lie in the same member as the superblock.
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
    // With this libhdf5 also looks for virtual sources beside the target of a symbolic link.
    driver.get_handle = [](H5FD_t* base, hid_t, void** handle) {
        auto& file = *static_cast<DriverFile*>(base);
        if (!holdDescriptor(file)) return report(std::strerror(errno));
        file.lentDescriptor = file.descriptor.get();
        *handle = &file.lentDescriptor;
        return 0;
    };
    // libhdf5 heeds a writer's mark in the superblock only if the driver can lock.
    driver.lock = [](H5FD_t*, hbool_t) { return 0; };
    driver.unlock = [](H5FD_t*) { return 0; };
    return driver;
}

const H5FD_class_t& driverFor(const Members* members) {
    static const std::array kDrivers{describeDriver("h5prism"), describeDriver("family"),
                                     describeDriver("multi")};
    return kDrivers.at(members == nullptr ? 0 : members->isFamily() ? 1 : 2);
}

} // namespace

void useReadOnlyDriver(std::int64_t fileAccess) {
    static const hid_t id = H5FDregister(&driverFor(nullptr));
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

std::optional<std::int64_t> unlessLargeVirtual(const std::function<std::int64_t()>& open) {
    largeHeaps = LargeHeaps::Refuse;
    const hid_t opened = open();
    const bool refused = std::exchange(largeHeaps, LargeHeaps::Read) == LargeHeaps::Refused;
    return refused && opened < 0 ? std::nullopt : std::optional(opened);
}

} // namespace h5prism::hdf5
