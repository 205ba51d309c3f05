// What the engine keeps of files that change or are closed.

#include "engine/hdf5/file/kept_files.hpp"

#include "engine/core/engine.hpp"
#include "engine/datasets/browse/browse.hpp"
#include "engine/datasets/sum.hpp"
#include "engine/hdf5/file/attempt.hpp"
#include "engine/hdf5/objects/object.hpp"
#include "engine/stream/resident.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <set>

namespace h5prism::test {
namespace {

namespace fs = std::filesystem;
using testing::Contains;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr std::uint64_t kCount = 1U << 20;
constexpr std::uint64_t kBytes = kCount * sizeof(std::int64_t);

std::uint64_t cachedBytes() { return engine().cache().bytes(Device::cpu()); }

std::uint64_t residentBytes() {
    std::uint64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    return pages * sysconf(_SC_PAGESIZE);
}

class KeptFiles : public testing::Test {
protected:
    KeptFiles() { stream::releaseResident(); }

    /// Ones, in chunks that are worth keeping and fill a page of the cache each.
    static void writeOnes(hid_t h5, const std::string& name, std::uint64_t count = kCount) {
        const Id creation = chunked({kCount / 2});
        ok(H5Pset_deflate(creation, 1));
        writeDataset(h5, name, {count}, std::vector<std::int64_t>(count, 1), creation);
    }

    /// `converts` makes a mapping that only libhdf5 can read.
    void writeVirtual(const std::string& name, bool converts) const {
        const Id creation = H5Pcreate(H5P_DATASET_CREATE);
        ok(H5Pset_virtual(creation, makeSpace({kCount}), "a.h5", "x", makeSpace({kCount})));
        const Id h5 = createFile(folder / name);
        writeDataset(h5, "x", converts ? H5T_NATIVE_INT32 : H5T_NATIVE_INT64, {kCount}, nullptr, creation);
        ok(H5Lcreate_external("linked.h5", "x", h5, "link", H5P_DEFAULT, H5P_DEFAULT));
    }

    void addDataset(const std::string& name) const {
        writeDataset(Id(H5Fopen(file.c_str(), H5F_ACC_RDWR, H5P_DEFAULT)), name, {1}, std::vector{1});
    }

    static std::int64_t total(const Source& source) {
        const Job job{{.device = Device::cpu()}};
        return datasets::sum(stream::Array::open(source), {{{0}}}, job).results[0].values<std::int64_t>()[0];
    }

    /// The files in the folder of which this process has a descriptor.
    [[nodiscard]] std::set<std::string> openFiles() const {
        std::set<std::string> names;
        for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd")) {
            std::error_code gone;
            const fs::path target = fs::read_symlink(entry, gone);
            if (target.parent_path() == fs::canonical(folder / ".")) names.insert(target.filename());
        }
        return names;
    }

    TempFolder folder;
    std::string file = folder / "a.h5";
};

TEST_F(KeptFiles, AFileThatIsAppendedToIsKeptOnlyOnce) {
    writeOnes(createFile(file), "x");
    for (int round = 0; round < 5; ++round) {
        addDataset("more" + std::to_string(round));
        EXPECT_EQ(total({file, "/x"}), kCount);
        EXPECT_GT(cachedBytes(), kBytes);
        EXPECT_LT(cachedBytes(), kBytes * 3 / 2);
    }
}

TEST_F(KeptFiles, ASwmrFileThatGrowsIsKeptOnlyOnce) {
    const Id access = H5Pcreate(H5P_FILE_ACCESS);
    ok(H5Pset_libver_bounds(access, H5F_LIBVER_LATEST, H5F_LIBVER_LATEST));
    const Id h5 = createFile(file, H5P_DEFAULT, access);
    writeOnes(h5, "x");
    const hsize_t none = 0, unlimited = H5S_UNLIMITED;
    const Id log = H5Dcreate2(h5, "log", H5T_NATIVE_INT64, Id(H5Screate_simple(1, &none, &unlimited)),
                              H5P_DEFAULT, chunked({1}), H5P_DEFAULT);
    ok(H5Fstart_swmr_write(h5));
    for (hsize_t size = 1; size <= 5; ++size) {
        ok(H5Dset_extent(log, &size));
        ok(H5Dwrite(log, H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                    std::vector<std::int64_t>(size, 2).data()));
        ok(H5Dflush(log));
        EXPECT_EQ(total({file, "/log"}), 2 * size);
        EXPECT_EQ(total({file, "/x"}), kCount);
        EXPECT_GT(cachedBytes(), kBytes);
        EXPECT_LT(cachedBytes(), kBytes * 3 / 2);
    }
}

TEST_F(KeptFiles, WhatASecondAttemptReadEndsWithIt) {
    writeOnes(createFile(file), "x");
    int attempts = 0;
    hdf5::runBesideWriters({}, [&] {
        const stream::Array array = stream::Array::open({file, "/x"});
        addDataset("more" + std::to_string(++attempts));
        std::ignore = datasets::sum(array, {{{0}}});
    });
    EXPECT_EQ(attempts, 2);
    EXPECT_LT(cachedBytes(), kBytes / 8);
}

TEST_F(KeptFiles, AskingForTheVersionDropsAFileThatWasReplacedOrDeleted) {
    for (const bool isReplaced : {true, false}) {
        writeOnes(createFile(file), "x");
        EXPECT_EQ(total({file, "/x"}), kCount);
        std::ignore = datasets::readTable({file, "/x"}, {.rowAxis = 0, .rows = 10, .columns = 1}, {});
        std::ignore = hdf5::currentVersion(file);
        EXPECT_THAT(openFiles(), ElementsAre("a.h5"));

        fs::remove(file);
        if (isReplaced) writeOnes(createFile(file), "y");
        std::ignore = hdf5::currentVersion(file);
        EXPECT_EQ(cachedBytes(), 0);
        EXPECT_THAT(openFiles(), IsEmpty());
    }
}

TEST_F(KeptFiles, ClosingAFileDropsThoseThatItLedToAndNoOther) {
    for (const char* name : {"a.h5", "linked.h5", "other.h5"}) writeOnes(createFile(folder / name), "x");
    writeVirtual("master.h5", false);
    EXPECT_EQ(total({folder / "other.h5", "/x"}), kCount);
    const std::uint64_t otherBytes = cachedBytes();
    for (const char* path : {"/x", "/link"}) EXPECT_EQ(total({folder / "master.h5", path}), kCount);
    std::ignore = datasets::walk({folder / "master.h5", "/"}, true, {});
    EXPECT_THAT(openFiles(), Contains("linked.h5"));

    hdf5::closeFile(folder / "master.h5");
    EXPECT_EQ(cachedBytes(), otherBytes);
    EXPECT_THAT(openFiles(), ElementsAre("other.h5"));
    EXPECT_EQ(total({folder / "master.h5", "/x"}), kCount);
    EXPECT_GT(cachedBytes(), otherBytes + kBytes);
}

TEST_F(KeptFiles, ClosingASourceDropsWhatAVirtualDatasetKeptOfIt) {
    writeOnes(createFile(file), "x");
    for (const bool converts : {false, true}) {
        writeVirtual("master.h5", converts);
        EXPECT_EQ(total({folder / "master.h5", "/x"}), kCount);
        {
            const hdf5::Object dataset = hdf5::resolve({folder / "master.h5", "/x"}).object;
            std::vector<std::int64_t> values(kCount);
            ok(H5Dread(dataset.id(), H5T_NATIVE_INT64, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
            hdf5::keepOpen(dataset, 0); // libhdf5 now holds the source too.
        }
        hdf5::closeFile(file);
        EXPECT_LT(cachedBytes(), kBytes / 8);
        EXPECT_THAT(openFiles(), ElementsAre("master.h5"));
    }
}

TEST_F(KeptFiles, ClosingGivesTheMemoryBackToTheSystem) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "A sanitizer holds on to freed memory";
#endif
    writeOnes(createFile(file), "x", 8 * kCount);
    for (int round = 0; round < 2; ++round) { // The allocator learns to hold on to blocks of that size.
        EXPECT_EQ(total({file, "/x"}), 8 * kCount);
        const std::uint64_t before = residentBytes();
        hdf5::closeFile(file);
        EXPECT_LT(residentBytes(), before - 6 * kBytes);
    }
}

} // namespace
} // namespace h5prism::test
