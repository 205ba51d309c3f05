#include "engine/device/buffer.hpp"
#include "engine/device/kernel.cuh"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"

namespace h5prism::device {
namespace {

using Kernel = test::OnGpu;
using test::failsWith;

struct Odd {
    std::uint8_t bytes[7];
};

__global__ void multiply(DeviceView<Complex<float>, 3> cube) {
    Complex<float>& value = cube(blockIdx.y, blockIdx.x, threadIdx.x);
    value =
        value * conjugate(Complex<float>{static_cast<float>(blockIdx.y), static_cast<float>(threadIdx.x)});
}

__global__ void exchange(DeviceView<int, 2> out) {
    const int me = static_cast<int>(threadIdx.x);
    Odd odd{};
    odd.bytes[6] = static_cast<std::uint8_t>(me);
    out(0, me) = shuffle(odd, 3, 8).bytes[6];
    out(1, me) = static_cast<int>(shuffleDown(Complex<double>{0, static_cast<double>(me)}, 2, 16).im);
    out(2, me) = shuffleXor(static_cast<std::int8_t>(me), 5);
    out(3, me) = kWarpSize;
}

__global__ void useShared(int last, int* out) {
    extern __shared__ int words[];
    words[last] = 42;
    __syncthreads();
    *out = words[last];
}

TEST_F(Kernel, IndexesAPitchedBufferAndSharesComplexArithmetic) {
    Stream stream(Device::gpu());
    const DeviceBuffer<Complex<float>, 3> cube({4, 3, 5});
    fill(cube, {1, 2}, stream);
    launch({stream, dim3(3, 4), 5}, multiply, cube);
    const PinnedBuffer<Complex<float>, 3> back({4, 3, 5});
    copy(back, cube, stream);
    stream.synchronize();
    EXPECT_EQ(back(3, 2, 4), (Complex<float>{11, 2}));
    EXPECT_EQ(back(1, 0, 0), (Complex<float>{1, 2}));
}

TEST_F(Kernel, ShufflesAnyTypeWithinTheStatedWidth) {
    Stream stream = Stream::wrap(Device::gpu(), nullptr);
    const DeviceBuffer<int, 2> out({4, 128});
    launch({stream, 1, 128}, exchange, out);
    const HostBuffer<int, 2> back({4, 128});
    copy(back, out);
    for (int me = 0; me < 128; ++me) {
        EXPECT_EQ(back(0, me), me / 8 * 8 + 3);
        EXPECT_EQ(back(1, me), me % 16 < 14 ? me + 2 : me);
        EXPECT_EQ(back(2, me), me ^ 5);
    }
    EXPECT_EQ(back(3, 0), static_cast<int>(properties(Device::gpu()).warpSize));
}

TEST_F(Kernel, GetsAllTheSharedMemoryAndCanBeWaitedFor) {
    Stream stream(Device::gpu());
    const PinnedBuffer<int> out({1});
    out(0) = 0;
    const std::size_t bytes = properties(Device::gpu()).largestSharedMemoryPerBlock;
    setSynchronousLaunches(true);
    launch({stream, 1, 1, bytes}, useShared, static_cast<int>(bytes / sizeof(int) - 1), out.data());
    setSynchronousLaunches(false);
    EXPECT_EQ(out(0), 42);
    EXPECT_GE(residentBlocks(Device::gpu(), useShared, 64), properties(Device::gpu()).multiprocessors);
}

TEST_F(Kernel, ABadLaunchNamesItsLineAndLeavesTheGpuUsable) {
    Stream stream(Device::gpu());
    const std::string line = "(kernel_test.cu:" + std::to_string(__LINE__ + 1) + ")";
    const auto tooWide = [&] { launch({stream, 1, 1 << 20}, useShared, 0, nullptr); };
    EXPECT_TRUE(failsWith(Status::GpuError, line, tooWide));
    EXPECT_EQ(takeLastError(), "");
    launch({stream, 0, 1}, useShared, 0, nullptr);
    stream.synchronize();
}

TEST(KernelLaunch, RefusesTheCpusStreamAndNamesTheLine) {
    Stream stream;
    const std::string line = "(kernel_test.cu:" + std::to_string(__LINE__ + 1) + ")";
    const auto onCpu = [&] { launch({stream, 1, 1}, useShared, 0, nullptr); };
    EXPECT_TRUE(failsWith(Status::InvalidArgument, line, onCpu));
}

} // namespace
} // namespace h5prism::device
