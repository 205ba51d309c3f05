#pragma once

// What the operations of an expression do to one number. There are selections but no branches, so that the
// CPU's loops vectorise. No rule is undefined for any input, because missing values go through them too.

#include "engine/core/numbers.hpp"

#include <cmath>
#include <limits>

namespace h5prism::ops::elementwise {

/// 128-bit products and powers stop here, which is far beyond what any result may hold.
inline constexpr Int128 kBeyondAll = Int128{1} << 100;

template <class T>
inline constexpr bool kIsFloat = std::is_floating_point_v<T>;

template <class T>
inline constexpr T kInfinite = std::numeric_limits<T>::infinity();

/// A type in which T's arithmetic is defined for all values.
template <class T>
using Wrapping = std::conditional_t<std::is_same_v<T, std::int32_t>, std::uint32_t,
                                    std::conditional_t<std::is_same_v<T, std::int64_t>, std::uint64_t, T>>;

template <class T>
H5PRISM_HOST_DEVICE inline T add(T a, T b) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
}

template <class T>
H5PRISM_HOST_DEVICE inline T subtract(T a, T b) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
}

template <class T>
H5PRISM_HOST_DEVICE inline T multiply(T a, T b) {
    if constexpr (std::is_same_v<T, Int128>) {
        const double rough = static_cast<double>(a) * static_cast<double>(b);
        return rough >= 0x1p100 ? kBeyondAll : rough <= -0x1p100 ? -kBeyondAll : a * b;
    } else {
        return static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
    }
}

/// It has the divisor's sign, as in Python. Integers give 0 for a divisor of 0.
template <class T>
H5PRISM_HOST_DEVICE inline T modulo(T a, T b) {
    T rest = 0;
    if constexpr (kIsFloat<T>) rest = std::fmod(a, b);
    else if (b != 0 && b != -1) rest = a % b;
    if (rest != 0) return (rest < 0) != (b < 0) ? rest + b : rest;
    if constexpr (kIsFloat<T>) return std::copysign(T{0}, b);
    else return 0;
}

template <class T>
H5PRISM_HOST_DEVICE inline T floorDivide(T a, T b) {
    if constexpr (kIsFloat<T>) {
        if (b == 0) return a / b;
        // Rounding a / b down would disagree with the remainder where the quotient rounds to an integer.
        const T rest = std::fmod(a, b);
        const T whole = std::rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
        // As in NumPy, a result of 0 has the sign of the quotient.
        return whole != 0 ? whole : std::copysign(T{0}, a) * std::copysign(T{1}, b);
    } else {
        if (b == 0 || b == -1) return multiply(a, b);
        return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
    }
}

template <class T>
H5PRISM_HOST_DEVICE inline T power(T base, T exponent) {
    if constexpr (kIsFloat<T>) {
        return std::pow(base, exponent);
    } else {
        T result = 1;
        for (; exponent > 0; exponent >>= 1, base = multiply(base, base))
            result = (exponent & 1) != 0 ? multiply(result, base) : result;
        return result;
    }
}

/// These two give NaN if either number is NaN.
template <class T>
H5PRISM_HOST_DEVICE inline T lesser(T a, T b) {
    if constexpr (kIsFloat<T>) a = std::isnan(b) ? b : a;
    return b < a ? b : a;
}
template <class T>
H5PRISM_HOST_DEVICE inline T greater(T a, T b) {
    if constexpr (kIsFloat<T>) a = std::isnan(b) ? b : a;
    return b > a ? b : a;
}

/// A float that the integer type cannot hold gives 0.
template <class To, class From>
H5PRISM_HOST_DEVICE inline To convert(From value) {
    if constexpr (kIsFloat<From> && !kIsFloat<To>) {
        constexpr From kLimit = sizeof(To) == 4 ? 0x1p31 : sizeof(To) == 8 ? 0x1p63 : 0x1p100;
        return static_cast<To>(value >= -kLimit && value < kLimit ? value : 0);
    } else {
        return static_cast<To>(value);
    }
}

template <class Float>
H5PRISM_HOST_DEVICE inline Float hypotenuse(Float a, Float b) {
    // The scale keeps the squares from overflowing or vanishing.
    constexpr Float kFar = sizeof(Float) == 4 ? 0x1p50 : 0x1p500;
    constexpr Float kUp = sizeof(Float) == 4 ? 0x1p90 : 0x1p600;
    constexpr Float kDown = 1 / kUp;
    const Float x = std::fabs(a);
    const Float y = std::fabs(b);
    const Float larger = x > y ? x : y;
    const Float scale = larger > kFar ? kDown : larger < 1 / kFar ? kUp : 1;
    const Float back = larger > kFar ? kUp : larger < 1 / kFar ? kDown : 1;
    const Float length = std::sqrt((x * scale) * (x * scale) + (y * scale) * (y * scale)) * back;
    return x == kInfinite<Float> || y == kInfinite<Float> ? kInfinite<Float> : length;
}

} // namespace h5prism::ops::elementwise
