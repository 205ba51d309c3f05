#include "engine/device/devices.hpp"
#include "engine/device/kernel.cuh"
#include "engine/protocol/requests.hpp"
#include "tests/engine/supervisor/supervision.hpp"
#include "tests/support/h5_file.hpp"

#include <cstring>
#include <numeric>

namespace h5prism::service {
namespace {

__global__ void writeThrough(int* pointer) { *pointer = 1; }

std::string fault(Call& /*call*/, const std::string& /*file*/) {
    device::Stream stream(Device::gpu());
    device::launch({stream, 1, 1}, writeThrough, nullptr);
    stream.synchronize();
    return "no fault";
}

std::string tellWhyNoGpu(Call& /*call*/, const std::string& /*file*/) {
    return device::gpuCount() == 0 ? device::whyNoGpu() : "";
}

TEST_F(Supervision, AKernelThatFaultsCostsOnlyItsJobAndTheGpuWorksAgain) {
    // The worker is asked, because a process that has started the GPU cannot fork one that uses it.
    const std::string whyNoGpu = reply(view(tellWhyNoGpu));
    if (!whyNoGpu.empty()) GTEST_SKIP() << whyNoGpu;

    std::vector<std::int32_t> values(1'000'000);
    std::iota(values.begin(), values.end(), 1);
    test::writeDataset(test::createFile(file), "/x", {values.size()}, values);
    const auto sumOnGpu = [&] {
        const auto id = send(protocol::wrap(protocol::SumRequest{{file, "/x"}}, {.device = Device::gpu()}));
        const auto computed = protocol::decode<protocol::Computed>(take(id, FrameKind::Reply).payload);
        EXPECT_TRUE(computed.device.isGpu());
        std::int64_t total = 0;
        std::memcpy(&total, computed.results.at(0).values.data(), sizeof total);
        return total;
    };
    EXPECT_EQ(sumOnGpu(), 500'000'500'000);

    const auto other = job(waitForRelease);
    const std::string spoiled = partial(other);
    EXPECT_EQ(failure(job(fault)).status, Status::GpuError);
    EXPECT_NE(restart().message.find("illegal"), std::string::npos);
    EXPECT_NE(partial(other), spoiled);
    EXPECT_EQ(sumOnGpu(), 500'000'500'000);
    release();
    EXPECT_EQ(reply(other), "released");
}

} // namespace
} // namespace h5prism::service
