#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace h5prism {

/// The CPU or one GPU: where a tensor lies, or where work runs.
struct Device {
    int ordinal = -1; ///< The GPU's number; negative for the CPU.

    [[nodiscard]] static constexpr Device cpu() { return {}; }
    [[nodiscard]] static constexpr Device gpu(int ordinal = 0) { return {ordinal}; }
    [[nodiscard]] constexpr bool isGpu() const { return ordinal >= 0; }
    /// "cpu" or "gpu:N".
    [[nodiscard]] std::string name() const;

    bool operator==(const Device&) const = default;
};

/// Empty leaves the choice to the engine.
using DeviceChoice = std::optional<Device>;

/// Reads "auto", "cpu", "gpu" or "gpu:N".
[[nodiscard]] DeviceChoice parseDeviceChoice(std::string_view text);

} // namespace h5prism
