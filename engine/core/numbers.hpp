#pragma once

// The element types that C++20 lacks, for host and device code alike.

#include <cstdint>
#include <type_traits>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define H5PRISM_HOST_DEVICE __attribute__((host)) __attribute__((device))
#else
#define H5PRISM_HOST_DEVICE
#endif

namespace h5prism {

__extension__ using Int128 = __int128;

template <class To, class From>
H5PRISM_HOST_DEVICE inline To bitCast(const From& from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    __builtin_memcpy(&to, &from, sizeof to);
    return to;
}

/// Stands for the elements of a packed bit tensor, which have no address of their own.
struct Bit {};

/// A binary float narrower than `float`. Without infinities, only the all-ones pattern is NaN.
template <class Storage, int ExponentBits, int FractionBits, bool HasInfinity>
struct SmallFloat {
    static constexpr int kExponentBits = ExponentBits;
    static constexpr int kFractionBits = FractionBits;
    static constexpr int kBias = (1 << (ExponentBits - 1)) - 1;
    static constexpr bool kHasInfinity = HasInfinity;
    static constexpr std::uint32_t kSignBit = 1U << (ExponentBits + FractionBits);
    static constexpr std::uint32_t kNanBits = kSignBit - 1;
    /// The first pattern, sign aside, that is not a finite number.
    static constexpr std::uint32_t kNonFiniteBits = HasInfinity ? kSignBit - (1U << FractionBits) : kNanBits;

    Storage bits;

    /// Exact.
    [[nodiscard]] H5PRISM_HOST_DEVICE float toFloat() const {
        const std::uint32_t magnitude = bits & (kSignBit - 1);
        const std::uint32_t sign = (bits & kSignBit) << (31 - ExponentBits - FractionBits);
        const std::uint32_t aligned = magnitude << (23 - FractionBits);
        if constexpr (ExponentBits == 8) {
            return bitCast<float>(sign | aligned);
        } else {
            if (magnitude >= kNonFiniteBits) return bitCast<float>(sign | aligned | 0x7f800000U);
            // Scaling corrects the bias and normalises subnormals in one step.
            return bitCast<float>(sign | aligned) * bitCast<float>(std::uint32_t{254 - kBias} << 23);
        }
    }

    /// One rounding, ties to even. What is too large becomes infinity, or NaN if there is none.
    H5PRISM_HOST_DEVICE static SmallFloat nearest(double value) {
        const auto wide = bitCast<std::uint64_t>(value);
        const std::uint32_t sign = (wide >> 63) != 0 ? kSignBit : 0;
        if (value != value) return {static_cast<Storage>(sign | kNanBits)};
        const int exponent = static_cast<int>((wide >> 52) & 0x7ff) - 1023 + kBias;
        const int dropped = 52 - FractionBits + (exponent < 1 ? 1 - exponent : 0);
        if (dropped > 53) return {static_cast<Storage>(sign)};
        const std::uint64_t significand = (wide & ((1ULL << 52) - 1)) | (1ULL << 52);
        const std::uint64_t half = (1ULL << (dropped - 1)) - 1 + ((significand >> dropped) & 1);
        // The leading bit, and a carry out of the fraction, add to the exponent field.
        const std::uint64_t rounded =
            ((significand + half) >> dropped) +
            (static_cast<std::uint64_t>(exponent < 1 ? 0 : exponent - 1) << FractionBits);
        return {static_cast<Storage>(sign | (rounded < kNonFiniteBits ? rounded : kNonFiniteBits))};
    }
};

using Float16 = SmallFloat<std::uint16_t, 5, 10, true>;
using BFloat16 = SmallFloat<std::uint16_t, 8, 7, true>;
using Float8E4M3 = SmallFloat<std::uint8_t, 4, 3, false>;
using Float8E5M2 = SmallFloat<std::uint8_t, 5, 2, true>;

template <class T>
inline constexpr bool kIsSmallFloat = false;
template <class Storage, int E, int F, bool I>
inline constexpr bool kIsSmallFloat<SmallFloat<Storage, E, F, I>> = true;

/// The nearest double: exact for all but 64-bit integers.
template <class T>
H5PRISM_HOST_DEVICE inline double toDouble(T value) {
    if constexpr (kIsSmallFloat<T>) return value.toFloat();
    else return static_cast<double>(value);
}

/// Element `offset` of a packed bit tensor: lowest bit first.
H5PRISM_HOST_DEVICE inline std::uint8_t loadBit(const void* data, std::int64_t offset) {
    return (static_cast<const std::uint8_t*>(data)[offset >> 3] >> (offset & 7)) & 1;
}

} // namespace h5prism
