#pragma once

#include "engine/core/dtype.hpp"
#include "engine/core/shape.hpp"
#include "engine/core/source.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace h5prism {

/// `a` equals the reference `b` if abs(a - b) <= absolute + relative * abs(b).
struct Tolerance {
    double relative = 0;
    double absolute = 0;

    /// Throws InvalidArgument unless both are finite and not negative.
    void check() const;
};

struct CompareOptions {
    Tolerance tolerance{};
    /// Where to write a - b, as float64 or complex128. Only for two arrays of numbers; if their shapes differ
    /// nothing is written.
    std::optional<Destination> difference{};
    /// What to leave out of a comparison of groups, files or folders: "/log/*", "*@date" or "@date".
    std::vector<std::string> exclusions{};
};

/// The type of a - b.
[[nodiscard]] inline DType differenceType(DType a, DType b) {
    return isComplex(a) || isComplex(b) ? DType::Complex128 : DType::Float64;
}

/// How an array differs from its reference. NaN equals NaN and an infinity equals itself; against
/// anything else they are an infinite error. A missing value counts as NaN.
struct Differences {
    std::uint64_t count = 0; ///< How many elements were compared.
    std::uint64_t mismatches = 0;
    /// Elements where either side is NaN or infinite. They are left out of the last three figures.
    std::uint64_t nonFinite = 0;
    std::uint64_t missing = 0; ///< How many of the non-finite ones have a missing side.
    std::optional<Coordinates> firstMismatch;
    std::optional<Coordinates> lastMismatch;
    /// The first mismatch with the largest error. If there is no mismatch, the first element with the largest
    /// error; none if all are equal.
    std::optional<Coordinates> worst;
    double worstError = 0;
    double maxError = 0; ///< The largest error, whether or not it is within the tolerance.
    double rmsError = 0;
    double evm = 0;   ///< The error vector magnitude: norm(a - b) / norm(b).
    double snrDb = 0; ///< -20 log10(evm): infinite if there is no error.
};

/// One way in which an object differs from its reference.
struct Finding {
    /// Extra is an object that the reference lacks, and Missing one that only it has.
    enum class Aspect : std::uint8_t { Extra, Missing, Kind, Link, Type, Shape, Attribute, Values };

    /// The path below the two objects that were compared, which may end in a struct's field. It is empty for
    /// those objects themselves.
    std::string path;
    Aspect aspect = Aspect::Values;
    std::string detail;
    std::uint64_t mismatches = 1;
    std::optional<Coordinates> at{}; ///< The worst mismatch of numbers, or the first of other values.
    std::string attribute{};         ///< The attribute's name, if the aspect is Attribute.
    /// What each side has there: an element, a type, a shape and so on. Empty if it has nothing.
    std::optional<std::string> value{};
    std::optional<std::string> reference{};
    /// In a comparison of folders: the file's path below them.
    std::string file{};
};

[[nodiscard]] std::string_view aspectName(Finding::Aspect aspect);

/// How a dataset, a group or a file differs from its reference.
struct ComparisonReport {
    static constexpr std::size_t kMostFindings = 1000;

    /// Elements that differ, and one for each difference of another kind: 0 means equal.
    std::uint64_t mismatches = 0;
    std::uint64_t objects = 0; ///< How many pairs of objects were compared.
    /// Set if two arrays of numbers with the same shape were compared.
    std::optional<Differences> values;
    std::string worstValue; ///< The element at `values->worst`, and its reference.
    std::string worstReference;
    /// The differences in any other comparison. Those of values come first, and those of attributes last.
    /// Past kMostFindings the last are only counted.
    std::vector<Finding> findings;
    std::uint64_t unlistedFindings = 0;

    void add(Finding finding);
};

} // namespace h5prism
