#pragma once

// How one stored number becomes a value. The CPU and the GPU both follow these rules, and get the same bits.

#include "engine/core/dtype.hpp"

#include <cstdint>

namespace h5prism::decode {

/// Missing numbers are ranges of keys. A key is a number's bits, with those of negative floats turned round
/// so that keys rise with the values. Keys wrap around, and so may a range.
struct KeyRange {
    std::uint64_t first = 0;
    std::uint64_t span = 0; ///< The last key, less the first.
};

/// `turned` has the bits that are turned round in a negative number: all but the sign for floats, else none.
template <class Bits>
H5PRISM_HOST_DEVICE constexpr Bits keyOf(Bits bits, Bits turned) {
    return bits ^ (static_cast<std::make_signed_t<Bits>>(bits) < 0 ? turned : 0);
}

template <class Bits>
H5PRISM_HOST_DEVICE constexpr bool isWithin(Bits key, Bits first, Bits span) {
    return static_cast<Bits>(key - first) <= span;
}

/// The types that a number passes through, and its scaling.
struct Conversion {
    /// With the sign that the file declares.
    DType stored{};
    /// Float32 or Float64 if the number is scaled, and else the stored type.
    DType scaled{};
    DType value{};
    bool scales = false;
    /// A scaled number is widened to float64, and then perhaps loses its sign.
    bool takesPart = false;
    bool takesMagnitude = false;
    // Adding -0 changes nothing, not even -0.
    double shift = -0.0;
    double scale = 1;
    double offset = -0.0;

    /// Values that are not missing have other bytes than the stored ones.
    [[nodiscard]] H5PRISM_HOST_DEVICE bool changesBytes() const {
        return value != stored || scales || takesMagnitude;
    }
};

/// `(number + shift) * scale + offset`, rounded after each operation. A fused multiply-add would round less,
/// and only some processors have one. GCC has no pragma for that, so its callers are built with
/// -ffp-contract=off.
template <class Float, class Stored>
H5PRISM_HOST_DEVICE inline Float scaledNumber(Stored number, Float shift, Float scale, Float offset) {
#ifdef __clang__
#pragma clang fp contract(off)
#endif
    Float shifted = shift;
    if constexpr (kIsSmallFloat<Stored>) shifted = static_cast<Float>(number.toFloat()) + shift;
    else shifted = static_cast<Float>(number) + shift;
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<Float, float>) return __fmul_rn(shifted, scale) + offset;
    else return __dmul_rn(shifted, scale) + offset;
#else
    return shifted * scale + offset;
#endif
}

} // namespace h5prism::decode
