#include "engine/core/device_id.hpp"

#include "engine/core/error.hpp"

#include <charconv>

namespace h5prism {

std::string Device::name() const { return isGpu() ? "gpu:" + std::to_string(ordinal) : "cpu"; }

DeviceChoice parseDeviceChoice(std::string_view text) {
    if (text == "auto") return std::nullopt;
    if (text == "cpu") return Device::cpu();
    if (text == "gpu") return Device::gpu();
    if (constexpr std::string_view kPrefix = "gpu:"; text.starts_with(kPrefix)) {
        int ordinal = -1;
        const char* const end = text.data() + text.size();
        if (std::from_chars(text.data() + kPrefix.size(), end, ordinal).ptr == end && ordinal >= 0) {
            return Device::gpu(ordinal);
        }
    }
    throw Error(Status::InvalidArgument,
                "'" + std::string(text) + "' is not a device; use auto, cpu, gpu or gpu:N");
}

} // namespace h5prism
