#include "engine/ops/fft/cufft.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/device/gpu_api.hpp"
#include "engine/device/memory.hpp"
#include "engine/ops/shared_library.hpp"

#include <fmt/format.h>

#include <mutex>

namespace h5prism::ops {
namespace {

// These are from cufft.h, so that a build does not need cuFFT.
using Handle = int;
using Count = long long;
constexpr int kAllocationFailed = 2;
constexpr int kInternalError = 5;
constexpr int kComplex64 = 0x29;
constexpr int kComplex128 = 0x69;
constexpr int kForward = -1;
constexpr int kInverse = 1;

#ifdef H5PRISM_CUDA
constexpr const char* kFolder = H5PRISM_CUDA_FOLDER;
#else
constexpr const char* kFolder = nullptr;
#endif

const SharedLibrary& cufft() {
    static const SharedLibrary library("libcufft.so.12", kFolder, "The CPU needs no library");
    return library;
}

/// The arguments must have exactly the types of the function's parameters.
template <class... Parameters>
void call(const char* name, Parameters... arguments) {
    if (const int result = cufft().find<int(Parameters...)>(name)(arguments...); result != 0) {
        // It reports an internal error where its own tables find no room.
        throw Error(result == kAllocationFailed || result == kInternalError ? Status::AllocationFailed
                                                                            : Status::GpuError,
                    fmt::format("cuFFT cannot transform: {} gave the error {}", name, result));
    }
}

/// A cuFFT plan. Making one takes longer than many transforms, so the engine's cache keeps it.
class Plan {
public:
    Plan() { call("cufftCreate", &handle); }
    Plan(const Plan&) = delete;
    Plan& operator=(const Plan&) = delete;
    ~Plan() { destroy_(handle); }

    Handle handle = 0;
    std::size_t workspaceBytes = 0;
    /// A plan has one stream and one workspace at a time.
    mutable std::mutex mutex;

private:
    int (*destroy_)(Handle) = cufft().find<int(Handle)>("cufftDestroy");
};

std::shared_ptr<const Plan> planFor(const Fft::Options& options, std::uint64_t lines, Device gpu) {
    const std::string key =
        fmt::format("{} {} {} {}", gpu.name(), dtypeName(options.dtype), options.length, lines);
    if (auto known = engine().cache().find<Plan>(key)) return known;
    const auto plan = std::make_shared<Plan>();
    auto length = static_cast<Count>(options.length);
    Count* const withoutGaps = nullptr;
    call("cufftSetAutoAllocation", plan->handle, 0);
    call("cufftMakePlanMany64", plan->handle, 1, &length, withoutGaps, Count{1}, length, withoutGaps,
         Count{1}, length, options.dtype == DType::Complex64 ? kComplex64 : kComplex128,
         static_cast<Count>(lines), &plan->workspaceBytes);
    // cuFFT does not tell the size of its tables.
    constexpr std::size_t kMostPlans = 16;
    engine().cache().keep(
        key, plan,
        {.bytes = options.length * byteSize(options.dtype), .device = gpu, .mostOfType = kMostPlans});
    return plan;
}

} // namespace

bool hasCufft() { return kFolder != nullptr && cufft().loaded(); }

void withCufft(const Fft::Options& options, std::uint64_t lines, device::Stream& stream,
               const std::function<void(const TransformLines&)>& use) {
    auto* const native = device::gpu::streamForLaunch(stream);
    const std::shared_ptr<const Plan> plan = planFor(options, lines, stream.device());
    const device::Memory workspace(plan->workspaceBytes, stream);
    const std::scoped_lock lock(plan->mutex);
    call("cufftSetStream", plan->handle, native);
    if (workspace.size() != 0) call("cufftSetWorkArea", plan->handle, static_cast<void*>(workspace.data()));
    use([&](const void* from, void* to) {
        call(options.dtype == DType::Complex64 ? "cufftExecC2C" : "cufftExecZ2Z", plan->handle, from, to,
             options.isInverse ? kInverse : kForward);
    });
    stream.synchronize();
}

} // namespace h5prism::ops
