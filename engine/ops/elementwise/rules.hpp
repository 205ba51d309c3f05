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
        return std::rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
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
    const double x = std::fabs(a);
    const double y = std::fabs(b);
    double length = 0;
    if constexpr (sizeof(Float) == 4) {
        length = std::sqrt(x * x + y * y);
    } else {
        // The scale keeps the squares from overflowing or vanishing.
        const double larger = x > y ? x : y;
        const double scale = larger > 0x1p500 ? 0x1p-600 : larger < 0x1p-500 ? 0x1p600 : 1;
        length = std::sqrt((x * scale) * (x * scale) + (y * scale) * (y * scale)) / scale;
    }
    return static_cast<Float>(x == kInfinite<double> || y == kInfinite<double> ? kInfinite<double> : length);
}

template <class Float>
struct FloatLayout {
    static constexpr bool kIsDouble = sizeof(Float) == 8;
    using Bits = std::conditional_t<kIsDouble, std::uint64_t, std::uint32_t>;

    static constexpr int kFractionBits = kIsDouble ? 52 : 23;
    static constexpr int kBias = kIsDouble ? 1023 : 127;
    /// From here on the last bit counts 1, so a small integer that is added lands in the low bits.
    static constexpr Float kUnitStep = static_cast<Float>(Bits{1} << kFractionBits);
    /// The logarithm of 2 in two parts. The first has so few bits that its product with an exponent is exact.
    static constexpr Float kLn2High = kIsDouble ? 0x1.62e42feep-1 : 0x1.62e4p-1;
    static constexpr Float kLn2Low = static_cast<Float>(0.69314718055994530941723212145818L - kLn2High);
};

/// The sum of 2 z^k / (2 k + 3) for k from First to Last, divided by z^First.
template <int First, int Last, class Float>
H5PRISM_HOST_DEVICE inline Float atanhSeries(Float z) {
    constexpr auto kTerm = static_cast<Float>(2.0 / (2 * First + 3));
    if constexpr (First == Last) return kTerm;
    else return kTerm + z * atanhSeries<First + 1, Last>(z);
}

/// The C library's logarithm does not vectorise. This one is within 2 units in the last place.
template <class Float>
H5PRISM_HOST_DEVICE inline Float logarithm(Float x) {
    using Layout = FloatLayout<Float>;
    using Bits = typename Layout::Bits;
    const bool isSubnormal = x < std::numeric_limits<Float>::min();
    // x is 2^exponent * (1 + f), where 1 + f lies between the roots of 1/2 and 2.
    const auto rootBits = bitCast<Bits>(static_cast<Float>(0.7071067811865476));
    const Bits bits =
        bitCast<Bits>(isSubnormal ? x * Layout::kUnitStep : x) + (bitCast<Bits>(Float{1}) - rootBits);
    const Float exponent =
        bitCast<Float>(bitCast<Bits>(Layout::kUnitStep) | (bits >> Layout::kFractionBits)) -
        (isSubnormal ? Layout::kUnitStep + Layout::kBias + Layout::kFractionBits
                     : Layout::kUnitStep + Layout::kBias);
    const Float f = bitCast<Float>((bits & ((Bits{1} << Layout::kFractionBits) - 1)) + rootBits) - 1;
    // log(1 + f) is 2 atanh(s), and 2 s is f - s f.
    const Float s = f / (2 + f);
    const Float tail = s * s * atanhSeries<0, Layout::kIsDouble ? 8 : 3>(s * s);
    const Float result = exponent * Layout::kLn2High + (f - (s * (f - tail) - exponent * Layout::kLn2Low));
    const Float ofNonPositive = x == 0 ? -kInfinite<Float> : std::numeric_limits<Float>::quiet_NaN();
    return x > 0 ? (x < kInfinite<Float> ? result : x) : ofNonPositive;
}

/// Powers of ten give their exponents exactly.
template <class Float>
H5PRISM_HOST_DEVICE inline Float decimalLogarithm(Float x) {
    const Float result = logarithm(x) * static_cast<Float>(0.4342944819032518);
    const Float whole = std::rint(result);
    return std::fabs(result - whole) <= std::fabs(whole) * std::numeric_limits<Float>::epsilon() ? whole
                                                                                                 : result;
}

/// The sum of r^k / k! for k from First to Last, divided by r^First.
template <int First, int Last, std::int64_t Factorial, class Float>
H5PRISM_HOST_DEVICE inline Float exponentialSeries(Float r) {
    constexpr auto kTerm = static_cast<Float>(1.0 / Factorial);
    if constexpr (First == Last) return kTerm;
    else return kTerm + r * exponentialSeries<First + 1, Last, Factorial*(First + 1)>(r);
}

/// Within 2 units in the last place.
template <class Float>
H5PRISM_HOST_DEVICE inline Float exponential(Float x) {
    using Layout = FloatLayout<Float>;
    using Bits = typename Layout::Bits;
    constexpr Float kLimit = Layout::kIsDouble ? 750 : 105;
    const Float bounded = x > kLimit ? kLimit : x < -kLimit ? -kLimit : x;
    const Float exponent = std::rint(bounded * static_cast<Float>(1.4426950408889634));
    const Float r = bounded - exponent * Layout::kLn2High - exponent * Layout::kLn2Low;
    // One factor could not reach the subnormal numbers or the largest ones.
    const Float half = std::rint(exponent / 2);
    const auto first = bitCast<Bits>(half + (Layout::kUnitStep + Layout::kBias));
    const auto second = bitCast<Bits>(exponent - half + (Layout::kUnitStep + Layout::kBias));
    return exponentialSeries<0, Layout::kIsDouble ? 13 : 7, 1>(r) *
           bitCast<Float>(first << Layout::kFractionBits) * bitCast<Float>(second << Layout::kFractionBits);
}

} // namespace h5prism::ops::elementwise
