#pragma once

// The reduction kernels' arguments, as plain data, and their launchers.

#include "engine/ops/reduce/fold.hpp"

namespace h5prism::ops {

inline constexpr int kFoldThreadsShift = 8;
inline constexpr int kFoldThreads = 1 << kFoldThreadsShift;

/// Loops whose steps are numbered in row-major order.
struct LoopNest {
    Loop loops[kMaxRank + 2]; // Besides the axes: complex parts, and the splits of a fold.
    int depth = 0;
    std::int64_t steps = 1;
};

/// Folds one loop away. Any type, rule and strides.
struct LineFold {
    FoldRule rule;
    LoopNest kept;
    Loop line;
    /// The line is cut into pieces, whose states lie `kept.steps` apart.
    std::int64_t pieceLength = 1;
    std::int64_t pieces = 1;
    int lineThreadsShift = 0; ///< A block's other threads take different steps of `kept`.
    bool keptIsFaster = false;
    bool asIntegers = false;
    /// No launch folds its states further. Moments are then stored as ops::Moments holds them.
    bool isLast = false;
};

/// `onlyIf` is null, or the launch does nothing unless that flag on the GPU is set.
void launchLineFold(const LineFold& fold, const void* values, void* states, const int* onlyIf,
                    device::Stream& stream);

/// Turns states (`in`) into results (`out`).
struct Finish {
    LoopNest elements;
    DType part = DType::Float64;
    bool wide = false;
    double divisor = 1;
    /// A float64 mean that is not finite may have overflowed. It counts as a misfit, and is then mended from
    /// the states of FoldRule::shrinks.
    enum class Overflow : std::uint8_t { Ignore, Report, Mend };
    Overflow overflow = Overflow::Ignore;
};

/// `counts` may be null. Sets `*misfit` to 1 if a result does not fit.
void launchFinish(const Finish& finish, const void* states, const void* counts, void* results, int* misfit,
                  device::Stream& stream);

/// Up to three sums of a tensor of planes, rows and columns in one pass. These are its axes 0, 1 and 2.
struct VolumeSums {
    static constexpr int kRowsPerThread = 4;

    enum class Store : std::uint8_t { Nothing, Partial, Double, Integer };
    struct Sum {
        /// Along its own axis, the step from one partial sum to the next.
        std::int64_t strides[3] = {};
        Store store = Store::Nothing;
    };

    DType part = DType::Float32;
    bool pairs = false; ///< Columns are then the parts of complex values, and strides step over both.
    bool skipNan = false;
    bool vectorLoads = false; ///< A thread's columns are adjacent and aligned, so it loads them at once.
    std::int64_t extents[3] = {};
    std::int64_t strides[3] = {};
    int threadShifts[3] = {};
    std::int64_t blocks[3] = {};
    std::int64_t planesPerBlock = 0;
    /// A block takes 2^batchShift steps through the planes before its threads' sums meet.
    int batchShift = 0;
    Sum sums[3];
};

/// A thread takes 16 bytes of columns, unless their sums would not fit its registers.
[[nodiscard]] constexpr int columnsPerThread(std::size_t bytes, bool integers) {
    return bytes == 8 ? 2 : integers && bytes < 4 ? 8 : 4;
}

/// Shared memory holds, for each thread and step of a batch, the sums of its rows and of its columns.
[[nodiscard]] H5PRISM_HOST_DEVICE constexpr int sharedRowSums(const VolumeSums& plan) {
    return VolumeSums::kRowsPerThread * (plan.pairs ? 2 : 1) * kFoldThreads << plan.batchShift;
}
/// The padding spreads a thread's columns over the banks.
[[nodiscard]] H5PRISM_HOST_DEVICE constexpr int sharedColumnPitch(const VolumeSums& plan) {
    return (kFoldThreads << plan.batchShift) + 4;
}
[[nodiscard]] constexpr std::size_t sharedBytes(const VolumeSums& plan, int columns, std::size_t sumBytes) {
    return (sharedRowSums(plan) + columns * sharedColumnPitch(plan)) * sumBytes;
}

/// Partial sums are Int128 for 64-bit integers, int32 for 16-bit and narrower ones, else double.
void launchVolumeSums(const VolumeSums& plan, const void* values, void* const (&sums)[3],
                      device::Stream& stream);

} // namespace h5prism::ops
