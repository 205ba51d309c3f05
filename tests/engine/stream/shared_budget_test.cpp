// Large jobs side by side, against the memory that the system says the process holds.

#include "engine/core/engine.hpp"
#include "engine/core/freed_memory.hpp"
#include "engine/datasets/contract/contract.hpp"
#include "engine/datasets/convert/convert.hpp"
#include "engine/datasets/measure/compare.hpp"
#include "engine/datasets/measure/stats.hpp"
#include "engine/datasets/sum.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/resident.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

#include <fstream>
#include <future>

namespace h5prism::test {
namespace {

using stream::Array;

constexpr std::uint64_t kBudget = 64U << 20;
constexpr std::uint64_t kFrames = 24;
constexpr std::uint64_t kSide = 1024;

/// One of the sizes in /proc/self/status, in bytes.
std::uint64_t statusOf(const std::string& key) {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != key;) {
    }
    std::uint64_t kibibytes = 0;
    status >> kibibytes;
    return kibibytes << 10;
}

/// The parameter has a letter for each job: s sums, t takes statistics, c compares, v converts, x contracts,
/// and k sums a few frames at a time, which fills the cache.
class SharedBudget : public testing::TestWithParam<std::string> {
protected:
    /// Two stacks of ones, each half as large again as the budget, with 4 MiB in a chunk.
    static void SetUpTestSuite() {
        folder.emplace();
        const Id h5 = createFile(*folder / "in.h5");
        const Id creation = chunked({1, kSide, kSide});
        ok(H5Pset_deflate(creation, 1));
        writeDataset(h5, "a", {kFrames, kSide, kSide}, std::vector<float>(kFrames * kSide * kSide, 1),
                     creation);
        ok(H5Ocopy(h5, "a", h5, "b", H5P_DEFAULT, H5P_DEFAULT));
    }
    static void TearDownTestSuite() { folder.reset(); }

    /// Runs a job on the first frames, and checks its result.
    static void run(char kind, std::uint64_t frames, int number) {
        const Job job{{.device = Device::cpu(), .memory = kBudget}};
        const std::string slice = "[:" + std::to_string(frames) + "]";
        const Source a{*folder / "in.h5", "/a" + slice};
        const Source b{*folder / "in.h5", "/b" + slice};
        if (kind == 's') {
            const datasets::Sums sums = datasets::sum(Array::open(a), {{{1, 2}}}, job);
            EXPECT_THAT(sums.results[0].values<double>(), testing::Each(kSide * kSide));
        } else if (kind == 'k') {
            for (std::uint64_t first = 0; first + 4 <= frames; first += 4) {
                const Array some = Array::open(b).sliced({{first, 4}, {0, kSide}, {0, kSide}});
                EXPECT_EQ(datasets::sum(some, {{{0, 1, 2}}}, job).results[0].values<double>()[0],
                          4 * kSide * kSide);
            }
        } else if (kind == 't') {
            EXPECT_EQ(datasets::statistics(Array::open(b), ComplexPart::Abs, job).statistics.mean, 1);
        } else if (kind == 'c') {
            EXPECT_EQ(datasets::compare(Array::open(a), Array::open(b), {}, job).bytes,
                      2 * frames * kSide * kSide * sizeof(float));
        } else if (kind == 'v') {
            const Destination out{*folder / (std::to_string(number) + ".h5"), "/x", true};
            EXPECT_EQ(datasets::convert(hdf5::locate(a), {.to = DType::Int16}, out, job).extents[0], frames);
        } else {
            const HostTensor dots =
                datasets::contract("fij,fij->f", {Array::open(a), Array::open(b)}, {}, job);
            EXPECT_THAT(dots.values<float>(), testing::Each(kSide * kSide));
        }
    }

    static inline std::optional<TempFolder> folder;
};

TEST_P(SharedBudget, HoldsFourLargeJobsAtOnce) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    GTEST_SKIP() << "A sanitizer holds on to freed memory";
#endif
    // Code that is loaded and libraries that start are not part of the budget.
    {
        const ReturnFreedMemory returning;
        for (const char kind : GetParam()) run(kind, 1, 0);
        stream::releaseResident();
    }
    if (!(std::ofstream("/proc/self/clear_refs") << "5" << std::flush))
        GTEST_SKIP() << "This system cannot measure a new peak";
    const std::uint64_t before = statusOf("VmRSS:");

    std::vector<std::future<void>> jobs;
    for (const char kind : GetParam())
        jobs.push_back(std::async(std::launch::async, run, kind, kFrames, static_cast<int>(jobs.size())));
    for (std::future<void>& job : jobs) job.get();
    EXPECT_LE(statusOf("VmHWM:") - before, kBudget);
    EXPECT_EQ(engine().reserved(Device::cpu()), 0);
}

INSTANTIATE_TEST_SUITE_P(, SharedBudget, testing::Values("stcv", "xxxx", "vvvv", "xkcx", "kxvt"),
                         [](const auto& test) { return test.param; });

// Jobs that share an array also share the lock of its mask.
TEST(FullBudget, DoesNotHoldUpTheReadingOfAMask) {
    const TempFolder folder;
    const std::string file = folder / "run.h5";
    {
        const Id h5 = createFile(file);
        const Id creation = chunked({kSide, kSide});
        ok(H5Pset_deflate(creation, 1));
        writeDataset(h5, "d/data", {2, kSide, kSide}, std::vector<std::uint8_t>(2 * kSide * kSide));
        writeDataset(h5, "d/pixel_mask", {kSide, kSide}, std::vector<std::uint32_t>(kSide * kSide, 1),
                     creation);
        const Id text = H5Tcopy(H5T_C_S1);
        ok(H5Tset_size(text, sizeof "NXdetector"));
        writeAttribute(h5, "d", "NX_class", text, {}, "NXdetector");
    }
    const Job job{{.device = Device::cpu(), .memory = kBudget}};
    const Array frames = Array::open(Source{file, "/d/data"});
    Reservation all = engine().reserve(Device::cpu(), kBudget, kBudget, job);
    auto mask = std::async(std::launch::async, [&] { return stream::fixedMaskOf(frames, job); });
    while (engine().waiting() == 0 && mask.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
        std::this_thread::yield();
    EXPECT_EQ(engine().waiting(), 0);
    all = {};
    EXPECT_TRUE(mask.get().has_value());
}

} // namespace
} // namespace h5prism::test
