#pragma once

// The GPU's matrix kernel, as its planner sees it.

#include "engine/ops/contract/walk.hpp"

namespace h5prism::ops::contract {

// Groups of 32 threads multiply fragments of 16 x 4 and 4 x 8 elements.
inline constexpr int kGroupThreads = 32;
inline constexpr int kFragmentRows = 16;
inline constexpr int kFragmentColumns = 8;
inline constexpr int kFragmentDepth = 4;
inline constexpr int kMaxTiledThreads = 512;
/// Steps are worked out this many at a time, and twice as many are kept.
inline constexpr int kStepsAhead = 32;
/// The lines that a thread looks up at once.
inline constexpr int kLinesPerTurn = 4;

/// The fragments of a group, as many as its registers hold.
constexpr int rowFragments(bool complex) { return complex ? 1 : 2; }
constexpr int maxColumnFragments(bool complex) { return complex ? 3 : 4; }

constexpr std::uint32_t skewed(std::uint32_t position, std::uint32_t skew) {
    return position + position / 32 * skew;
}

/// A position along one side of a tile.
struct Place {
    std::int32_t offset;    ///< In elements, from the box's origin.
    std::uint32_t position; ///< In shared memory, in rows, columns or depth.
    EdgeBits edges;
};

/// Counts the positions of a side in the order in which they lie in one tensor.
struct PlaceCounter {
    struct Axis {
        Divisor count;
        std::int32_t stride;
        std::uint16_t positionStride;
        std::uint16_t lastCount;
        EdgeBits edge;
    };
    Axis axes[9]; ///< Enough for kMaxTiledThreads positions.
    std::uint32_t axisCount;

    [[nodiscard]] H5PRISM_HOST_DEVICE Place operator()(std::uint32_t index) const {
        Place place{};
        std::uint32_t rest = index;
        H5PRISM_NO_UNROLL
        for (std::uint32_t i = 0; i < axisCount; ++i) {
            const std::uint32_t at = axes[i].count.takeDigit(rest);
            place.offset += static_cast<std::int32_t>(at) * axes[i].stride;
            place.position += at * axes[i].positionStride;
            if (at >= axes[i].lastCount) place.edges |= axes[i].edge;
        }
        return rest == 0 ? place : Place{0, index, kPaddingEdge};
    }
};

/// A tile on its way between a tensor and shared memory, where it lies as `lineCount` runs. A thread
/// keeps its place in the run, and takes every `linesAtOnce`th line.
struct TileCopy {
    PlaceCounter run;
    PlaceCounter lines;
    Divisor lanes;       ///< The threads along a run.
    std::uint32_t width; ///< Elements that a thread moves at once.
    std::uint32_t lineCount;
    Divisor linesAtOnce;
    std::uint32_t linesPerThread; ///< Rounded up to whole turns.
    std::uint32_t pitchBytes;
    std::uint32_t tableStart;
    /// An operand's runs go along the depth, the result's along the columns.
    bool across;
};

struct TiledLaunch {
    Walk walk;
    TileCopy copies[3];
    bool conjugate[2];
    /// The positions between the elements that a thread writes at once.
    std::uint32_t resultStep;
    /// Padding after each 32 elements of a staged run, against bank conflicts.
    std::uint32_t resultSkew;

    Divisor rowGroups;
    std::uint32_t columnFragments;
    std::uint32_t tileDepth;
    /// A step with this edge has only `lastDepth` to multiply.
    EdgeBits depthEdge;
    std::uint32_t lastDepth;

    // Shared memory holds two stages of A and B. A result is staged in the one that was multiplied
    // last, and in the gap between the two.
    std::uint32_t startOfB;
    std::uint32_t secondStage;
    std::uint32_t secondResult;
    std::uint32_t stepsStart;
    std::uint32_t sharedBytes;

    std::uint32_t threads;
    std::uint32_t blocks;
};

[[nodiscard]] int tiledRegistersPerThread(DType dtype, std::uint32_t columnFragments, Device gpu);
void launchTiled(DType dtype, const TiledLaunch& launch, const ProductOperands& operands,
                 device::Stream& stream);

} // namespace h5prism::ops::contract
