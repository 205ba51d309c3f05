// What waits for queued work and what does not, and the pool that GPU memory comes from.

#include "engine/core/engine.hpp"
#include "engine/device/buffer.hpp"
#include "engine/device/kernel.cuh"
#include "engine/device/pool.hpp"
#include "engine/stream/resident.hpp"
#include "tests/support/each_device.hpp"
#include "tests/support/expect_error.hpp"

namespace h5prism::device {
namespace {

using Ordering = test::OnGpu;
using GpuPool = test::OnGpu;

constexpr Device kGpu = Device::gpu();
constexpr std::uint64_t kMiB = 1U << 20;

/// Writes `value` after about that many tenths of a second, or sooner once `*go` is set.
__global__ void writeLate(int* to, int value, const volatile int* go, int tenths) {
    const long long start = clock64();
    while (clock64() - start < tenths * 150'000'000LL && (go == nullptr || *go == 0)) {
    }
    *to = value;
}

void queueLateWrite(void* to, int value, Stream& stream, const int* go = nullptr) {
    launch({stream, 1, 1}, writeLate, static_cast<int*>(to), value, go, go != nullptr ? 100 : 1);
}

Tensor asInt(void* data, Device device) {
    return {TensorDescriptor::rowMajor(DType::Int32, {1}), data, device};
}

int valueAt(void* data) { return copyToHost(asInt(data, kGpu)).values<int>()[0]; }

bool hasPools() {
    int has = 0;
    gpu::ignore(gpu::getAttribute(&has, gpu::kHasPools, kGpu.ordinal));
    return has != 0;
}

TEST_F(Ordering, ABlockingCopyWaitsForQueuedWork) {
    Stream stream(kGpu);
    const DeviceBuffer<int> onGpu({1});
    const HostBuffer<int> onHost({1});
    queueLateWrite(onGpu.data(), 1, stream);
    copy(onHost, onGpu);
    EXPECT_EQ(onHost(0), 1);

    queueLateWrite(onGpu.data(), 2, stream);
    EXPECT_EQ(valueAt(onGpu.data()), 2);

    queueLateWrite(onGpu.data(), 3, stream);
    OwnedTensor second = copyTo(kGpu, asInt(onGpu.data(), kGpu));
    EXPECT_EQ(valueAt(second.view().data), 3);

    queueLateWrite(onGpu.data(), 4, stream);
    fill(onGpu, 5);
    stream.synchronize();
    EXPECT_EQ(valueAt(onGpu.data()), 5);
}

TEST_F(Ordering, ABlockingCopyOfPinnedMemoryWaitsForTheCopyThatFillsIt) {
    Stream stream(kGpu);
    const DeviceBuffer<int> onGpu({1});
    const PinnedBuffer<int> pinned({1});
    const HostBuffer<int> onHost({1});
    pinned(0) = 0;
    queueLateWrite(onGpu.data(), 6, stream);
    copy(pinned, onGpu, stream);
    copy(onHost, pinned);
    EXPECT_EQ(onHost(0), 6);
}

TEST_F(Ordering, OneJobsMemoryAndCopiesDoNotWaitForAnothersKernel) {
    if (!hasPools() || synchronousLaunches()) GTEST_SKIP() << "Everything waits here";
    Stream other(kGpu);
    Stream own(kGpu);
    const DeviceBuffer<int> others({1});
    const PinnedBuffer<int> go({1});
    const auto job = [&] {
        int value = 7;
        const Memory memory(sizeof value, own);
        copy(asInt(memory.data(), kGpu), asInt(&value, Device::cpu()), own);
        own.synchronize();
        value = 0;
        copyFinished(asInt(&value, Device::cpu()), asInt(memory.data(), kGpu));
        return value;
    };
    EXPECT_EQ(job(), 7); // The runtime may wait for the GPU when it first does something.

    go(0) = 0;
    queueLateWrite(others.data(), 1, other, go.data());
    Event finished(kGpu);
    finished.record(other);
    EXPECT_EQ(job(), 7);
    EXPECT_FALSE(finished.reached());
    go(0) = 1;
}

TEST_F(Ordering, FreedMemoryIsNotReusedWhileAKernelStillWritesToIt) {
    for (const bool isInOrder : {false, true}) {
        Stream first(kGpu);
        Stream second(kGpu);
        {
            const Memory freed = isInOrder ? Memory(kMiB, first) : Memory(kGpu, kMiB);
            queueLateWrite(freed.data(), 8, first);
        }
        const Memory next(kMiB, second);
        fillBytes(next.data(), kGpu, 0, kMiB, second);
        EXPECT_EQ(valueAt(next.data()), 0);
    }
}

TEST_F(Ordering, MemoryMayOutliveTheStreamItWasMadeIn) {
    Memory memory;
    {
        Stream stream(kGpu);
        memory = Memory(kMiB, stream);
        queueLateWrite(memory.data(), 9, stream);
    }
    EXPECT_EQ(valueAt(memory.data()), 9);
    memory = {};
    synchronize(kGpu);
    EXPECT_EQ(takeLastError(), "");
}

TEST_F(GpuPool, KeepsFreedMemoryUpToTheBudgetUntilItIsReleased) {
    if (!hasPools()) GTEST_SKIP() << "This GPU has no pools";
    stream::releaseResident();
    const auto idleAfterUsing = [](std::uint64_t bytes) {
        static_cast<void>(engine().reserve(kGpu, 0, 0, {{.memory = 256 * kMiB}}));
        static_cast<void>(Memory(kGpu, bytes));
        return Pool::of(kGpu)->idleBytes();
    };
    EXPECT_GE(idleAfterUsing(128 * kMiB), 128 * kMiB);
    EXPECT_LE(idleAfterUsing(768 * kMiB), 320 * kMiB);
    stream::releaseResident();
    EXPECT_LT(Pool::of(kGpu)->idleBytes(), 64 * kMiB);

    EXPECT_GE(idleAfterUsing(128 * kMiB), 128 * kMiB);
    reset(kGpu);
    EXPECT_EQ(Pool::of(kGpu)->idleBytes(), 0U);
}

TEST_F(GpuPool, CountsIdleMemoryAsFreeAndAUsersOwnAsTaken) {
    stream::releaseResident();
    const auto limit = [] { return static_cast<double>(engine().limit(kGpu, {})) / kMiB; };
    static_cast<void>(engine().reserve(kGpu, 0, 0, {}));
    const double before = limit();
    {
        const Memory own(kGpu, 1000 * kMiB);
        EXPECT_NEAR(limit(), before - 900, 200);
        const Reservation ofAJob = engine().reserve(kGpu, 1000 * kMiB, 1000 * kMiB, {});
        EXPECT_NEAR(limit(), before, 200);
    }
    EXPECT_NEAR(limit(), before, 200);
}

TEST_F(GpuPool, HoldsNothingBackAfterAnAllocationFails) {
    const std::uint64_t size = properties(kGpu).totalMemory - kMiB;
    EXPECT_TRUE(test::failsWith(Status::AllocationFailed, "gpu:0", [&] { return Memory(kGpu, size); }));
    EXPECT_LT(Pool::of(kGpu)->idleBytes(), 64 * kMiB);
    EXPECT_EQ(takeLastError(), "");
    EXPECT_EQ(Memory(kGpu, kMiB).size(), kMiB);
}

} // namespace
} // namespace h5prism::device
