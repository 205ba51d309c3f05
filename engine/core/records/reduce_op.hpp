#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace h5prism {

/// What becomes of the values along a reduced axis. Std is the population's standard deviation, and Count
/// counts the values that are not left out.
enum class ReduceOp : std::uint8_t { Sum, Mean, Min, Max, Std, Rms, Median, Count };

inline constexpr std::array kReduceOps{ReduceOp::Sum, ReduceOp::Mean, ReduceOp::Min,    ReduceOp::Max,
                                       ReduceOp::Std, ReduceOp::Rms,  ReduceOp::Median, ReduceOp::Count};

inline constexpr std::array<std::string_view, 8> kReduceOpNames{"sum", "mean", "min",    "max",
                                                                "std", "rms",  "median", "count"};

[[nodiscard]] constexpr std::string_view reduceOpName(ReduceOp op) {
    return kReduceOpNames.at(static_cast<std::size_t>(op));
}

/// Whether the kernels of ops::Reduction compute it. The others are taken only of arrays.
[[nodiscard]] constexpr bool isFold(ReduceOp op) { return op <= ReduceOp::Max; }

/// Whether it goes by the order of the values, which complex numbers do not have.
[[nodiscard]] constexpr bool needsOrder(ReduceOp op) {
    return op == ReduceOp::Min || op == ReduceOp::Max || op == ReduceOp::Median;
}

/// Whether the result still has the values' unit. Of dates, only what lies among them is a date.
[[nodiscard]] constexpr bool keepsUnit(ReduceOp op, bool areDates) {
    return areDates ? op == ReduceOp::Mean || needsOrder(op) : op != ReduceOp::Count;
}

} // namespace h5prism
