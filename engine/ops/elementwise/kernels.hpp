#pragma once

// The operations of an expression, and the CPU's loops over a block of numbers for each of them.

#include "engine/core/dtype.hpp"

namespace h5prism::ops::elementwise {

/// The types that are computed in. Truth values are Int32, and complex numbers are two real ones.
enum class Lane : std::uint8_t { Int32, Int64, Int128, Float32, Float64 };

[[nodiscard]] constexpr bool isFloat(Lane lane) { return lane >= Lane::Float32; }
[[nodiscard]] constexpr std::size_t laneBytes(Lane lane) {
    return lane == Lane::Int128 ? 16 : lane == Lane::Int32 || lane == Lane::Float32 ? 4 : 8;
}
/// The narrowest lane that holds each value of a real type.
[[nodiscard]] Lane laneOf(DType dtype);

enum class Op : std::uint8_t {
    // These three have no kernel; a program does them itself.
    Load,
    Constant,
    /// Gives its first operand, and fails if the second is true anywhere.
    Unless,

    Convert,
    /// Rounds Float64 to the nearest value of a small float type, and gives it as Float32.
    Narrow,
    /// Its third operand chooses the first if it is true, and else the second.
    Select,
    /// Puts the operands' numbers side by side, as the parts of complex ones. It is for programs, not for
    /// steps.
    Interleave,

    Add,
    Subtract,
    Multiply,
    FloorDivide,
    Modulo,
    Power,
    Minimum,
    Maximum,
    // These give truth values.
    Less,
    LessOrEqual,
    Equal,
    NotEqual,
    // These take integers.
    And,
    Or,
    Xor,
    // These take floats.
    IsMissing,
    Divide,
    Hypot,
    Atan2,
    CopySign,
    Negate,
    Abs,
    Sqrt,
    Exp,
    Log,
    Log10,
    Sin,
    Cos,
    Tan,
    Sinh,
    Cosh,
    Floor,
    Ceil,
    Round,
    Truncate,
};

/// The result does not overlap an operand.
using Kernel = void (*)(void* result, const void* a, const void* b, const void* c, std::size_t count);

/// `from` is the lane of the first operand and `to` that of the result. `narrow` counts only for Op::Narrow.
[[nodiscard]] Kernel kernelFor(Op op, Lane from, Lane to, DType narrow);

/// Copies between numbers of a real type, which lie `stride` of them apart, and a run in that type's lane.
using Mover = void (*)(void* to, const void* from, std::int64_t stride, std::size_t count);

[[nodiscard]] Mover loaderFor(DType dtype);
[[nodiscard]] Mover storerFor(DType dtype);

} // namespace h5prism::ops::elementwise
