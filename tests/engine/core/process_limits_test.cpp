#include "engine/core/process_limits.hpp"

#include "tests/support/temp_folder.hpp"

#include <gtest/gtest.h>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

namespace h5prism::test {
namespace {

class ControlGroups : public testing::Test {
protected:
    void write(const std::string& name, const std::string& text) const {
        const std::filesystem::path file = root() / name;
        std::filesystem::create_directories(file.parent_path());
        std::ofstream(file) << text << '\n';
    }
    [[nodiscard]] std::filesystem::path root() const { return folder_ / "root"; }
    [[nodiscard]] ProcessLimits limits() const { return ProcessLimits::ofControlGroups(root()); }

private:
    TempFolder folder_;
};

TEST_F(ControlGroups, SetNoLimitWhereThereAreNone) {
    EXPECT_EQ(limits().memory, UINT64_MAX);
    EXPECT_EQ(limits().cores, UINT32_MAX);
}

TEST_F(ControlGroups, OfVersion2GiveTheLowestLimitOnTheWayDown) {
    write("proc/self/mountinfo", "25 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                                 "30 25 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate");
    write("proc/self/cgroup", "0::/batch/job:7/task");
    write("sys/fs/cgroup/batch/job:7/task/memory.max", "max");
    write("sys/fs/cgroup/batch/job:7/task/cpu.max", "max 100000");
    write("sys/fs/cgroup/batch/other/memory.max", "10");
    EXPECT_EQ(limits().memory, UINT64_MAX);
    EXPECT_EQ(limits().cores, UINT32_MAX);

    write("sys/fs/cgroup/memory.max", "9000");
    write("sys/fs/cgroup/batch/job:7/memory.max", "4000");
    write("sys/fs/cgroup/batch/cpu.max", "250000 100000");
    EXPECT_EQ(limits().memory, 4000);
    EXPECT_EQ(limits().cores, 3);

    write("sys/fs/cgroup/batch/job:7/task/memory.high", "3000");
    write("sys/fs/cgroup/batch/job:7/task/cpu.max", "1000 100000");
    EXPECT_EQ(limits().memory, 3000);
    EXPECT_EQ(limits().cores, 1);
}

TEST_F(ControlGroups, OfVersion1AreFoundByTheirControllers) {
    write("proc/self/mountinfo", "31 25 0:27 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
                                 "32 25 0:28 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
                                 "33 25 0:29 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
                                 "34 25 0:30 / /cgroups/memory rw - cgroup cgroup rw,memory");
    write("proc/self/cgroup", "7:cpuset:/\n4:memory:/slurm/job_1\n3:cpu,cpuacct:/user\n0::/");
    write("cgroups/memory/memory.limit_in_bytes", "9223372036854771712");
    write("cgroups/memory/slurm/job_1/memory.limit_in_bytes", "5000");
    write("cgroups/memory/user/memory.limit_in_bytes", "10");
    write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1");
    write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000");
    write("sys/fs/cgroup/cpu,cpuacct/user/cpu.cfs_quota_us", "200000");
    write("sys/fs/cgroup/cpu,cpuacct/user/cpu.cfs_period_us", "50000");
    EXPECT_EQ(limits().memory, 5000);
    EXPECT_EQ(limits().cores, 4);
}

TEST_F(ControlGroups, AreFoundWhereAContainerSeesItsOwnGroupAsTheTop) {
    write("proc/self/mountinfo", "34 25 0:30 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory");
    write("proc/self/cgroup", "4:memory:/docker/abc");
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000");
    EXPECT_EQ(limits().memory, 7000);
}

TEST(ResourceLimits, LeaveOnlyWhatIsNotMappedYet) {
    constexpr std::uint64_t kMore = 400U << 20;
    for (const auto& [resource, column] : {std::pair(RLIMIT_AS, 0), std::pair(RLIMIT_DATA, 5)}) {
        std::ifstream usage("/proc/self/statm");
        std::uint64_t pages = 0;
        for (int at = 0; at <= column; ++at) usage >> pages;
        const std::uint64_t used = pages * sysconf(_SC_PAGESIZE);
        if (used > 4 * kMore) GTEST_SKIP() << "A sanitizer or a GPU driver has mapped too much";
        const pid_t child = fork();
        if (child == 0) {
            const rlimit limit{used + kMore, used + kMore};
            setrlimit(resource, &limit);
            const ProcessLimits found = ProcessLimits::now();
            _exit(found.memory <= kMore && found.memory > kMore / 4 * 3 && found.cores == 1 ? 0 : 1);
        }
        int status = -1;
        waitpid(child, &status, 0);
        EXPECT_EQ(status, 0) << "for resource " << resource;
    }
}

} // namespace
} // namespace h5prism::test
