#pragma once

// The instructions that NVIDIA's GPUs have for small floats. On numbers within range they give the
// same bits as the portable rule, in a fraction of the time.

#include "engine/core/numbers.hpp"

namespace h5prism::ops::conversion {

#ifdef __CUDA_ARCH__
template <class T>
inline constexpr bool kInHardware =
    std::is_same_v<T, Float16> || (std::is_same_v<T, BFloat16> && __CUDA_ARCH__ >= 800) ||
    (kIsSmallFloat<T> && __CUDA_ARCH__ >= 890);
#else
template <class T>
inline constexpr bool kInHardware = false;
#endif

template <class T>
H5PRISM_HOST_DEVICE inline float widenInHardware(T value) {
    float wide = value.toFloat();
#ifdef __CUDA_ARCH__
    std::uint16_t half = value.bits;
    if constexpr (std::is_same_v<T, Float8E5M2>) half <<= 8;
    if constexpr (std::is_same_v<T, Float8E4M3>) {
        std::uint32_t halves;
        asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"(half));
        half = static_cast<std::uint16_t>(halves);
    }
    if constexpr (!std::is_same_v<T, BFloat16>) asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(half));
#endif
    return wide;
}

template <class T>
H5PRISM_HOST_DEVICE inline T narrowInHardware([[maybe_unused]] float x) {
    std::uint16_t bits = 0;
#ifdef __CUDA_ARCH__
    if constexpr (std::is_same_v<T, Float16>) asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(x));
    else if constexpr (std::is_same_v<T, BFloat16>)
        asm("{.reg .b32 pair; .reg .b16 high; cvt.rn.bf16x2.f32 pair, 0f00000000, %1; mov.b32 {%0, high}, "
            "pair;}"
            : "=h"(bits)
            : "f"(x));
    else if constexpr (std::is_same_v<T, Float8E4M3>)
        asm("cvt.rn.satfinite.e4m3x2.f32 %0, 0f00000000, %1;" : "=h"(bits) : "f"(x));
    else asm("cvt.rn.satfinite.e5m2x2.f32 %0, 0f00000000, %1;" : "=h"(bits) : "f"(x));
#endif
    return {static_cast<decltype(T::bits)>(bits)};
}

} // namespace h5prism::ops::conversion
