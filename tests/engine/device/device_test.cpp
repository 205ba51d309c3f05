#include "engine/device/bandwidth.hpp"
#include "engine/device/buffer.hpp"
#include "engine/device/devices.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace h5prism::device {
namespace {

using test::failsWith;

class DeviceLayer : public test::OnEachDevice {};
H5PRISM_ON_EACH_DEVICE(DeviceLayer);
using GpuLayer = test::OnGpu;

TEST(Devices, SayWhyAGpuIsNotThere) {
    EXPECT_EQ(whyNoGpu().empty(), gpuCount() > 0);
    EXPECT_EQ(allDevices().size(), gpuCount() + 1U);
    const Device missing = Device::gpu(gpuCount());
    EXPECT_TRUE(failsWith(Status::GpuError, missing.name(), [&] { return Stream(missing); }));
    EXPECT_TRUE(failsWith(Status::GpuError, whyNoGpu(), [&] { return Memory(missing, 1); }));
}

TEST_P(DeviceLayer, DescribesItself) {
    warmUp(GetParam());
    const DeviceProperties& found = properties(GetParam());
    EXPECT_FALSE(found.name.empty());
    EXPECT_GT(found.multiprocessors, 0U);
    EXPECT_GT(freeMemory(GetParam()), 0U);
    EXPECT_LE(freeMemory(GetParam()), found.totalMemory);
    EXPECT_GT(found.bytesPerSecond, 1e9);
    EXPECT_GT(found.float32Flops, found.float64Flops);
    EXPECT_EQ(found.sharedMemoryPerBlock >= (48U << 10), GetParam().isGpu());
    EXPECT_TRUE(gpuStarted() || !GetParam().isGpu());
}

TEST_P(DeviceLayer, StaysUsableAfterAnAllocationFails) {
    EXPECT_TRUE(failsWith(Status::AllocationFailed, "PiB", [] { return Memory(GetParam(), 1ULL << 52); }));
    EXPECT_TRUE(
        failsWith(Status::AllocationFailed, "PiB", [] { return Memory::pinned(GetParam(), 1ULL << 52); }));
    EXPECT_EQ(takeLastError(), "");
    EXPECT_EQ(Memory(GetParam(), 100).size(), 100U);
}

/// A tensor of these extents that lies in a larger one, with its axes in any order and any steps.
struct Layout {
    Layout(const Extents& extents, std::mt19937& random) : order(extents.size()), larger(extents.size()) {
        std::iota(order.begin(), order.end(), 0);
        if (random() % 2 == 0) std::ranges::shuffle(order, random);
        for (std::size_t axis = 0; axis < extents.size(); ++axis) {
            const std::int64_t step = std::array{1, 1, 1, 2, -1}[random() % 5];
            const std::uint64_t length = extents[axis] * std::abs(step) + random() % 2;
            larger[order[axis]] = length;
            selection.push_back({step < 0 ? length - 1 : 0, extents[axis], step});
        }
    }
    [[nodiscard]] Tensor in(const Tensor& whole) const { return whole.permuted(order).sliced(selection); }

    Axes order;
    Extents larger;
    Selection selection;
};

std::int32_t& elementAt(const Tensor& tensor, const Coordinates& at) {
    auto* element = static_cast<std::int32_t*>(tensor.data);
    for (std::size_t axis = 0; axis < at.size(); ++axis)
        element += static_cast<std::int64_t>(at[axis]) * tensor.strides()[axis];
    return *element;
}

HostTensor counting(const Extents& extents, std::int32_t first) {
    HostTensor tensor(DType::Int32, extents);
    std::iota(tensor.values<std::int32_t>().begin(), tensor.values<std::int32_t>().end(), first);
    return tensor;
}

TEST_P(DeviceLayer, CopiesAndFillsAnyLayoutAndLeavesTheGapsAlone) {
    std::mt19937 random(1);
    Stream stream(GetParam());
    for (int round = 0; round < 200; ++round) {
        Extents extents(random() % 4);
        for (std::uint64_t& extent : extents) extent = 1 + random() % 5;
        const Layout from(extents, random);
        const Layout to(extents, random);
        HostTensor source = counting(from.larger, 1000);
        HostTensor expected = counting(to.larger, 0);
        OwnedTensor placedSource = copyTo(round % 3 == 0 ? Device::cpu() : GetParam(), source.view());
        OwnedTensor target = copyTo(round % 3 == 1 ? Device::cpu() : GetParam(), expected.view());

        const bool fills = round % 4 == 0;
        const std::int32_t value = round % 8 == 0 ? -1 : 77;
        if (fills) fill(to.in(target.view()), &value, stream);
        else copy(to.in(target.view()), from.in(placedSource.view()), stream);
        stream.synchronize();

        Coordinates at(extents.size());
        do elementAt(to.in(expected.view()), at) = fills ? value : elementAt(from.in(source.view()), at);
        while (advance(at, extents));
        ASSERT_TRUE(std::ranges::equal(copyToHost(target.view()).bytes(), expected.bytes()))
            << "round " << round;
    }
}

TEST_P(DeviceLayer, CopiesRowsOfBitsBetweenPitches) {
    std::array<std::uint32_t, 2> rows{0x5a5, 0x3c3};
    OwnedTensor padded(GetParam(), TensorDescriptor::rowMajor(DType::Bit, {2, 12}, 128));
    copy(padded.view(), ConstTensor{TensorDescriptor::rowMajor(DType::Bit, {2, 12}), rows.data()});
    rows = {};
    copy(Tensor{TensorDescriptor::rowMajor(DType::Bit, {2, 12}), rows.data()}, padded.view());
    EXPECT_EQ(rows, (std::array<std::uint32_t, 2>{0x5a5, 0x3c3}));
    OwnedTensor columns(GetParam(), TensorDescriptor::columnMajor(DType::Bit, {2, 12}));
    EXPECT_TRUE(
        failsWith(Status::NotSupported, "another axis", [&] { copy(columns.view(), padded.view()); }));
}

TEST_P(DeviceLayer, RefusesACopyOfAnotherShapeOrType) {
    OwnedTensor target(GetParam(), DType::Int32, {2, 3});
    EXPECT_TRUE(
        failsWith(Status::TensorMismatch, "3 x 2", [&] { copy(target.view(), counting({3, 2}, 0).view()); }));
    const HostTensor floats(DType::Float32, {2, 3});
    EXPECT_TRUE(failsWith(Status::TensorMismatch, "float32", [&] { copy(target.view(), floats.view()); }));
    EXPECT_EQ(copyToHost(copyTo(GetParam(), counting({4, 0}, 0).view()).view()).extents(), (Extents{4, 0}));
}

TEST_P(DeviceLayer, AnEventOrdersTwoStreams) {
    constexpr std::uint64_t kBytes = 8 << 20;
    Stream first(GetParam());
    Stream second(GetParam());
    Event start(GetParam(), Event::Timing::On);
    Event filled(GetParam(), Event::Timing::On);
    const Memory memory(GetParam(), kBytes);
    const Memory back = Memory::pinned(GetParam(), 1);
    EXPECT_TRUE(filled.reached());
    start.record(first);
    for (std::uint8_t value = 1; value <= 9; ++value)
        fillBytes(memory.data(), GetParam(), value, kBytes, first);
    filled.record(first);
    second.wait(filled);
    copyBytes(back.data(), Device::cpu(), memory.data() + kBytes - 1, GetParam(), 1, second);
    second.synchronize();
    EXPECT_EQ(*back.data(), std::byte{9});
    EXPECT_TRUE(filled.reached());
    EXPECT_GT(filled.secondsSince(start), 0);
}

TEST_P(DeviceLayer, MeasuresBandwidthUnlessStopped) {
    const Bandwidth measured = measureBandwidth(GetParam(), {.settings = {.memory = 8 << 20}});
    EXPECT_GT(measured.withinDevice, 0);
    EXPECT_EQ(measured.pinnedToDevice > 0 && measured.deviceToHost > 0, GetParam().isGpu());
    std::stop_source stop;
    stop.request_stop();
    EXPECT_TRUE(failsWith(Status::Cancelled, "",
                          [&] { return measureBandwidth(GetParam(), {.stop = stop.get_token()}); }));
}

TEST(TypedViews, CopyAPitchedImageAndCheckItsExtents) {
    const std::array<short, 8> padded{1, 2, 3, -1, 4, 5, 6, -1};
    const HostView<const short, 2> image(padded.data(), {2, 3}, 4 * sizeof(short));
    EXPECT_EQ(image.tensor().descriptor, TensorDescriptor(DType::Int16, {2, 3}, {4, 1}));
    HostBuffer<short, 2> dense({2, 3});
    copy(dense, image);
    const HostBuffer<short, 2> moved = std::move(dense);
    EXPECT_EQ(std::vector<short>(moved.data(), moved.data() + 6), (std::vector<short>{1, 2, 3, 4, 5, 6}));
    EXPECT_TRUE(
        failsWith(Status::TensorMismatch, "3 x 2", [&] { copy(HostBuffer<short, 2>({3, 2}), image); }));
    EXPECT_TRUE(failsWith(Status::InvalidTensorDescriptor, "pitch of 4",
                          [&] { return HostView<const short, 2>(padded.data(), {2, 3}, 4); }));
    EXPECT_TRUE(failsWith(Status::InvalidArgument, "GPU memory",
                          [&] { return DeviceView<const short>(padded.data(), {8}, 0, Device::cpu()); }));
}

TEST_F(GpuLayer, PitchedBuffersHoldItemsOfAnySize) {
    using Pixel = std::array<std::uint8_t, 3>;
    const DeviceBuffer<Pixel, 3> first({2, 3, 5});
    const DeviceBuffer<Pixel, 3> second({2, 3, 5});
    EXPECT_EQ(first.pitch() % 256, 0U);
    fill(first, {1, 2, 3});
    copy(second, first);
    const HostBuffer<Pixel, 3> back({2, 3, 5});
    copy(back, second);
    EXPECT_EQ(std::count(back.data(), back.data() + 30, Pixel{1, 2, 3}), 30);
}

TEST_F(GpuLayer, WorksAfterAReset) {
    reset(Device::gpu());
    EXPECT_EQ(copyToHost(copyTo(Device::gpu(), counting({3}, 5).view()).view()).values<std::int32_t>()[2], 7);
}

TEST_F(GpuLayer, CopiesFromOneGpuToAnother) {
    if (gpuCount() < 2) GTEST_SKIP() << "there is only one GPU";
    const HostTensor values = counting({4, 6}, 5);
    const OwnedTensor first = copyTo(Device::gpu(0), values.view());
    const OwnedTensor second = copyTo(Device::gpu(1), first.view());
    EXPECT_TRUE(std::ranges::equal(copyToHost(second.view()).bytes(), values.bytes()));
}

} // namespace
} // namespace h5prism::device
