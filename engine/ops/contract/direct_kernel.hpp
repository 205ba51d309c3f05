#pragma once

// The GPU's kernel for products with little reuse, as its planner sees it. A block's threads spread
// over any modes of the box, kept or summed, and read straight from the operands.

#include "engine/ops/contract/walk.hpp"

namespace h5prism::ops::contract {

inline constexpr int kMaxDirectThreads = 256;
/// The results of a thread along one mode.
inline constexpr int kResultsPerMode = 4;

/// The results that one thread computes.
enum class Patch : std::uint8_t {
    Single,
    Line,   ///< Several along one mode.
    Square, ///< Several along a row mode times several along a column mode.
};

/// The turns of a thread's loop whose loads are under way together.
constexpr int turnsAtOnce(Patch patch, std::size_t elementBytes) {
    return (patch == Patch::Single ? 8 : 4) / (elementBytes == 4 ? 1 : 2);
}

/// A mode along which the box has several threads, or along which each thread takes several turns.
struct ThreadAxis {
    Divisor threadsBelow; ///< The distance between the threads that are neighbours along it.
    Divisor lanes;
    std::uint32_t turns;
    std::uint32_t lastCount;
    EdgeBits edge;
    std::int32_t stride[3];
    bool summed;
};

struct DirectLaunch {
    /// The first three are always there: the patch's rows and columns, and the loop of the sum.
    enum : std::uint8_t { kPatchRows, kPatchColumns, kLoop, kFirstOther };

    Walk walk;
    ThreadAxis axes[kFirstOther + 8]; ///< Enough for kMaxDirectThreads.
    std::uint32_t axisCount;
    Patch patch;
    bool conjugate[2];
    std::uint32_t summedLanes;
    std::uint32_t threads;
    std::uint32_t blocks;
};

[[nodiscard]] int directRegistersPerThread(DType dtype, Patch patch, bool unary, Device gpu);
void launchDirect(DType dtype, const DirectLaunch& launch, const ProductOperands& operands,
                  device::Stream& stream);

} // namespace h5prism::ops::contract
