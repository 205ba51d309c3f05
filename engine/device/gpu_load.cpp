#include "engine/device/gpu_load.hpp"

#include "engine/device/gpu_api.hpp"

#include <dlfcn.h>

#include <array>

namespace h5prism::device {
namespace {

constexpr int kNvmlSuccess = 0;

} // namespace

std::string busIdOf(Device gpu) {
    std::array<char, 32> id{};
    const gpu::Result result = gpu::getBusId(id.data(), static_cast<int>(id.size()), gpu.ordinal);
    gpu::ignore(result);
    return result == gpu::kSuccess ? id.data() : "";
}

GpuLoadMeter::GpuLoadMeter(const char* library) {
    void* const handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) return;
    const auto start = reinterpret_cast<int (*)()>(dlsym(handle, "nvmlInit_v2"));
    if (start == nullptr || start() != kNvmlSuccess) return;
    findGpu_ = reinterpret_cast<decltype(findGpu_)>(dlsym(handle, "nvmlDeviceGetHandleByPciBusId_v2"));
    readUtilization_ =
        reinterpret_cast<decltype(readUtilization_)>(dlsym(handle, "nvmlDeviceGetUtilizationRates"));
}

std::optional<double> GpuLoadMeter::loadAt(const std::string& busId) const {
    void* gpu = nullptr;
    Utilization utilization;
    if (findGpu_ == nullptr || readUtilization_ == nullptr || findGpu_(busId.c_str(), &gpu) != kNvmlSuccess ||
        readUtilization_(gpu, &utilization) != kNvmlSuccess)
        return std::nullopt;
    return utilization.gpu / 100.0;
}

} // namespace h5prism::device
