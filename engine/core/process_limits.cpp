#include "engine/core/process_limits.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace h5prism {
namespace {

namespace fs = std::filesystem;

/// Where a hierarchy of control groups is mounted.
struct Mount {
    std::string controllers; ///< With commas between them. Empty for version 2.
    fs::path group;          ///< The group that appears at `folder`: in a container, often its own.
    fs::path folder;
};

std::vector<Mount> listMounts(const fs::path& root) {
    std::vector<Mount> mounts;
    std::ifstream table(root / "proc/self/mountinfo");
    for (std::string line; std::getline(table, line);) {
        if (line.find(" - cgroup") == std::string::npos) continue;
        std::istringstream text(line);
        const std::vector<std::string> words(std::istream_iterator<std::string>(text), {});
        if (words.size() < 5) continue;
        const bool isVersion2 = line.find(" - cgroup2 ") != std::string::npos;
        mounts.push_back(
            {isVersion2 ? "" : words.back(), words[3], root / fs::path(words[4]).relative_path()});
    }
    return mounts;
}

bool lists(const std::string& list, const std::string& item) {
    return (',' + list + ',').find(',' + item + ',') != std::string::npos;
}

/// A file that is missing, or says "max" or -1, sets no limit.
void applyGroup(const fs::path& folder, ProcessLimits& limits) {
    for (const char* name : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
        if (std::int64_t bytes = 0; std::ifstream(folder / name) >> bytes && bytes > 0)
            limits.memory = std::min<std::uint64_t>(limits.memory, bytes);
    }
    std::int64_t quota = 0;
    std::int64_t period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
        std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
        std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0)
        limits.cores = static_cast<unsigned>(std::min<std::int64_t>(limits.cores, (quota - 1) / period + 1));
}

unsigned allowedCores() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return std::max(1U, std::thread::hardware_concurrency());
    return static_cast<unsigned>(CPU_COUNT(&allowed));
}

/// What `ulimit -v` and `ulimit -d` leave beyond what the program has mapped so far.
std::uint64_t unusedAddressSpace() {
    std::uint64_t unused = UINT64_MAX;
    // These are the columns of /proc/self/statm that each limit applies to.
    for (const auto& [resource, column] : {std::pair(RLIMIT_AS, 0), std::pair(RLIMIT_DATA, 5)}) {
        rlimit limit{};
        if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
        std::ifstream usage("/proc/self/statm");
        std::uint64_t pages = 0;
        for (int at = 0; at <= column; ++at) usage >> pages;
        // Rounded, so that the budget, and the plans that follow from it, are the same from run to run.
        constexpr std::uint64_t kStep = 64U << 20;
        const std::uint64_t used = (pages * sysconf(_SC_PAGESIZE) / kStep + 1) * kStep;
        const std::uint64_t all = limit.rlim_cur;
        unused = std::min(unused, std::max(all - std::min(all, used), all / 8));
    }
    return unused;
}

ProcessLimits& limitsAtStart() {
    static ProcessLimits limits = ProcessLimits::now();
    return limits;
}

} // namespace

ProcessLimits ProcessLimits::ofControlGroups(const fs::path& root) {
    ProcessLimits limits;
    const std::vector<Mount> mounts = listMounts(root);
    std::ifstream groups(root / "proc/self/cgroup");
    // Each line is "number:controllers:/group".
    for (std::string number, controllers, group;
         std::getline(std::getline(std::getline(groups, number, ':'), controllers, ':'), group);) {
        if (!controllers.empty() && !lists(controllers, "memory") && !lists(controllers, "cpu")) continue;
        for (const Mount& mount : mounts) {
            if (!lists(mount.controllers, controllers.substr(0, controllers.find(',')))) continue;
            fs::path folder = mount.folder;
            applyGroup(folder, limits);
            for (const fs::path& name : fs::path(group).lexically_relative(mount.group)) {
                if (name == "." || name == "..") break;
                applyGroup(folder /= name, limits);
            }
        }
    }
    return limits;
}

ProcessLimits ProcessLimits::now() {
    // Each thread maps a stack, and the allocator 64 MiB for it. A quarter of the address space may go to
    // that.
    constexpr std::uint64_t kAddressesPerThread = 72U << 20;
    const ProcessLimits groups = ofControlGroups();
    const std::uint64_t addresses = unusedAddressSpace();
    const auto installed = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    return {std::min({installed, groups.memory, addresses}),
            static_cast<unsigned>(std::clamp<std::uint64_t>(addresses / 4 / kAddressesPerThread, 1,
                                                            std::min(allowedCores(), groups.cores)))};
}

const ProcessLimits& ProcessLimits::atStart() { return limitsAtStart(); }

void ProcessLimits::impose() const { limitsAtStart() = *this; }

} // namespace h5prism
