#include "engine/device/gpu_api.hpp"

#include "engine/core/error.hpp"
#include "engine/device/devices.hpp"

#include <fmt/format.h>

#include <string_view>

namespace h5prism::device::gpu {
namespace {

std::string placeText(CallSite site) {
    const std::string_view path = site.file;
    return fmt::format("({}:{})", path.substr(path.rfind('/') + 1), site.line);
}

} // namespace

void fail(Result result, const std::string& action, CallSite site) {
    ignore(result);
    throw Error(result == kOutOfMemory ? Status::AllocationFailed : Status::GpuError,
                fmt::format("Cannot {}: {} {}", action, errorText(result), placeText(site)));
}

NativeStream streamForLaunch(const Stream& stream, CallSite site) {
    if (!stream.device().isGpu()) {
        throw Error(Status::InvalidArgument, "Cannot launch a kernel in the CPU's stream " + placeText(site));
    }
    select(stream.device());
    return static_cast<NativeStream>(stream.native());
}

void allowAllSharedMemory(const void* kernel, const Stream& stream, CallSite site) {
    // Always the most, so that threads that launch one kernel with different sizes cannot disagree.
    KernelDescription description{};
    check(describeKernel(&description, kernel), "find a kernel", site);
    const std::uint64_t most =
        properties(stream.device()).largestSharedMemoryPerBlock - description.sharedSizeBytes;
    check(setKernelAttribute(kernel, kDynamicSharedLimit, static_cast<int>(most)), "reserve shared memory",
          site);
}

} // namespace h5prism::device::gpu
