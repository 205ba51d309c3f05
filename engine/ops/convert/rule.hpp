#pragma once

// What a conversion does to one number, on the CPU and the GPU alike: widen it exactly, then round it
// once. There are selections but no branches, so that the CPU's loops vectorise.

#include "engine/core/dtype.hpp"
#include "engine/core/records/complex_part.hpp"
#include "engine/ops/convert/hardware_floats.hpp"

#include <cmath>
#include <limits>

namespace h5prism::ops::conversion {

/// What holds a number between loading and rounding.
enum class WideType : std::uint8_t { Float, Double, Integer };

/// What happens to each element.
struct Recipe {
    DType from; ///< Of a complex type, its parts' type.
    DType to;
    WideType wide;
    bool fromComplex;
    bool toComplex;
    bool takesPart;
    ComplexPart part;
    bool overflowToInfinity;

    /// Whether the target's numbers are other than the source's, one for one.
    [[nodiscard]] H5PRISM_HOST_DEVICE bool rearranges() const {
        return takesPart || fromComplex != toComplex;
    }
};

/// Holds any int64 or uint64. Other numbers widen to float or double.
struct WideInteger {
    std::uint64_t magnitude;
    bool negative;
};

template <class Wide>
using ErrorOf = std::conditional_t<std::is_same_v<Wide, float>, float, double>;

/// Between loading and storing, a bit is a byte.
template <class T>
using Stored = std::conditional_t<std::is_same_v<T, Bit>, std::uint8_t, T>;

template <class To, class Wide>
struct Rounded {
    Stored<To> value;
    ErrorOf<Wide> error; ///< Zero only if nothing changed.
    bool clamped;
    bool flushed;
};

/// The pairs that plans use. Leaving out the others saves compile time.
template <class From, class Wide>
inline constexpr bool kWidensTo =
    !kIsComplex<From> && (std::is_same_v<Wide, float>    ? sizeof(From) <= 2 || std::is_same_v<From, float>
                          : std::is_same_v<Wide, double> ? true
                                                         : std::is_integral_v<From> && sizeof(From) == 8);
template <class Wide, class To>
inline constexpr bool kRoundsTo = !kIsComplex<To> && sizeof(To) <= sizeof(Wide);

template <class T>
inline constexpr T kInfinity = std::numeric_limits<T>::infinity();
template <class T>
inline constexpr T kHighest = std::numeric_limits<T>::max();
template <class T>
inline constexpr T kLowest = std::numeric_limits<T>::lowest();
/// Hardware differs in the NaN it makes, so every NaN becomes the positive quiet one.
template <class T>
inline constexpr T kQuietNan = std::numeric_limits<T>::quiet_NaN();

constexpr double powerOfTwo(int exponent) {
    double power = 1;
    for (; exponent > 0; --exponent) power *= 2;
    for (; exponent < 0; ++exponent) power /= 2;
    return power;
}
template <class T, int Exponent>
inline constexpr T kPowerOfTwo = static_cast<T>(powerOfTwo(Exponent));

template <class Wide, class From>
H5PRISM_HOST_DEVICE inline Wide widen(From value) {
    if constexpr (kInHardware<From>) {
        return widenInHardware(value);
    } else if constexpr (kIsSmallFloat<From>) {
        return value.toFloat();
    } else if constexpr (!std::is_same_v<Wide, WideInteger>) {
        return static_cast<Wide>(value);
    } else if constexpr (std::is_signed_v<From>) {
        const auto bits = static_cast<std::uint64_t>(value);
        return {value < 0 ? 0 - bits : bits, value < 0};
    } else {
        return {value, false};
    }
}

/// Between this and its inverse, a sum of two squares has lost no digits.
inline constexpr double kLeastPlainSquare = 1e-290;

/// Plans ask float only for Real and Imag, and WideInteger only for Abs.
template <class Wide>
H5PRISM_HOST_DEVICE inline Wide takePart(ComplexPart part, Wide re, Wide im) {
    if constexpr (std::is_same_v<Wide, WideInteger>) {
        return {re.magnitude, false};
    } else {
        if constexpr (std::is_same_v<Wide, double>) {
            if (part == ComplexPart::Phase) return phase(Complex<double>{re, im});
            if (part == ComplexPart::Abs) {
                // Several times quicker than hypot, which only the extremes need.
                const double square = re * re + im * im;
                return square > kLeastPlainSquare && square < 1 / kLeastPlainSquare
                           ? ::sqrt(square)
                           : magnitude(Complex<double>{re, im});
            }
        }
        return part == ComplexPart::Real ? re : im;
    }
}

/// For a recipe that rearranges: turns the numbers of `count` source elements into the target's.
/// The first `taken` have had their part taken already.
template <class Wide>
H5PRISM_HOST_DEVICE inline void rearrange(const Recipe& recipe, Wide* values, int count, int taken = 0) {
    for (int i = taken; i < count && recipe.takesPart; ++i) {
        Wide re = values[i];
        Wide im{};
        if (recipe.fromComplex) {
            re = values[2 * i];
            im = values[2 * i + 1];
        }
        values[i] = takePart(recipe.part, re, im);
    }
    for (int i = count - 1; i >= 0 && recipe.toComplex; --i) {
        values[2 * i] = values[i];
        values[2 * i + 1] = Wide{};
    }
}

// NOLINTBEGIN(misc-redundant-expression): x != x finds NaN.

template <class To, class Wide>
H5PRISM_HOST_DEVICE inline Rounded<To, Wide> roundToInteger(Wide x) {
    // The highest value plus one is exact in Wide; the highest itself may not be.
    constexpr Wide kEnd = kPowerOfTwo<Wide, std::numeric_limits<To>::digits>;
    constexpr auto kStart = static_cast<Wide>(kLowest<To>);
    const Wide nearest = std::rint(x);
    const bool above = nearest >= kEnd;
    const bool fits = (nearest >= kStart) & !above;
    const Wide kept = fits ? nearest : (x < 0 ? kStart : 0);
    const auto value = static_cast<To>(kept);
    const Wide error = above ? (x - kEnd) + 1 : std::fabs(x - kept);
    return {above ? kHighest<To> : value, x != x ? kInfinity<Wide> : error, !fits,
            static_cast<bool>((nearest == 0) & (x != 0))};
}

template <class To, class Wide>
H5PRISM_HOST_DEVICE inline Rounded<To, Wide> roundToFloat(Wide x, bool overflowToInfinity) {
    if constexpr (std::is_same_v<To, Wide>) {
        return {x != x ? kQuietNan<To> : x, 0, false, false};
    } else {
        const auto nearest = static_cast<To>(x);
        const bool finite = std::fabs(x) < kInfinity<Wide>;
        const bool clamped = finite & (std::fabs(nearest) == kInfinity<To>);
        const To ceiling = overflowToInfinity ? kInfinity<To> : kHighest<To>;
        const To value = clamped ? std::copysign(ceiling, nearest) : nearest;
        return {x != x ? kQuietNan<To> : value, finite ? std::fabs(x - value) : 0, clamped,
                static_cast<bool>((nearest == 0) & (x != 0))};
    }
}

/// Of a SmallFloat: the distance between its highest values, and the highest.
template <class T>
inline constexpr double kLastStep =
    powerOfTwo(int{(T::kNonFiniteBits - 1) >> T::kFractionBits} - T::kBias - T::kFractionBits);
template <class T>
inline constexpr double kHighestSmall =
    kLastStep<T> * ((1U << T::kFractionBits) + (T::kNonFiniteBits - 1) % (1U << T::kFractionBits));

template <class Wide>
using WordOf = std::conditional_t<std::is_same_v<Wide, float>, std::uint32_t, std::uint64_t>;

template <class Wide>
struct Nearest {
    std::uint32_t bits; ///< Those past the target's size mean nothing.
    Wide value;
};

/// What SmallFloat::nearest gives for a size within its range, but in Wide's own arithmetic.
template <class To, class Wide>
H5PRISM_HOST_DEVICE inline Nearest<Wide> nearestSmallFloat(Wide size) {
    using Word = WordOf<Wide>;
    constexpr int kDropped = std::numeric_limits<Wide>::digits - 1 - To::kFractionBits;
    if constexpr (std::is_same_v<Wide, float> && To::kExponentBits == 8) {
        const auto word = bitCast<Word>(size);
        const Word bits = (word + (1U << (kDropped - 1)) - 1 + ((word >> kDropped) & 1)) >> kDropped;
        return {bits, bitCast<Wide>(bits << kDropped)};
    } else {
        // Adding a power of two whose last place is the target's step makes the hardware round, and
        // leaves the count of steps in the low bits.
        constexpr Wide kLeastNormal = kPowerOfTwo<Wide, 1 - To::kBias>;
        const Word binade =
            bitCast<Word>(size > kLeastNormal ? size : kLeastNormal) & bitCast<Word>(Wide{kInfinity<Wide>});
        const Wide offset = bitCast<Wide>(binade) * kPowerOfTwo<Wide, kDropped>;
        const Wide sum = size + offset;
        const Word exponent = (binade >> kDropped) - (bitCast<Word>(Wide{kLeastNormal}) >> kDropped);
        return {static_cast<std::uint32_t>(bitCast<Word>(sum) + exponent), sum - offset};
    }
}

template <class To, class Wide>
H5PRISM_HOST_DEVICE inline To withSignOf(Wide x, std::uint32_t bits) {
    const auto sign =
        static_cast<std::uint32_t>(bitCast<WordOf<Wide>>(x) >> (8 * (sizeof(Wide) - sizeof(To))));
    return {static_cast<decltype(To::bits)>(bits | (sign & To::kSignBit))};
}

template <class To, class Wide>
H5PRISM_HOST_DEVICE inline Rounded<To, Wide> roundToSmallFloat(Wide x) {
    constexpr auto kHighestValue = static_cast<Wide>(kHighestSmall<To>);
    constexpr auto kLastTie = static_cast<Wide>(kHighestSmall<To> + kLastStep<To> / 2);
    constexpr decltype(To::bits) kNanBits = To::kNonFiniteBits | 1U << (To::kFractionBits - 1);
    const Wide size = std::fabs(x);
    auto nearest = nearestSmallFloat<To>(size < kHighestValue ? size : kHighestValue);
    const bool survives = To::kHasInfinity ? !(size < kInfinity<Wide>) : x != x;
    const bool overflows = To::kNonFiniteBits % 2 == 0 ? size >= kLastTie : size > kLastTie;
    const auto bits = withSignOf<To>(x, survives ? To::kNonFiniteBits : nearest.bits).bits;
    return {{x != x ? kNanBits : bits},
            survives ? 0 : std::fabs(size - nearest.value),
            static_cast<bool>(overflows & !survives),
            static_cast<bool>((nearest.value == 0) & (x != 0))};
}

/// Guarding against NaN and overflow is half the work from float to these narrow types, and most
/// data needs none of it.
template <class Wide, class To>
inline constexpr bool kHasShortcut =
    std::is_same_v<Wide, float> && sizeof(To) <= 2 && !kIsComplex<To> && !std::is_same_v<To, Bit>;

template <class To>
H5PRISM_HOST_DEVICE inline bool isInRange(float x) {
    if constexpr (kIsSmallFloat<To>) {
        return std::fabs(x) <= static_cast<float>(kHighestSmall<To>);
    } else {
        constexpr float kRadius = (float{kHighest<To>} - kLowest<To>) / 2;
        return std::fabs(x - (kLowest<To> + kRadius)) <= kRadius + 0.25F;
    }
}

/// The same as roundTo where isInRange holds; elsewhere harmless, but wrong.
template <class To>
H5PRISM_HOST_DEVICE inline Rounded<To, float> roundInRange(float x) {
    To value;
    float error;
    float nearest;
    if constexpr (kInHardware<To>) {
        value = narrowInHardware<To>(x);
        nearest = widen<float>(value);
        error = std::fabs(x - nearest);
    } else if constexpr (kIsSmallFloat<To>) {
        auto size = nearestSmallFloat<To>(std::fabs(x));
        value = withSignOf<To>(x, size.bits);
        nearest = size.value;
        error = std::fabs(std::fabs(x) - nearest);
    } else {
        constexpr float kOffset = 0x1.8p23F; // Its last place is 1, for a sum of either sign.
        const float sum = x + kOffset;
        value = static_cast<To>(bitCast<std::uint32_t>(sum));
        nearest = sum - kOffset;
        error = std::fabs(x - nearest);
    }
    return {value, error, false, static_cast<bool>((nearest == 0) & (error != 0))};
}

template <class To, class Wide>
    requires std::is_floating_point_v<Wide>
H5PRISM_HOST_DEVICE inline Rounded<To, Wide> roundTo(Wide x, bool overflowToInfinity) {
    if constexpr (std::is_same_v<To, Bit>) {
        const Wide error = x == 0 ? 0 : std::fabs(x - 1);
        return {x != 0, x != x ? kInfinity<Wide> : error, false, false};
    } else if constexpr (std::is_integral_v<To>) {
        return roundToInteger<To>(x);
    } else if constexpr (kIsSmallFloat<To>) {
        return roundToSmallFloat<To>(x);
    } else {
        return roundToFloat<To>(x, overflowToInfinity);
    }
}

// NOLINTEND(misc-redundant-expression)

template <class To>
H5PRISM_HOST_DEVICE inline Rounded<To, WideInteger> roundTo(WideInteger x, bool /*overflowToInfinity*/) {
    if constexpr (std::is_same_v<To, Bit>) {
        const std::uint64_t error = x.negative ? x.magnitude + 1 : x.magnitude - 1;
        return {x.magnitude != 0, x.magnitude != 0 ? static_cast<double>(error) : 0, false, false};
    } else if constexpr (std::is_integral_v<To>) {
        const std::uint64_t limit = x.negative ? 0 - static_cast<std::uint64_t>(kLowest<To>) : kHighest<To>;
        const std::uint64_t kept = x.magnitude < limit ? x.magnitude : limit;
        return {static_cast<To>(x.negative ? 0 - kept : kept), static_cast<double>(x.magnitude - kept),
                kept != x.magnitude, false};
    } else {
        // On the way to a narrower float, the bits that a double would round away are kept as one
        // sticky bit, so that only the last step rounds.
        constexpr std::uint64_t kLowBits = 0x7ff;
        const bool sticky = !std::is_same_v<To, double> && (x.magnitude >> 53) != 0;
        const auto size = static_cast<double>(
            sticky ? (x.magnitude | ((x.magnitude & kLowBits) + kLowBits)) & ~kLowBits : x.magnitude);
        const Rounded<To, double> rounded = roundTo<To>(x.negative ? -size : size, false);
        const double nearest = std::fabs(toDouble(rounded.value));
        // 2^64 wraps to 0, which still gives the right distance.
        const bool wraps = nearest == kPowerOfTwo<double, 64>;
        const auto exact = static_cast<std::uint64_t>(wraps ? 0 : nearest);
        const std::uint64_t error = wraps || exact > x.magnitude ? exact - x.magnitude : x.magnitude - exact;
        return {rounded.value, static_cast<double>(error), rounded.clamped, false};
    }
}

} // namespace h5prism::ops::conversion
