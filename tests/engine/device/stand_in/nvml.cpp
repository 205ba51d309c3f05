// Stands in for NVIDIA's management library, on a machine with two GPUs. The second cannot tell its load.

#include <array>
#include <string_view>

namespace {

constexpr int kNotStarted = 1;
constexpr int kNotSupported = 3;
constexpr int kNotFound = 6;

bool isStarted = false;
std::array<std::string_view, 2> busIds{"0000:3B:00.0", "0000:AF:00.0"};

} // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are NVML's.
extern "C" int nvmlInit_v2() {
    isStarted = true;
    return 0;
}

extern "C" int nvmlDeviceGetHandleByPciBusId_v2(const char* busId, void** gpu) {
    if (!isStarted) return kNotStarted;
    for (std::string_view& each : busIds) {
        if (each != busId) continue;
        *gpu = &each;
        return 0;
    }
    return kNotFound;
}

extern "C" int nvmlDeviceGetUtilizationRates(const void* gpu, unsigned* kernelsAndMemory) {
    if (gpu != busIds.data()) return kNotSupported;
    kernelsAndMemory[0] = 75;
    kernelsAndMemory[1] = 20;
    return 0;
}
// NOLINTEND(readability-identifier-naming)
