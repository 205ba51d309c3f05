#pragma once

#include "engine/core/numbers.hpp"

#include <cmath>

namespace h5prism {

/// Laid out like std::complex, but of any number type and usable in kernels.
template <class T>
struct Complex {
    using Part = T;

    T re;
    T im;

    H5PRISM_HOST_DEVICE friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
    H5PRISM_HOST_DEVICE friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
    H5PRISM_HOST_DEVICE friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
    H5PRISM_HOST_DEVICE friend Complex operator*(Complex a, Complex b) {
        return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
    }
    H5PRISM_HOST_DEVICE friend Complex operator*(Complex a, T b) { return {a.re * b, a.im * b}; }
    H5PRISM_HOST_DEVICE friend Complex operator/(Complex a, T b) { return {a.re / b, a.im / b}; }
    H5PRISM_HOST_DEVICE friend bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
    H5PRISM_HOST_DEVICE Complex& operator+=(Complex other) { return *this = *this + other; }
};

template <class T>
inline constexpr bool kIsComplex = false;
template <class T>
inline constexpr bool kIsComplex<Complex<T>> = true;

template <class T>
H5PRISM_HOST_DEVICE Complex<T> conjugate(Complex<T> z) {
    return {z.re, -z.im};
}

template <class T>
H5PRISM_HOST_DEVICE double magnitude(Complex<T> z) {
    return ::hypot(toDouble(z.re), toDouble(z.im));
}

template <class T>
H5PRISM_HOST_DEVICE double phase(Complex<T> z) {
    return ::atan2(toDouble(z.im), toDouble(z.re));
}

} // namespace h5prism
