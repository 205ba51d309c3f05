// The loops are plain C++, which Highway compiles once for each instruction set.

#include "engine/ops/elementwise/kernels.hpp"

#include "engine/core/missing.hpp"
#include "engine/ops/elementwise/transcendental.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/ops/elementwise/kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace h5prism::ops::elementwise::HWY_NAMESPACE {

using Truth = std::int32_t;

template <Op Which, class T>
HWY_INLINE auto ofTwo(T a, T b) {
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
    else if constexpr (Which == Op::Atan2) return std::atan2(a, b);
    else return std::copysign(a, b);
}

template <Op Which, class T>
HWY_INLINE auto ofOne(T x) {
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

/// Logarithms, sines and cosines have quicker rules for usual numbers. True if all the numbers are such.
template <Op Which, class T>
HWY_INLINE bool tryUsual(T* HWY_RESTRICT results, const T* HWY_RESTRICT values, std::size_t count) {
    using Bits = typename FloatLayout<T>::Bits;
    constexpr bool kIsLogarithm = Which == Op::Log || Which == Op::Log10;
    const Bits least = kIsLogarithm ? bitCast<Bits>(std::numeric_limits<T>::min()) : 0;
    const auto end = bitCast<Bits>(kIsLogarithm ? kInfinite<T> : static_cast<T>(kLargestPlainAngle));
    Bits farthest = 0;
    for (std::size_t i = 0; i < count; ++i) {
        const T x = values[i];
        if constexpr (Which == Op::Log) results[i] = logarithmOfNormal(x);
        else if constexpr (Which == Op::Log10) results[i] = toBaseTen(logarithmOfNormal(x));
        else results[i] = static_cast<T>(sineAfter(x, Which == Op::Cos ? 1 : 0));
        const Bits distance = bitCast<Bits>(kIsLogarithm ? x : std::fabs(x)) - least;
        farthest = distance > farthest ? distance : farthest;
    }
    return farthest < end - least;
}

template <Op Which, class T, class Result = T>
HWY_FLATTEN void loop(void* HWY_RESTRICT result, const void* HWY_RESTRICT a, const void* HWY_RESTRICT b,
                      const void* HWY_RESTRICT c, std::size_t count) {
    const auto* const first = static_cast<const T*>(a);
    const auto* const second = static_cast<const T*>(b);
    auto* const results = static_cast<Result*>(result);
    if constexpr (Which >= Op::Log && Which <= Op::Cos) {
        if (tryUsual<Which>(results, first, count)) return;
    }
    for (std::size_t i = 0; i < count; ++i) {
        const T x = first[i];
        if constexpr (Which == Op::Convert) {
            results[i] = convert<Result>(x);
        } else if constexpr (Which == Op::Interleave) {
            results[2 * i] = x;
            results[2 * i + 1] = second[i];
        } else if constexpr (Which == Op::Select) {
            const T other = second[i];
            results[i] = static_cast<const Truth*>(c)[i] != 0 ? x : other;
        } else if constexpr (Which == Op::Sin || Which == Op::Cos) {
            if (!(std::fabs(x) < kLargestPlainAngle)) results[i] = ofOne<Which>(x);
        } else if constexpr (Which == Op::IsMissing || Which >= Op::Negate) {
            results[i] = ofOne<Which>(x);
        } else {
            results[i] = ofTwo<Which>(x, second[i]);
        }
    }
}

template <class Small>
void narrowLoop(void* result, const void* a, const void* /*b*/, const void* /*c*/, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i)
        static_cast<float*>(result)[i] = Small::nearest(static_cast<const double*>(a)[i]).toFloat();
}

template <class T, class Result, Op... Candidates>
Kernel among(Op op) {
    Kernel found = nullptr;
    ((found = op == Candidates ? &loop<Candidates, T, Result> : found), ...);
    return found;
}

template <class T>
Kernel kernelOf(Op op, Lane to) {
    using enum Op;
    if (op == Convert) {
        switch (to) {
        case Lane::Int32: return &loop<Convert, T, std::int32_t>;
        case Lane::Int64: return &loop<Convert, T, std::int64_t>;
        case Lane::Int128: return &loop<Convert, T, Int128>;
        case Lane::Float32: return &loop<Convert, T, float>;
        case Lane::Float64: return &loop<Convert, T, double>;
        }
    }
    if (op <= Maximum)
        return among<T, T, Select, Interleave, Add, Subtract, Multiply, FloorDivide, Modulo, Power, Minimum,
                     Maximum>(op);
    if (op <= NotEqual) return among<T, Truth, Less, LessOrEqual, Equal, NotEqual>(op);
    if constexpr (kIsFloat<T>) {
        if (op == IsMissing) return &loop<IsMissing, T, Truth>;
        return among<T, T, Divide, Hypot, Atan2, CopySign, Negate, Abs, Sqrt, Exp, Log, Log10, Sin, Cos, Tan,
                     Sinh, Cosh, Floor, Ceil, Round, Truncate>(op);
    } else {
        return among<T, T, And, Or, Xor>(op);
    }
}

Kernel findKernel(Op op, Lane from, Lane to, DType narrow) {
    if (op == Op::Narrow) {
        if (narrow == DType::Float16) return &narrowLoop<Float16>;
        if (narrow == DType::BFloat16) return &narrowLoop<BFloat16>;
        return narrow == DType::Float8E4M3 ? &narrowLoop<Float8E4M3> : &narrowLoop<Float8E5M2>;
    }
    switch (from) {
    case Lane::Int32: return kernelOf<std::int32_t>(op, to);
    case Lane::Int64: return kernelOf<std::int64_t>(op, to);
    case Lane::Int128: return kernelOf<Int128>(op, to);
    case Lane::Float32: return kernelOf<float>(op, to);
    case Lane::Float64: break;
    }
    return kernelOf<double>(op, to);
}

template <class To, class From>
HWY_INLINE To moved(From value) {
    if constexpr (kIsSmallFloat<From>) return value.toFloat();
    else if constexpr (kIsSmallFloat<To>) return To::nearest(value);
    else return static_cast<To>(value);
}

/// The usual strides, of real, repeated and complex numbers, get loops of their own, which vectorise.
template <class To, class From, bool Loads>
HWY_FLATTEN void move(void* HWY_RESTRICT to, const void* HWY_RESTRICT from, std::int64_t stride,
                      std::size_t count) {
    auto* const targets = static_cast<To*>(to);
    const auto* const values = static_cast<const From*>(from);
    const auto end = static_cast<std::int64_t>(count);
    if (stride == 1) {
        for (std::int64_t i = 0; i < end; ++i) targets[i] = moved<To>(values[i]);
    } else if (Loads && stride == 0) {
        for (std::int64_t i = 0; i < end; ++i) targets[i] = moved<To>(values[0]);
    } else if (Loads && stride == 2) {
        for (std::int64_t i = 0; i < end; ++i) targets[i] = moved<To>(values[2 * i]);
    } else {
        for (std::int64_t i = 0; i < end; ++i)
            targets[Loads ? i : i * stride] = moved<To>(values[Loads ? i * stride : i]);
    }
}

template <class T, class InLane>
Mover moverOf(bool loads) {
    return loads ? &move<InLane, T, true> : &move<T, InLane, false>;
}

Mover findMover(DType dtype, bool loads) {
    switch (dtype) {
    case DType::Int8: return moverOf<std::int8_t, std::int32_t>(loads);
    case DType::Int16: return moverOf<std::int16_t, std::int32_t>(loads);
    case DType::UInt16: return moverOf<std::uint16_t, std::int32_t>(loads);
    case DType::Int32: return moverOf<std::int32_t, std::int32_t>(loads);
    case DType::UInt32: return moverOf<std::uint32_t, std::int64_t>(loads);
    case DType::Int64: return moverOf<std::int64_t, std::int64_t>(loads);
    case DType::UInt64: return moverOf<std::uint64_t, Int128>(loads);
    case DType::Float8E4M3: return moverOf<Float8E4M3, float>(loads);
    case DType::Float8E5M2: return moverOf<Float8E5M2, float>(loads);
    case DType::Float16: return moverOf<Float16, float>(loads);
    case DType::BFloat16: return moverOf<BFloat16, float>(loads);
    case DType::Float32: return moverOf<float, float>(loads);
    case DType::Float64: return moverOf<double, double>(loads);
    default: return moverOf<std::uint8_t, std::int32_t>(loads);
    }
}

} // namespace h5prism::ops::elementwise::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace h5prism::ops::elementwise {
namespace {

HWY_EXPORT(findKernel);
HWY_EXPORT(findMover);

} // namespace

Lane laneOf(DType dtype) {
    if (!isInteger(dtype)) return dtype == DType::Float64 ? Lane::Float64 : Lane::Float32;
    if (dtype == DType::UInt64) return Lane::Int128;
    return dtype == DType::Int64 || dtype == DType::UInt32 ? Lane::Int64 : Lane::Int32;
}

Kernel kernelFor(Op op, Lane from, Lane to, DType narrow) {
    return HWY_DYNAMIC_DISPATCH(findKernel)(op, from, to, narrow);
}

Mover loaderFor(DType dtype) { return HWY_DYNAMIC_DISPATCH(findMover)(dtype, true); }

Mover storerFor(DType dtype) { return HWY_DYNAMIC_DISPATCH(findMover)(dtype, false); }

} // namespace h5prism::ops::elementwise
#endif
