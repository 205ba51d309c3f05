#pragma once

// Numbers with more digits or a wider range than float64: long double, binary128 and 128-bit integers.

#include "engine/core/records/comparison.hpp"
#include "engine/hdf5/values/stored_number.hpp"

#include <complex>

namespace h5prism::datasets {

/// Whether the type has values that float64 lacks. Arrays read such a type as float64.
[[nodiscard]] bool isWiderThanFloat64(const TypeNode& type);

/// Any number that a file can hold, with all of its bits.
class ExactNumber {
public:
    ExactNumber(const TypeNode& type, const std::byte* stored);
    ExactNumber(DType dtype, const std::byte* element);
    explicit ExactNumber(long double value);
    /// A missing value counts as NaN.
    [[nodiscard]] static ExactNumber missing();

    [[nodiscard]] std::complex<long double> nearest() const;
    [[nodiscard]] bool isFinite() const;
    [[nodiscard]] bool isNan() const;
    [[nodiscard]] bool isMissing() const { return missing_; }
    /// The difference, which is rounded only after subtracting.
    [[nodiscard]] std::complex<long double> operator-(const ExactNumber& other) const;

    /// abs(a - b), which is 0 only for equal numbers. NaN and infinities count as they do in arrays.
    [[nodiscard]] long double errorFrom(const ExactNumber& reference) const;
    /// Whether such an error from this reference is beyond the tolerance.
    [[nodiscard]] bool isTooFar(long double error, Tolerance tolerance) const;

private:
    ExactNumber() = default;

    /// Normalised, so that equal values have equal members.
    hdf5::BinaryFloat re_;
    hdf5::BinaryFloat im_;
    bool missing_ = false;
};

/// Where two unequal numbers are spelled alike, as 0.1 is in float32 and in float64, spells them out further.
[[nodiscard]] std::pair<std::string, std::string> tellApart(std::pair<std::string, std::string> texts,
                                                            const ExactNumber& a, const ExactNumber& b);

} // namespace h5prism::datasets
