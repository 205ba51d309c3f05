#pragma once

// What the performance models of both GPU kernels share. Their unit is one clock of a multiprocessor,
// and their constants are fitted to timings of many choices on an H100.

#include "engine/ops/contract/footprint.hpp"

#include <limits>

namespace h5prism::ops::contract {

inline constexpr double kNever = std::numeric_limits<double>::infinity();

/// What one item costs each unit of the GPU.
struct ItemClocks {
    double memory = 0; ///< Memory and the second-level cache are shared by all multiprocessors.
    double cache = 0;
    double multiprocessor = 0;
    double alone = 0; ///< With nothing else to hide its waiting.
};

struct Grid {
    double items = 0;
    double resident = 1; ///< Blocks on one multiprocessor at once.
    std::uint32_t parts = 1;
};

class GpuModel {
public:
    GpuModel(const DeviceProperties& properties, const Product& product);

    [[nodiscard]] std::uint32_t residentBlocks(std::uint32_t threads, int registers,
                                               std::uint64_t sharedBytes) const;
    /// One item's share of moving the tensor once, in runs like those.
    [[nodiscard]] double memoryClocks(Role role, const Footprint& footprint, const Grid& grid) const;
    [[nodiscard]] double seconds(const ItemClocks& item, const Grid& grid) const;
    /// Several times what the GPU holds, which evens out their speeds, and enough that a block can count its
    /// steps.
    [[nodiscard]] std::uint32_t blocks(const Walk& walk, std::uint32_t resident) const;

    const DeviceProperties& gpu;
    const FootprintModels footprints;
    const std::array<double, 3> bytes;
    const double multiprocessors;
    /// In one clock, without tensor cores.
    const double multiplications;

private:
    double clocksPerSecond_;
    double bytesPerClock_;
};

} // namespace h5prism::ops::contract
