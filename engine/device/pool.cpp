#include "engine/device/pool.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/gpu_hooks.hpp"
#include "engine/core/number_text.hpp"
#include "engine/device/devices.hpp"
#include "engine/device/selected.hpp"

#include <algorithm>

namespace h5prism::device {
namespace {

struct Pools {
    std::mutex mutex;
    std::map<int, std::shared_ptr<Pool>> byGpu;
};

gpu::NativeStream nativeOf(const Stream& stream) { return static_cast<gpu::NativeStream>(stream.native()); }

bool installHooks() {
    gpuHooks.memory = [](Device gpu) { return GpuMemory{freeMemory(gpu), Pool::of(gpu)->allocatedBytes()}; };
    gpuHooks.setPoolLimit = [](Device gpu, std::uint64_t bytes) { Pool::of(gpu)->setLimit(bytes); };
    gpuHooks.returnIdleMemory = [] {
        auto& pools = engine().part<Pools>();
        std::unique_lock lock(pools.mutex);
        const auto all = pools.byGpu;
        lock.unlock(); // Trimming waits for the GPU.
        for (const auto& [ordinal, pool] : all) pool->trim();
    };
    return true;
}

[[maybe_unused]] const bool kHasHooks = installHooks();

} // namespace

std::shared_ptr<Pool> Pool::of(Device gpu) {
    select(gpu);
    auto& pools = engine().part<Pools>();
    const std::scoped_lock lock(pools.mutex);
    if (!pools.byGpu.contains(gpu.ordinal)) pools.byGpu.emplace(gpu.ordinal, std::make_shared<Pool>(gpu));
    return pools.byGpu.at(gpu.ordinal);
}

void Pool::close(Device gpu) {
    auto& pools = engine().part<Pools>();
    const std::scoped_lock lock(pools.mutex);
    const auto closed = pools.byGpu.extract(gpu.ordinal);
    if (closed.empty()) return;
    // Memory that outlives the reset still holds this object, so it must not keep a stale pool or stream.
    Pool& pool = *closed.mapped();
    gpu::ignore(gpu::synchronizeDevice());
    if (pool.pool_ != nullptr) gpu::ignore(gpu::destroyPool(std::exchange(pool.pool_, nullptr)));
    pool.stream_ = Stream();
}

Pool::Pool(Device gpu) : gpu_(gpu), stream_(gpu) {
    int hasPools = 0;
    gpu::ignore(gpu::getAttribute(&hasPools, gpu::kHasPools, gpu.ordinal));
    if (hasPools == 0) return;
    // The default pool belongs to the program that uses this library, and its settings stay as they are.
    gpu::PoolDescription description{};
    description.allocType = gpu::kPoolOfGpuMemory;
    description.location.type = gpu::kPoolOnDevice;
    description.location.id = gpu.ordinal;
    const gpu::Result result = gpu::createPool(&pool_, &description);
    gpu::ignore(result);
    if (result != gpu::kSuccess) pool_ = nullptr;
    setLimit(properties(gpu).totalMemory / 16); // Until a job brings a budget.
}

gpu::Result Pool::tryAllocate(void** data, std::uint64_t size, gpu::NativeStream stream) {
    // A pool would take all that is free before it found that this is not enough.
    if (size > properties(gpu_).totalMemory) return gpu::kOutOfMemory;
    if (pool_ == nullptr) return gpu::allocate(data, size);
    gpu::Result result = gpu::allocateInOrder(data, size, pool_, stream);
    if (result != gpu::kOutOfMemory) return result;
    // Other streams may be about to free some, and what is idle may lie in pieces that are too small.
    gpu::ignore(result);
    trim();
    result = gpu::allocateInOrder(data, size, pool_, stream);
    if (result != gpu::kSuccess) trim();
    return result;
}

std::byte* Pool::allocate(std::uint64_t size, std::optional<gpu::NativeStream> stream) {
    void* data = nullptr;
    const gpu::Result result = tryAllocate(&data, size, stream.value_or(nativeOf(stream_)));
    if (result != gpu::kSuccess) gpu::fail(result, "allocate " + formatBytes(size) + " on " + gpu_.name());
    if (!stream && pool_ != nullptr) stream_.synchronize();
    allocated_ += size;
    return static_cast<std::byte*>(data);
}

void Pool::release(std::byte* data, std::uint64_t size, std::optional<gpu::NativeStream> stream) noexcept {
    const Selected selected(gpu_);
    allocated_ -= size;
    if (pool_ == nullptr) return gpu::ignore(gpu::release(data)); // That waits for the GPU by itself.
    if (stream) return gpu::ignore(gpu::releaseInOrder(data, *stream));
    gpu::ignore(gpu::synchronizeDevice());
    gpu::ignore(gpu::releaseInOrder(data, nativeOf(stream_)));
    gpu::ignore(gpu::synchronizeStream(nativeOf(stream_))); // Only then does the pool heed its limit.
}

std::uint64_t Pool::idleBytes() const {
    std::uint64_t held = 0;
    std::uint64_t used = 0;
    if (pool_ == nullptr) return 0;
    gpu::check(gpu::getPoolAttribute(pool_, gpu::kPoolHeldBytes, &held), "read the size of the GPU's pool");
    gpu::check(gpu::getPoolAttribute(pool_, gpu::kPoolUsedBytes, &used), "read the size of the GPU's pool");
    return held - std::min(held, used);
}

void Pool::setLimit(std::uint64_t bytes) {
    if (pool_ != nullptr) gpu::ignore(gpu::setPoolAttribute(pool_, gpu::kPoolReleaseThreshold, &bytes));
}

void Pool::trim() noexcept {
    if (pool_ == nullptr) return;
    // The pool gives back only what the host has seen to be free.
    const Selected selected(gpu_);
    gpu::ignore(gpu::synchronizeDevice());
    gpu::ignore(gpu::trimPool(pool_, std::size_t{0}));
}

} // namespace h5prism::device
