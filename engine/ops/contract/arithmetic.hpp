#pragma once

// The per-element rules that all back ends share.

#include "engine/ops/contract/product.hpp"

#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define H5PRISM_NO_UNROLL _Pragma("unroll 1")
#else
#define H5PRISM_NO_UNROLL
#endif

namespace h5prism::ops::contract {

template <class T>
struct RealOf {
    using Type = T;
};
template <class T>
struct RealOf<Complex<T>> {
    using Type = T;
};
template <class T>
using Real = typename RealOf<T>::Type;

template <class T>
H5PRISM_HOST_DEVICE inline T conjugateIf(bool wanted, T value) {
    if constexpr (kIsComplex<T>) return {value.re, wanted ? -value.im : value.im};
    else return value;
}

template <class T>
H5PRISM_HOST_DEVICE inline void multiplyAdd(T& sum, T a, T b) {
    if constexpr (kIsComplex<T>)
        sum = {sum.re + a.re * b.re - a.im * b.im, sum.im + a.re * b.im + a.im * b.re};
    else sum += a * b;
}

/// A real factor leaves the parts apart, so that an infinite one does not make the other NaN.
template <class T>
H5PRISM_HOST_DEVICE inline T scaled(T value, Complex<double> factor) {
    const auto re = static_cast<Real<T>>(factor.re);
    if constexpr (kIsComplex<T>) {
        const auto im = static_cast<Real<T>>(factor.im);
        if (im != 0) return value * T{re, im};
    }
    return value * re;
}

/// Whether `finish` has nothing to do.
H5PRISM_HOST_DEVICE inline bool isPlain(const ProductOperands& operands) {
    // By their bits, as most GPUs are slow at float64.
    return operands.c == nullptr &&
           bitCast<std::uint64_t>(operands.alpha.re) == bitCast<std::uint64_t>(1.0) &&
           bitCast<std::uint64_t>(operands.alpha.im) == 0;
}

/// The element of D that lies `offset` bytes into it.
template <class T>
H5PRISM_HOST_DEVICE inline T finish(T sum, const ProductOperands& operands, std::int64_t offset) {
    const T product = scaled(sum, operands.alpha);
    if (operands.c == nullptr) return product;
    return product +
           scaled(*reinterpret_cast<const T*>(static_cast<const char*>(operands.c) + offset), operands.beta);
}

/// Division by multiplication, for numbers below 2^31.
struct Divisor {
    std::uint32_t value = 1;
    std::uint32_t multiplier = 1;
    std::uint32_t shift = 0;

    static constexpr std::uint64_t kLimit = 1ULL << 31;

    [[nodiscard]] static Divisor of(std::uint64_t value) {
        std::uint32_t shift = 0;
        while ((1ULL << shift) < value) ++shift;
        return {static_cast<std::uint32_t>(value),
                static_cast<std::uint32_t>((((1ULL << shift) - value) << 32) / value + 1), shift};
    }

    [[nodiscard]] H5PRISM_HOST_DEVICE std::uint32_t quotient(std::uint32_t number) const {
        return (static_cast<std::uint32_t>((std::uint64_t{number} * multiplier) >> 32) + number) >> shift;
    }
    /// Takes the lowest digit off a number of mixed radix.
    H5PRISM_HOST_DEVICE std::uint32_t takeDigit(std::uint32_t& number) const {
        const std::uint32_t rest = quotient(number);
        const std::uint32_t digit = number - rest * value;
        number = rest;
        return digit;
    }
};

} // namespace h5prism::ops::contract
