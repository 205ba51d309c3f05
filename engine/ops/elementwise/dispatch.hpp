#pragma once

// Which rule each operation follows, and in which types. The CPU's loops and the GPU's kernel both go by
// this.

#include "engine/core/missing.hpp"
#include "engine/ops/elementwise/kernels.hpp"
#include "engine/ops/elementwise/transcendental.hpp"

namespace h5prism::ops::elementwise {

using Truth = std::int32_t;

template <Op Which, class T>
H5PRISM_HOST_DEVICE inline auto ofTwo(T a, T b) {
    if constexpr (Which == Op::Add) return add(a, b);
    else if constexpr (Which == Op::Subtract) return subtract(a, b);
    else if constexpr (Which == Op::Multiply) return multiply(a, b);
    else if constexpr (Which == Op::FloorDivide) return floorDivide(a, b);
    else if constexpr (Which == Op::Modulo) return modulo(a, b);
    else if constexpr (Which == Op::Power) return power(a, b);
    else if constexpr (Which == Op::Minimum) return lesser(a, b);
    else if constexpr (Which == Op::Maximum) return greater(a, b);
    else if constexpr (Which == Op::Less) return Truth{a < b};
    else if constexpr (Which == Op::LessOrEqual) return Truth{a <= b};
    else if constexpr (Which == Op::Equal) return Truth{a == b};
    else if constexpr (Which == Op::NotEqual) return Truth{a != b};
    else if constexpr (Which == Op::And) return a & b;
    else if constexpr (Which == Op::Or) return a | b;
    else if constexpr (Which == Op::Xor) return a ^ b;
    else if constexpr (Which == Op::Divide) return a / b;
    else if constexpr (Which == Op::Hypot) return hypotenuse(a, b);
    else if constexpr (Which == Op::Atan2) return angleOfPoint(a, b);
    else return std::copysign(a, b);
}

template <Op Which, class T>
H5PRISM_HOST_DEVICE inline auto ofOne(T x) {
    if constexpr (Which == Op::IsMissing) return Truth{isMissing(x)};
    else if constexpr (Which == Op::Negate) return -x;
    else if constexpr (Which == Op::Abs) return std::fabs(x);
    else if constexpr (Which == Op::Sqrt) return std::sqrt(x);
    else if constexpr (Which == Op::Exp) return exponential(x);
    else if constexpr (Which == Op::Log) return logarithm(x);
    else if constexpr (Which == Op::Log10) return toBaseTen(logarithm(x));
    else if constexpr (Which == Op::Sin) return std::sin(x);
    else if constexpr (Which == Op::Cos) return std::cos(x);
    else if constexpr (Which == Op::Tan) return std::tan(x);
    else if constexpr (Which == Op::Sinh) return std::sinh(x);
    else if constexpr (Which == Op::Cosh) return std::cosh(x);
    else if constexpr (Which == Op::Floor) return std::floor(x);
    else if constexpr (Which == Op::Ceil) return std::ceil(x);
    else if constexpr (Which == Op::Round) return std::rint(x);
    else return std::trunc(x);
}

template <class Small>
H5PRISM_HOST_DEVICE inline float narrowed(double x) {
    return Small::nearest(x).toFloat();
}

/// What laneOf says, as a type.
template <class T>
using InLane = std::conditional_t<
    std::is_integral_v<T>,
    std::conditional_t<
        std::is_same_v<T, std::uint64_t>, Int128,
        std::conditional_t<sizeof(T) == 8 || std::is_same_v<T, std::uint32_t>, std::int64_t, std::int32_t>>,
    std::conditional_t<std::is_same_v<T, double>, double, float>>;

/// Takes a number into its lane, or out of it.
template <class To, class From>
H5PRISM_HOST_DEVICE inline To moved(From value) {
    if constexpr (kIsSmallFloat<From>) return value.toFloat();
    else if constexpr (kIsSmallFloat<To>) return To::nearest(value);
    else return static_cast<To>(value);
}

[[nodiscard]] H5PRISM_HOST_DEVICE constexpr bool takesOneOperand(Op op) {
    return op == Op::IsMissing || op >= Op::Negate;
}

/// An operation whose first operand is a T.
template <Op Which, class T, class Result>
struct Rule {};

namespace detail {

template <class Visit>
struct OfRealType {
    const Visit& visit;

    template <class T>
    H5PRISM_HOST_DEVICE void operator()(TypeTag<T> tag) const {
        if constexpr (std::is_same_v<T, Bit>) visit(TypeTag<std::uint8_t>{});
        else if constexpr (!kIsComplex<T>) visit(tag);
    }
};

template <class T, class Result, Op... Candidates, class Visit>
H5PRISM_HOST_DEVICE inline void visitAmong(Op op, const Visit& visit) {
    static_cast<void>(((op == Candidates && (visit(Rule<Candidates, T, Result>{}), true)) || ...));
}

template <class T, class Visit>
H5PRISM_HOST_DEVICE inline void visitRuleOf(Op op, Lane to, const Visit& visit) {
    if (op == Op::Convert) {
        switch (to) {
        case Lane::Int32: return visit(Rule<Op::Convert, T, std::int32_t>{});
        case Lane::Int64: return visit(Rule<Op::Convert, T, std::int64_t>{});
        case Lane::Int128: return visit(Rule<Op::Convert, T, Int128>{});
        case Lane::Float32: return visit(Rule<Op::Convert, T, float>{});
        case Lane::Float64: return visit(Rule<Op::Convert, T, double>{});
        }
    } else if (op <= Op::Maximum) {
        visitAmong<T, T, Op::Select, Op::Interleave, Op::Add, Op::Subtract, Op::Multiply, Op::FloorDivide,
                   Op::Modulo, Op::Power, Op::Minimum, Op::Maximum>(op, visit);
    } else if (op <= Op::NotEqual) {
        visitAmong<T, Truth, Op::Less, Op::LessOrEqual, Op::Equal, Op::NotEqual>(op, visit);
    } else if constexpr (kIsFloat<T>) {
        visitAmong<T, Truth, Op::IsMissing>(op, visit);
        visitAmong<T, T, Op::Divide, Op::Hypot, Op::Atan2, Op::CopySign, Op::Negate, Op::Abs, Op::Sqrt,
                   Op::Exp, Op::Log, Op::Log10, Op::Sin, Op::Cos, Op::Tan, Op::Sinh, Op::Cosh, Op::Floor,
                   Op::Ceil, Op::Round, Op::Truncate>(op, visit);
    } else {
        visitAmong<T, T, Op::And, Op::Or, Op::Xor>(op, visit);
    }
}

} // namespace detail

/// Calls `visit(TypeTag<T>{})` for a real type. A Bit is a byte.
template <class Visit>
H5PRISM_HOST_DEVICE inline void visitRealType(DType dtype, const Visit& visit) {
    visitDType(dtype, detail::OfRealType<Visit>{visit});
}

/// Calls `visit` with the operation's Rule. It knows none for a load, a constant, an Unless or a Narrow.
template <class Visit>
H5PRISM_HOST_DEVICE inline void visitRule(Op op, Lane from, Lane to, const Visit& visit) {
    switch (from) {
    case Lane::Int32: return detail::visitRuleOf<std::int32_t>(op, to, visit);
    case Lane::Int64: return detail::visitRuleOf<std::int64_t>(op, to, visit);
    case Lane::Int128: return detail::visitRuleOf<Int128>(op, to, visit);
    case Lane::Float32: return detail::visitRuleOf<float>(op, to, visit);
    case Lane::Float64: return detail::visitRuleOf<double>(op, to, visit);
    }
}

} // namespace h5prism::ops::elementwise
