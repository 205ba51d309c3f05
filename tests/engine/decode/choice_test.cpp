// The choice of a device on machines that are only described.

#include "engine/core/error.hpp"
#include "engine/stream/cost_model.hpp"
#include "engine/stream/gpu_shelf.hpp"
#include "engine/stream/placement.hpp"
#include "tests/engine/decode/encoders.hpp"
#include "tests/support/h5_file.hpp"
#include "tests/support/temp_folder.hpp"

#include <gtest/gtest.h>

#include <set>
#include <utility>

namespace h5prism::test {
namespace {

using stream::Array;

DeviceProperties dataCentreGpu(int ordinal) {
    DeviceProperties gpu = stream::bestLikelyGpu();
    gpu.device = Device::gpu(ordinal);
    gpu.totalMemory = 80ULL << 30;
    return gpu;
}

DeviceProperties consumerGpu(int ordinal) {
    return {.device = Device::gpu(ordinal),
            .capabilityMajor = 8,
            .totalMemory = 8ULL << 30,
            .bytesPerSecond = 272e9,
            .float32Flops = 15e12,
            .float64Flops = 15e12 / 64,
            .float64MatrixFlops = 15e12 / 64};
}

struct Machine : stream::GpuStanding {
    Machine(unsigned coreCount, std::vector<DeviceProperties> cards, bool running)
        : coreCount(coreCount), cards(std::move(cards)), running(running), counted(running) {}

    [[nodiscard]] bool areCounted() const override { return counted; }
    [[nodiscard]] std::string whyAbsent() const override {
        counted = true;
        return cards.empty() ? "there is none" : "";
    }
    [[nodiscard]] std::vector<DeviceProperties> gpus() const override { return cards; }
    [[nodiscard]] bool isStarted(Device /*gpu*/) const override { return running; }
    [[nodiscard]] unsigned cores() const override { return coreCount; }
    [[nodiscard]] bool hasFaulted() const override { return false; }
    [[nodiscard]] std::uint64_t budget(Device gpu, const Job& /*job*/) const override {
        if (busy.contains(gpu.ordinal)) throw Error(Status::GpuError, "busy");
        return cards.at(gpu.ordinal).totalMemory;
    }

    Device choose(const stream::Work& work, const Job& job = {}) {
        return stream::chooseDevice(work, job, *this);
    }

    unsigned coreCount;
    std::vector<DeviceProperties> cards;
    bool running;
    mutable bool counted;
    std::set<int> busy;
};

class Choice : public testing::Test {
protected:
    /// The chunks hold nothing that would decode. Only their sizes count.
    Array write(int filter, std::uint64_t chunks, std::uint64_t chunkBytes,
                std::uint64_t storedBytes = 2000) {
        const std::string file = folder / (std::to_string(++files) + ".h5");
        {
            const Id h5 = createFile(file);
            const Id creation = chunked({1, chunkBytes / 2});
            const std::vector<unsigned> parameters =
                filter == hdf5::kBitshuffleFilter ? std::vector{0U, 5U, 2U, 0U, 2U} : std::vector{1U};
            ok(H5Pset_filter(creation, filter, H5Z_FLAG_OPTIONAL, parameters.size(), parameters.data()));
            writeDataset(h5, "x", H5T_NATIVE_UINT16, {chunks, chunkBytes / 2}, nullptr, creation);
            const Id dataset = H5Dopen2(h5, "x", H5P_DEFAULT);
            const Bytes stored(storedBytes);
            for (std::array<hsize_t, 2> origin{}; origin[0] < chunks; ++origin[0])
                ok(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, origin.data(), stored.size(), stored.data()));
        }
        return Array::open({file, "/x"});
    }

    TempFolder folder;
    int files = 0;
};

TEST_F(Choice, ARunningGpuGetsWhatItCanDecode) {
    Machine host(16, {dataCentreGpu(0)}, true);
    EXPECT_EQ(host.choose({{write(hdf5::kDeflateFilter, 512, 512U << 10)}}), Device::gpu());
    EXPECT_EQ(host.choose({{write(hdf5::kBitshuffleFilter, 32, 8U << 20)}}), Device::gpu());
    EXPECT_EQ(host.choose({{write(hdf5::kDeflateFilter, 2, 10'000)}}), Device::cpu());
}

TEST_F(Choice, ExpressionsAndJoinsGoByWhatTheyRead) {
    Machine host(16, {dataCentreGpu(0)}, true);
    const auto choose = [&](const std::string& before, int filter, std::uint64_t chunks,
                            const std::string& after) {
        const std::string operand = '{' + write(filter, chunks, 512U << 10).name() + '}';
        return host.choose({{Array::open('=' + before + operand + after)}});
    };
    EXPECT_EQ(choose("log(", hdf5::kDeflateFilter, 512, " + 1)"), Device::gpu());
    EXPECT_EQ(choose("stack(", hdf5::kDeflateFilter, 512, ")"), Device::gpu());
    EXPECT_EQ(choose("stack(", hdf5::kZstdFilter, 512, ")"), Device::cpu());
    EXPECT_EQ(choose("", hdf5::kDeflateFilter, 1, "[:, :100] + 1"), Device::cpu());
}

TEST_F(Choice, TheCoresJumpOverWhatWasNeverWritten) {
    const std::string file = folder / "vast.h5";
    {
        const Id h5 = createFile(file);
        const Id creation = chunked({100, 100});
        ok(H5Pset_deflate(creation, 1));
        writeDataset(h5, "chunked", H5T_NATIVE_FLOAT, {10'000'000, 10'000'000}, nullptr, creation);
        writeDataset(h5, "contiguous", H5T_NATIVE_FLOAT, {10'000'000, 10'000'000}, nullptr);
    }
    for (const char* const path : {"/chunked", "/contiguous", "=log({/chunked})"})
        EXPECT_EQ(Machine(2, {dataCentreGpu(0)}, true).choose({{Array::open({file, path})}}), Device::cpu())
            << path;
}

TEST_F(Choice, ABudgetThatForcesTinyTilesFavoursTheCores) {
    const Array cube = write(hdf5::kDeflateFilter, 1024, 512U << 10);
    Machine host(16, {dataCentreGpu(0)}, true);
    EXPECT_EQ(host.choose({{cube}}, {{.memory = 400U << 20}}), Device::gpu());
    EXPECT_EQ(host.choose({{cube}}, {{.memory = 20U << 20}}), Device::cpu());
}

TEST_F(Choice, APartOfTheStoredChunksStaysOnlyInALargeBudget) {
    constexpr std::uint64_t kGiB = 1U << 30;
    EXPECT_EQ(stream::GpuShelf::shareOf(kGiB / 2, kGiB), kGiB / 2);
    EXPECT_EQ(stream::GpuShelf::shareOf(kGiB, kGiB), 0);
    EXPECT_EQ(stream::GpuShelf::shareOf(20 * kGiB, 8 * kGiB), 5 * kGiB);
}

TEST_F(Choice, TheCoresDecodeAFewLargeChunks) {
    const auto gpuDecodes = [&](int filter, std::uint64_t chunks, unsigned cores) {
        return stream::gpuDecodesSooner({stream::ReadLoad::of(write(filter, chunks, 8U << 20))}, cores,
                                        dataCentreGpu(0));
    };
    EXPECT_FALSE(gpuDecodes(hdf5::kDeflateFilter, 16, 16));
    EXPECT_TRUE(gpuDecodes(hdf5::kDeflateFilter, 16, 2));
    EXPECT_TRUE(gpuDecodes(hdf5::kDeflateFilter, 256, 16));
    EXPECT_TRUE(gpuDecodes(hdf5::kBitshuffleFilter, 16, 16));
    EXPECT_FALSE(gpuDecodes(hdf5::kZstdFilter, 256, 2));
}

TEST_F(Choice, OneCommandStartsAGpuOnlyIfThatPays) {
    const Array cube = write(hdf5::kDeflateFilter, 1024, 2U << 20);
    Machine server(16, {dataCentreGpu(0)}, false);
    EXPECT_EQ(server.choose({{cube}}), Device::cpu());
    EXPECT_FALSE(server.counted);
    EXPECT_EQ(Machine(2, {consumerGpu(0)}, false).choose({{cube}}), Device::gpu());
    EXPECT_EQ(Machine(2, {}, false).choose({{cube}}), Device::cpu());
}

TEST_F(Choice, AnotherJobMayFindMeanwhileThatThereIsNoGpu) {
    struct CountedMeanwhile : Machine {
        using Machine::Machine;
        [[nodiscard]] bool areCounted() const override { return std::exchange(counted, true); }
    };
    EXPECT_EQ(CountedMeanwhile(2, {}, false).choose({{write(hdf5::kDeflateFilter, 2, 1000)}}), Device::cpu());
}

TEST_F(Choice, AProcessThatKeepsLosingTimeStartsTheGpu) {
    const Array cube = write(hdf5::kDeflateFilter, 1024, 512U << 10);
    const Array tiny = write(hdf5::kDeflateFilter, 1, 1000);
    Machine host(16, {dataCentreGpu(0)}, false);
    for (int job = 0; job < 1000; ++job) ASSERT_EQ(host.choose({{tiny}}), Device::cpu());
    int jobs = 1;
    while (host.choose({{cube}}) == Device::cpu()) ASSERT_LT(++jobs, 50);
    EXPECT_GT(jobs, 2);
}

TEST_F(Choice, Float64ArithmeticAvoidsAConsumerGpu) {
    const auto product = [](DType dtype) {
        return stream::Work{{Array::of(HostTensor(dtype, {4, 4}))}, 1e13};
    };
    Machine workstation(16, {consumerGpu(0)}, true);
    EXPECT_EQ(workstation.choose(product(DType::Float32)), Device::gpu());
    EXPECT_EQ(workstation.choose(product(DType::Float64)), Device::cpu());
    EXPECT_EQ(Machine(16, {dataCentreGpu(0)}, true).choose(product(DType::Float64)), Device::gpu());
}

TEST_F(Choice, OnlyAProductOfMatricesCostsTheCoresItsBuffers) {
    const std::array<stream::ReadLoad, 1> inputs{{{.bytes = 1'000'000'000}}};
    const auto extraSeconds = [&](double flops) {
        return stream::secondsOnCpu(inputs, {.flops = flops, .contractionFlops = flops}, 4) -
               stream::secondsOnCpu(inputs, {.flops = flops}, 4);
    };
    EXPECT_NEAR(extraSeconds(1e11), 0.1, 1e-9);
    EXPECT_EQ(extraSeconds(5e8), 0);
}

TEST_F(Choice, TheBestGpuThatWorksIsTaken) {
    const Array cube = write(hdf5::kDeflateFilter, 1024, 2U << 20);
    Machine host(4, {consumerGpu(0), dataCentreGpu(1)}, true);
    EXPECT_EQ(host.choose({{cube}}), Device::gpu(1));
    EXPECT_EQ(stream::startBestGpu({}, host), Device::gpu(1));
    host.busy = {1};
    EXPECT_EQ(host.choose({{cube}}), Device::gpu(0));
    EXPECT_EQ(stream::startBestGpu({}, host), Device::gpu(0));
    EXPECT_EQ(stream::startBestGpu({{.device = Device::cpu()}}, host), std::nullopt);
}

TEST_F(Choice, ALiveViewTakesAGpuThatCanKeepTheStoredChunks) {
    DeviceProperties small = consumerGpu(0);
    small.totalMemory = 100U << 20;
    const auto choose = [&](int filter) {
        return Machine(16, {small}, false)
            .choose({.inputs = {write(filter, 64, 8U << 20)}, .repeated = true});
    };
    EXPECT_EQ(choose(hdf5::kBitshuffleFilter), Device::gpu());
    EXPECT_EQ(choose(hdf5::kZstdFilter), Device::cpu());
}

} // namespace
} // namespace h5prism::test
