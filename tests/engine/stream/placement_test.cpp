#include "engine/core/error.hpp"
#include "engine/core/log.hpp"
#include "engine/datasets/sum.hpp"
#include "engine/device/devices.hpp"
#include "engine/stream/cost_model.hpp"
#include "engine/stream/pass.hpp"
#include "engine/stream/resident.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gmock/gmock.h>

namespace h5prism::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::HasSubstr;

class Placement : public testing::Test {
protected:
    void SetUp() override {
        writeDataset(createFile(folder / "x.h5"), "x", {64, 512, 512}, std::vector<float>(1U << 24, 1));
        setLogger(LogLevel::Info,
                  [this](LogLevel, std::string_view, std::string_view line) { lines.emplace_back(line); });
    }
    void TearDown() override {
        setLogger(LogLevel::Off, {});
        stream::releaseResident();
    }

    Device sumAndCheck(bool repeated, const Job& job = {}) const {
        const datasets::Sums sums =
            datasets::sum(stream::Array::open({folder / "x.h5", "/x"}),
                          datasets::SumOptions{.axisSets = {{0}}, .repeated = repeated}, job);
        EXPECT_THAT(sums.results[0].values<double>(), Each(64));
        return sums.device;
    }

    static std::vector<device::Memory> takeAllGpuMemory() {
        std::vector<device::Memory> taken;
        for (std::uint64_t size = 1ULL << 34; size >= 1U << 20;) {
            try {
                taken.emplace_back(Device::gpu(), size);
            } catch (const Error&) {
                size /= 2;
            }
        }
        return taken;
    }

    TempFolder folder;
    std::vector<std::string> lines;
};

TEST_F(Placement, ASmallJobStaysOnTheCpuAndSaysWhy) {
    const std::string reason = device::gpuCount() == 0 ? device::whyNoGpu() : "the work is less";
    const stream::Array row = stream::Array::open({folder / "x.h5", "/x[0, 0]"});
    EXPECT_EQ(datasets::sum(row, datasets::SumOptions{.axisSets = {{0}}}, {}).device, Device::cpu());
    EXPECT_THAT(lines, Contains(HasSubstr("Using cpu: " + reason)));
}

struct PretendedGpu : stream::GpuStanding {
    [[nodiscard]] bool areCounted() const override { return true; }
    [[nodiscard]] std::string whyAbsent() const override { return {}; }
    [[nodiscard]] std::vector<DeviceProperties> gpus() const override {
        std::vector all{stream::bestLikelyGpu()};
        all.front().device = Device::gpu();
        return all;
    }
    [[nodiscard]] std::uint64_t budget(Device /*gpu*/, const Job& /*job*/) const override {
        ++starts;
        if (refusal) throw Error(*refusal);
        return freeBytes;
    }
    [[nodiscard]] bool hasFaulted() const override { return isFaulted; }
    [[nodiscard]] Clock::time_point now() const override { return time; }

    /// Of work that would pay on a GPU.
    Device place(bool failsOnGpu = false) {
        const auto run = [&](const stream::Pass& pass) {
            if (pass.device().isGpu() && failsOnGpu) throw Error(Status::GpuError, "no such kernel");
        };
        return stream::Pass::run({.flops = 1e15}, {}, run, *this);
    }

    std::optional<Error> refusal;
    std::uint64_t freeBytes = 1U << 30;
    bool isFaulted = false;
    Clock::time_point time = Clock::now();
    mutable int starts = 0;
};

TEST_F(Placement, AGpuThatDoesNotStartIsSetAsideForAWhile) {
    for (const Error& refusal :
         {Error(Status::GpuError, "busy"), Error(Status::AllocationFailed, "no room")}) {
        PretendedGpu gpu;
        gpu.refusal = refusal;
        EXPECT_EQ(gpu.place(), Device::cpu());
        EXPECT_EQ(gpu.place(), Device::cpu());
        EXPECT_EQ(gpu.starts, 1);
        EXPECT_EQ(lines.back(), std::string("Using cpu: ") + refusal.what());
        gpu.refusal.reset();
        gpu.time += std::chrono::minutes(2);
        EXPECT_EQ(gpu.place(), Device::gpu());
    }
}

TEST_F(Placement, AFullGpuIsPassedOver) {
    PretendedGpu gpu;
    gpu.freeBytes = 1U << 20;
    EXPECT_EQ(gpu.place(), Device::cpu());
    EXPECT_THAT(lines.back(), HasSubstr("the GPU is full"));
}

TEST_F(Placement, TheCpuTakesOverFromAGpuThatFailsUnlessItFaulted) {
    PretendedGpu failing;
    EXPECT_EQ(failing.place(true), Device::cpu());
    EXPECT_EQ(lines.back(), "no such kernel; finishing on the CPU");
    PretendedGpu faulted;
    faulted.isFaulted = true;
    EXPECT_THROW(faulted.place(true), Error);
}

TEST_F(Placement, RepeatedWorkGoesToTheGpuAndLaterWorkFollowsIt) {
    H5PRISM_SKIP_WITHOUT_GPU();
    EXPECT_EQ(sumAndCheck(true), Device::gpu());
    EXPECT_EQ(sumAndCheck(false), Device::gpu());
    EXPECT_THAT(lines, Contains(HasSubstr("already there")));
}

TEST_F(Placement, WhenTheGpuRunsOutOfMemoryTheJobFinishesOnTheCpu) {
    H5PRISM_SKIP_WITHOUT_GPU();
    std::vector<device::Memory> taken;
    std::vector<std::uint64_t> budgets;
    const Device finished = stream::Pass::run({.flops = 1e15}, {}, [&](const stream::Pass& pass) {
        if (budgets.empty()) taken = takeAllGpuMemory(); // As if another program had just started.
        budgets.push_back(pass.memory());
        const device::Memory needed(pass.device(), 64U << 20);
    });
    EXPECT_EQ(finished, Device::cpu());
    ASSERT_GE(budgets.size(), 3);
    EXPECT_LT(budgets[1], budgets[0]);
    EXPECT_THAT(lines, Contains(HasSubstr("finishing on the CPU")));
}

} // namespace
} // namespace h5prism::test
