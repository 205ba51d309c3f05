#include "engine/hdf5/write/write_driver.hpp"

#include "engine/core/error.hpp"
#include "engine/hdf5/file/draft.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/write/new_types.hpp"

#include <algorithm>
#include <limits>
#include <new>

namespace h5prism::hdf5 {
namespace {

constexpr hsize_t kAlignedFromBytes = 4 << 20;
constexpr hsize_t kPageBytes = 4096;

struct DriverFile : H5FD_t {
    WriteDriver* driver = nullptr;
    haddr_t endOfAddresses = 0;
};

DriverFile& fileOf(H5FD_t* base) { return *static_cast<DriverFile*>(base); }
const DriverFile& fileOf(const H5FD_t* base) { return *static_cast<const DriverFile*>(base); }

/// Set only during WriteDriver::open, so that an external link cannot lead libhdf5 to a second file.
WriteDriver* opening = nullptr;

haddr_t sizeOf(const WriteDriver& driver) {
    return driver.draft != nullptr ? driver.draft->end()
                                   : lseek(driver.replacement.descriptor(), 0, SEEK_END);
}

void writeBytes(const WriteDriver& driver, haddr_t address, std::span<const std::byte> bytes) {
    if (driver.draft == nullptr) return driver.replacement.writeAt(address, bytes);
    const std::uint64_t position = driver.draft->reserve(bytes.size());
    driver.replacement.writeAt(position, bytes);
    driver.draft->patch(address, bytes.size(), position);
}

template <class Change>
herr_t change(H5FD_t* file, const Change& apply) noexcept {
    WriteDriver& driver = *fileOf(file).driver;
    Gate::step();
    try {
        if (!driver.failure && !driver.abandoned) apply(driver);
    } catch (...) {
        driver.failure = std::current_exception();
    }
    return 0;
}

herr_t readFile(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t address, std::size_t size,
                void* buffer) noexcept {
    Gate::step();
    auto* to = static_cast<char*>(buffer);
    if (WriteDriver& driver = *fileOf(file).driver; driver.draft != nullptr) {
        try {
            std::fill(to + driver.draft->readAt(address, std::as_writable_bytes(std::span(to, size))),
                      to + size, 0);
            return 0;
        } catch (...) {
            if (!driver.failure) driver.failure = std::current_exception();
            return -1;
        }
    }
    for (std::size_t done = 0; done < size;) {
        const ssize_t count =
            pread(fileOf(file).driver->replacement.descriptor(), to + done, size - done, address + done);
        if (count < 0) return -1;
        if (count == 0) std::fill(to + done, to + size, 0);
        done = count == 0 ? size : done + count;
    }
    return 0;
}

H5FD_class_t describeDriver() {
    H5FD_class_t driver{};
    identifyDriver(driver);
    driver.name = "h5prism_writer";
    driver.maxaddr = std::numeric_limits<off_t>::max();
    driver.fc_degree = H5F_CLOSE_WEAK;
    driver.open = [](const char*, unsigned, hid_t, haddr_t) -> H5FD_t* {
        return opening != nullptr ? new (std::nothrow) DriverFile{{}, opening} : nullptr;
    };
    driver.close = [](H5FD_t* file) {
        delete &fileOf(file);
        return 0;
    };
    driver.cmp = [](const H5FD_t* first, const H5FD_t* second) {
        return fileOf(first).driver == fileOf(second).driver              ? 0
               : std::less{}(fileOf(first).driver, fileOf(second).driver) ? -1
                                                                          : 1;
    };
    // No sieve and no accumulator: they would write stale bytes over data that went past libhdf5.
    driver.query = [](const H5FD_t*, unsigned long* flags) {
        *flags =
            H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA | H5FD_FEAT_DEFAULT_VFD_COMPATIBLE;
        return 0;
    };
    driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t) { return fileOf(file).endOfAddresses; };
    driver.set_eoa = [](H5FD_t* file, H5FD_mem_t, haddr_t address) {
        fileOf(file).endOfAddresses = address;
        return 0;
    };
    driver.get_eof = [](const H5FD_t* file, H5FD_mem_t) -> haddr_t { return sizeOf(*fileOf(file).driver); };
    driver.read = readFile;
    driver.write = [](H5FD_t* file, H5FD_mem_t, hid_t, haddr_t address, std::size_t size, const void* bytes) {
        return change(file, [&](const WriteDriver& to) {
            writeBytes(to, address, {static_cast<const std::byte*>(bytes), size});
        });
    };
    driver.truncate = [](H5FD_t* file, hid_t, hbool_t) {
        return change(file, [&](const WriteDriver& to) {
            if (to.draft != nullptr) to.draft->resize(fileOf(file).endOfAddresses);
            else to.replacement.resize(fileOf(file).endOfAddresses);
        });
    };
    const H5FD_mem_t freeLists[] = H5FD_FLMAP_DICHOTOMY; // As in libhdf5's default driver.
    std::ranges::copy(freeLists, driver.fl_map);
    return driver;
}

} // namespace

Handle WriteDriver::open(bool newestFormat, Handle creation) {
    requireHdf5Name(path());
    static const H5FD_class_t driver = describeDriver();
    static const hid_t driverId = check(H5FDregister(&driver), Status::Internal, "register the driver for");
    const Handle access = ownCreated(H5Pcreate(H5P_FILE_ACCESS));
    checkCreation(H5Pset_driver(access.get(), driverId, nullptr));
    // The format of 1.8 is the first to hold attributes past 64 KiB.
    checkCreation(H5Pset_libver_bounds(access.get(), H5F_LIBVER_V18,
                                       newestFormat ? H5F_LIBVER_LATEST : H5F_LIBVER_V110));
    const bool isMadeForFormat = !creation.valid();
    if (isMadeForFormat) creation = creationPropertiesFor(format, H5P_FILE_CREATE);
    // libhdf5 refuses an alignment that is larger than a new file's header.
    hsize_t headerBytes = 0;
    checkCreation(H5Pget_userblock(creation.get(), &headerBytes));
    if (headerBytes == 0) checkCreation(H5Pset_alignment(access.get(), kAlignedFromBytes, kPageBytes));

    const char* name = path().c_str();
    const bool isNew = sizeOf(*this) == 0;
    opening = this;
    const hid_t id = isNew ? H5Fcreate(name, H5F_ACC_TRUNC, creation.get(), access.get())
                           : H5Fopen(name, H5F_ACC_RDWR, access.get());
    opening = nullptr;
    Handle file = own(id, Status::WriteFailed, "write");
    if (isNew && isMadeForFormat) {
        const std::string header = fileHeader(format);
        replacement.writeAt(0, std::as_bytes(std::span(header)));
        markNewFile(format, file.get());
    }
    return file;
}

const std::string& WriteDriver::path() const { return draft != nullptr ? draft->path() : replacement.path(); }

} // namespace h5prism::hdf5
