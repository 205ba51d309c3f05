#include "engine/datasets/convert/write.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

namespace {
std::atomic<int> syncs = 0;
}

/// Takes the place of the C library's function in this program, to count its calls.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's is a reserved name.
extern "C" int fsync(int descriptor) {
    ++syncs;
    return static_cast<int>(syscall(SYS_fsync, descriptor));
}

namespace h5prism::test {
namespace {

int syncsOfWriting(const Destination& destination) {
    const int before = syncs;
    datasets::write(datasets::asTensor(std::array{1.0, 2.0}, {2}), destination);
    EXPECT_THAT(readDataset<double>(destination.file, destination.path), testing::ElementsAre(1, 2));
    return syncs - before;
}

TEST(Durability, OnlyANewTemporaryFileSkipsTheWaitForTheDisk) {
    const TempFolder folder;
    constexpr int kFileAndFolder = 2;
    EXPECT_EQ(syncsOfWriting({folder / "kept.h5", "/x"}), kFileAndFolder);
    EXPECT_EQ(syncsOfWriting({.file = folder / "kept.h5", .path = "/y", .isTemporary = true}),
              kFileAndFolder);

    struct statfs disk{};
    ASSERT_EQ(statfs(folder.path().c_str(), &disk), 0);
    if (disk.f_type != EXT4_SUPER_MAGIC && disk.f_type != TMPFS_MAGIC && disk.f_type != OVERLAYFS_SUPER_MAGIC)
        GTEST_SKIP() << "The temporary folder may be on a network disk, where every file is synced";
    EXPECT_EQ(syncsOfWriting({.file = folder / "scratch.h5", .path = "/x", .isTemporary = true}), 0);
}

} // namespace
} // namespace h5prism::test
