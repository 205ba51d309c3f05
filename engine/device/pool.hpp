#pragma once

// Where GPU memory comes from. Only this folder includes it.

#include "engine/device/gpu_api.hpp"

#include <atomic>
#include <memory>
#include <optional>

namespace h5prism::device {

/// One GPU's stream-ordered memory pool. Freed memory stays in it for the next allocation, which then costs
/// microseconds and not milliseconds. On a GPU without pools it allocates and frees directly. Usable from any
/// thread.
class Pool {
public:
    /// Selects the GPU.
    [[nodiscard]] static std::shared_ptr<Pool> of(Device gpu);
    /// Destroys the GPU's pool. Call it before a reset, which would leave the pool's memory allocated.
    static void close(Device gpu);

    explicit Pool(Device gpu);
    Pool(const Pool&) = delete;
    Pool& operator=(const Pool&) = delete;

    /// For work that is queued in `stream` from now on. Without a stream, for any work. The GPU must be
    /// selected. Throws AllocationFailed.
    [[nodiscard]] std::byte* allocate(std::uint64_t size, std::optional<gpu::NativeStream> stream);
    /// The memory is reused once the work in `stream` is done. Without a stream this waits for all the GPU's
    /// work.
    void release(std::byte* data, std::uint64_t size, std::optional<gpu::NativeStream> stream) noexcept;

    [[nodiscard]] std::uint64_t allocatedBytes() const { return allocated_; }
    [[nodiscard]] std::uint64_t idleBytes() const;
    /// How much it may hold, in use and idle together, before it gives freed memory back.
    void setLimit(std::uint64_t bytes);
    /// Hands idle memory back to the driver.
    void trim() noexcept;

private:
    [[nodiscard]] gpu::Result tryAllocate(void** data, std::uint64_t size, gpu::NativeStream stream);

    Device gpu_;
    Stream stream_; // For allocations that name none.
    gpu::NativePool pool_ = nullptr;
    std::atomic<std::uint64_t> allocated_ = 0;
};

} // namespace h5prism::device
