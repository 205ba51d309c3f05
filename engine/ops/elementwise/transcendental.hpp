#pragma once

// The C library's logarithm, exponential, sine, cosine and arctangent do not vectorise. These do, and are
// within 3 units in the last place.

#include "engine/ops/elementwise/rules.hpp"

namespace h5prism::ops::elementwise {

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

/// (2 atanh(s) - 2 s) / s^3 for z = s^2 up to 0.0295, interpolated at Chebyshev's nodes. Its terms go in
/// pairs, so that few wait for each other.
template <class Float>
H5PRISM_HOST_DEVICE inline Float atanhTail(Float z) {
    const Float w = z * z;
    if constexpr (FloatLayout<Float>::kIsDouble) {
        return ((0.666666666666667 + 0.39999999999899505 * z) +
                w * (0.2857142862597594 + 0.22222211134720407 * z)) +
               (w * w) * ((0.18182889130702387 + 0.15331721419709152 * z) + w * 0.1461645192038882);
    } else {
        return (0.66666685F + 0.399887805F * z) + w * 0.295799511F;
    }
}

/// The logarithm of x / 2^scale, where x is positive, finite and not subnormal.
template <class Float>
H5PRISM_HOST_DEVICE inline Float logarithmOfNormal(Float x, Float scale = 0) {
    using Layout = FloatLayout<Float>;
    using Bits = typename Layout::Bits;
    // x is 2^exponent * m, where m lies between the roots of 1/2 and 2.
    const auto rootBits = bitCast<Bits>(static_cast<Float>(0.7071067811865476));
    const Bits bits = bitCast<Bits>(x) + (bitCast<Bits>(Float{1}) - rootBits);
    const Float exponent =
        bitCast<Float>(bitCast<Bits>(Float{Layout::kUnitStep}) | (bits >> Layout::kFractionBits)) -
        (Layout::kUnitStep + Layout::kBias + scale);
    const auto m = bitCast<Float>((bits & ((Bits{1} << Layout::kFractionBits) - 1)) + rootBits);
    // log(m) is 2 atanh(s), and 2 s is f - s f.
    const Float f = m - 1;
    const Float s = f / (m + 1);
    const Float z = s * s;
    return exponent * Layout::kLn2High +
           (f - ((s * f - exponent * Layout::kLn2Low) - (s * z) * atanhTail(z)));
}

template <class Float>
H5PRISM_HOST_DEVICE inline Float logarithm(Float x) {
    using Layout = FloatLayout<Float>;
    const bool isSubnormal = x < std::numeric_limits<Float>::min();
    const Float result = logarithmOfNormal<Float>(isSubnormal ? x * Layout::kUnitStep : x,
                                                  isSubnormal ? Layout::kFractionBits : 0);
    const Float ofNonPositive = x == 0 ? -kInfinite<Float> : std::numeric_limits<Float>::quiet_NaN();
    return x > 0 ? (x < kInfinite<Float> ? result : x) : ofNonPositive;
}

/// Turns a natural logarithm into one to base 10. Powers of ten give their exponents exactly.
template <class Float>
H5PRISM_HOST_DEVICE inline Float toBaseTen(Float logarithm) {
    const Float result = logarithm * static_cast<Float>(0.4342944819032518);
    const Float whole = std::rint(result);
    return std::fabs(result - whole) <= std::fabs(whole) * std::numeric_limits<Float>::epsilon() ? whole
                                                                                                 : result;
}

H5PRISM_HOST_DEVICE constexpr double factorial(int n) { return n == 0 ? 1 : n * factorial(n - 1); }

/// The sum of x^i / k! for i = 0, 1, ... and k = First, First + Step, ... up to Last.
template <int First, int Last, int Step, class Float>
H5PRISM_HOST_DEVICE inline Float factorialSeries(Float x) {
    constexpr auto kTerm = static_cast<Float>(1 / factorial(First));
    if constexpr (First == Last) return kTerm;
    else return kTerm + x * factorialSeries<First + Step, Last, Step>(x);
}

/// Beyond this, three doubles are too few digits of pi to find the quadrant.
inline constexpr double kLargestPlainAngle = 0x1p40;

/// The sine of an angle up to kLargestPlainAngle, after that many quarter turns more.
H5PRISM_HOST_DEVICE inline double sineAfter(double angle, std::uint64_t quarters) {
    const double turns = std::rint(angle * 0.6366197723675814);
    const double r =
        std::fma(turns, 1.4973849048591698e-33,
                 std::fma(turns, -6.123233995736766e-17, std::fma(turns, -1.5707963267948966, angle)));
    const std::uint64_t quadrant = bitCast<std::uint64_t>(turns + 0x1.8p52) + quarters;
    const double z = -(r * r);
    const double sine = r + r * z * factorialSeries<3, 17, 2>(z);
    const double cosine = 1 + z * factorialSeries<2, 16, 2>(z);
    return bitCast<double>(bitCast<std::uint64_t>((quadrant & 1) != 0 ? cosine : sine) ^
                           ((quadrant & 2) << 62));
}

/// (atan(t) - t) / t^3 for z = t^2 up to 0.1765, interpolated at Chebyshev's nodes.
template <class Float>
H5PRISM_HOST_DEVICE inline Float atanTail(Float z) {
    const Float w = z * z;
    if constexpr (FloatLayout<Float>::kIsDouble) {
        const Float first = (-0.3333333333333333 + 0.19999999999994186 * z) +
                            w * (-0.14285714284392143 + 0.11111110993508115 * z);
        const Float second = (-0.09090903707302482 + 0.07692163253238672 * z) +
                             w * (-0.0666423465062631 + 0.05855778830331415 * z);
        const Float third = (-0.050732239862383594 + 0.03888347327373704 * z) + w * -0.018756495398877842;
        return first + (w * w) * (second + (w * w) * third);
    } else {
        return (-0.333333315F + 0.199994902F * z) +
               w * ((-0.142622391F + 0.107254441F * z) + w * -0.0639217875F);
    }
}

/// The angle of the point (x, y), with the same results as atan2 for zeros and infinities.
template <class Float>
H5PRISM_HOST_DEVICE inline Float angleOfPoint(Float y, Float x) {
    constexpr auto kEighthTurn = static_cast<Float>(0.7853981633974483);
    const bool isSteep = std::fabs(y) > std::fabs(x);
    const Float low = std::fabs(isSteep ? x : y);
    const Float high = std::fabs(isSteep ? y : x);
    const Float slope = low != high ? low / high : high != 0 ? 1 : 0;
    // A larger slope is turned back by an eighth of a turn, which brings it as close to 0.
    const bool isLarge = slope > static_cast<Float>(0.42);
    const Float t = isLarge ? (slope - 1) / (slope + 1) : slope;
    const Float inOctant = (isLarge ? kEighthTurn : 0) + (t + t * (t * t) * atanTail(t * t));
    const Float inQuadrant = isSteep ? 2 * kEighthTurn - inOctant : inOctant;
    return std::copysign(std::copysign(Float{1}, x) < 0 ? 4 * kEighthTurn - inQuadrant : inQuadrant, y);
}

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
    return factorialSeries<0, Layout::kIsDouble ? 13 : 7, 1>(r) *
           bitCast<Float>(first << Layout::kFractionBits) * bitCast<Float>(second << Layout::kFractionBits);
}

} // namespace h5prism::ops::elementwise
