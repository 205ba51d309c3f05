#pragma once

// The rule by which two elements compare, and a tally that can be gathered in parts and merged.

#include "engine/core/dtype.hpp"
#include "engine/core/records/comparison.hpp"
#include "engine/ops/measure/dense_tiles.hpp"

#include <cmath>
#include <cstdint>

namespace h5prism::ops::compare {

/// The squares of magnitudes between these two can be summed in a double.
inline constexpr double kSmall = 0x1p-460;
inline constexpr double kLarge = 0x1p460;

/// A sum of squares that neither overflows nor underflows: each of three ranges has its own scale.
struct Energy {
    static constexpr double kScale = 0x1p600;

    /// This sum is multiplied by kScale squared.
    double small = 0;
    double medium = 0;
    /// This sum is divided by kScale squared.
    double large = 0;

    H5PRISM_HOST_DEVICE void add(double value) {
        const double size = ::fabs(value);
        if (size > kLarge) large += (size / kScale) * (size / kScale);
        else if (size < kSmall) small += (size * kScale) * (size * kScale);
        else medium += size * size;
    }
    /// Adds `value` times kScale, which may be beyond a double.
    H5PRISM_HOST_DEVICE void addLarge(double value) { large += value * value; }
    H5PRISM_HOST_DEVICE void merge(const Energy& other) {
        small += other.small;
        medium += other.medium;
        large += other.large;
    }
    [[nodiscard]] long double total() const {
        return static_cast<long double>(small) / kScale / kScale + medium +
               static_cast<long double>(large) * kScale * kScale;
    }
};

/// Any element exactly: its real part is `re + rest`.
struct Element {
    double re = 0;
    double im = 0;
    double rest = 0; ///< The low bits of an integer that is too long for a double.
    /// A missing element is held as NaN.
    bool missing = false;

    template <class T>
    H5PRISM_HOST_DEVICE static Element of(T value) {
        if constexpr (kIsComplex<T>) {
            return {value.re, value.im};
        } else if constexpr (std::is_integral_v<T>) {
            const T low = ::fabs(static_cast<double>(value)) < 0x1p53 ? 0 : value & 0x7ff;
            return {static_cast<double>(value - low), 0, static_cast<double>(static_cast<int>(low))};
        } else {
            return {value};
        }
    }

    template <class T>
    H5PRISM_HOST_DEVICE static Element of(T value, Mark mark) {
        return mark.is(value) ? Element{NAN, 0, 0, true} : of(value);
    }

    [[nodiscard]] H5PRISM_HOST_DEVICE Element times(double factor) const {
        return {re * factor, im * factor, rest * factor};
    }
    [[nodiscard]] H5PRISM_HOST_DEVICE bool isFinite() const { return re - re == im - im; }
    [[nodiscard]] H5PRISM_HOST_DEVICE bool isNan() const { return re != re || im != im; }
    H5PRISM_HOST_DEVICE Complex<double> operator-(const Element& other) const {
        return {(re - other.re) + (rest - other.rest), im - other.im};
    }
};

/// The magnitude of a number with finite parts. This is quicker than hypot wherever squaring is safe.
H5PRISM_HOST_DEVICE inline double lengthOf(Complex<double> z) {
    if (z.im == 0) return ::fabs(z.re);
    const double squared = z.re * z.re + z.im * z.im;
    return squared > kSmall * kSmall && squared < kLarge * kLarge ? ::sqrt(squared) : magnitude(z);
}

/// The first of the elements with the largest error.
struct Worst {
    double error = 0;
    std::uint64_t at = kNowhere;

    H5PRISM_HOST_DEVICE void merge(const Worst& other) {
        if (other.error > error || (other.error == error && other.at < at)) *this = other;
    }
};

/// Positions are row-major indices.
struct Tally {
    std::uint64_t mismatches = 0;
    std::uint64_t nonFinite = 0;
    std::uint64_t missing = 0;
    std::uint64_t firstMismatch = kNowhere;
    std::uint64_t lastMismatch = 0; ///< Means nothing without mismatches.
    Worst worst;
    Worst worstMismatch; ///< Under a relative tolerance a larger error may pass.
    Energy error;
    Energy reference;

    /// Elements must come in the order of their positions.
    H5PRISM_HOST_DEVICE void add(const Element& a, const Element& b, std::uint64_t at, Tolerance tolerance) {
        if (!a.isFinite() || !b.isFinite()) {
            ++nonFinite;
            missing += a.missing || b.missing ? 1 : 0;
            if (!(a.isNan() && b.isNan()) && !(a.re == b.re && a.im == b.im)) addError(HUGE_VAL, true, at);
            return;
        }
        const Complex<double> expected = b - Element{};
        reference.add(expected.re);
        if (expected.im != 0) reference.add(expected.im);
        const double size = lengthOf(a - b);
        if (size == 0) return;
        if (size < HUGE_VAL) error.add(size);
        else error.addLarge(lengthOf(a.times(1 / Energy::kScale) - b.times(1 / Energy::kScale)));

        // Near either end of a double's range, the error and what is allowed are weighed at another scale.
        const double length = tolerance.relative != 0 ? lengthOf(expected) : 0;
        bool fails = size > tolerance.absolute + tolerance.relative * length;
        const bool isHuge = size == HUGE_VAL || length == HUGE_VAL;
        if (isHuge || (size < kSmall && ::fabs(b.re) + ::fabs(b.im) < kSmall)) {
            const double scale = isHuge ? 0.125 : Energy::kScale;
            fails = lengthOf(a.times(scale) - b.times(scale)) >
                    tolerance.absolute * scale + tolerance.relative * lengthOf(b.times(scale) - Element{});
        }
        addError(size, fails, at);
    }

    /// `size` is above 0.
    H5PRISM_HOST_DEVICE void addError(double size, bool fails, std::uint64_t at) {
        if (size > worst.error) worst = {size, at};
        if (!fails) return;
        if (size > worstMismatch.error) worstMismatch = {size, at};
        if (mismatches++ == 0) firstMismatch = at;
        lastMismatch = at;
    }

    H5PRISM_HOST_DEVICE void merge(const Tally& other) {
        mismatches += other.mismatches;
        nonFinite += other.nonFinite;
        missing += other.missing;
        if (other.firstMismatch < firstMismatch) firstMismatch = other.firstMismatch;
        if (other.lastMismatch > lastMismatch) lastMismatch = other.lastMismatch;
        worst.merge(other.worst);
        worstMismatch.merge(other.worstMismatch);
        error.merge(other.error);
        reference.merge(other.reference);
    }
};

} // namespace h5prism::ops::compare

namespace h5prism::ops {

// These do for a Tally what those of compare.hpp do for a Comparison::Result.
void placeWithin(compare::Tally& tally, const Box& box, const Extents& extents);
[[nodiscard]] Differences toDifferences(const compare::Tally& tally, const Extents& extents);

/// Fills in the RMS error, EVM and SNR from the Euclidean norms of a - b and of b.
void setErrorFigures(Differences& found, long double error, long double reference);

} // namespace h5prism::ops
