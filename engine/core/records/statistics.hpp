#pragma once

#include "engine/core/shape.hpp"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace h5prism {

struct Extreme {
    double value = 0;
    std::string text; ///< The value with every digit, which `value` lacks for a 64-bit integer.
    Coordinates at;   ///< The first such element in row-major order.
};

/// Bin `i` counts the values from `start + i * width` up to, but not including, the next edge. The last one
/// ends with `high`, which it includes. A long double holds every 64-bit integer.
struct Histogram {
    long double start = 0;
    long double width = 1;
    std::vector<std::uint64_t> counts;
    /// The range that was asked for, or else the extremes of the values in the bins.
    long double low = 0;
    long double high = 0;
    /// Finite values outside the bins.
    std::uint64_t below = 0;
    std::uint64_t above = 0;
};

/// Asks for a histogram. By default it has up to 256 bins that span all values and whose width is a power of
/// two, because only such bins can be filled in the first pass.
struct Binning {
    static constexpr std::uint64_t kMostBins = 1 << 16;

    std::optional<long double> low{};
    std::optional<long double> high{};
    std::uint64_t bins = 0; ///< With 0, the engine chooses their number.
    /// An end that is not given leaves out the far-off values that would squeeze the others into a few bins.
    bool clipsOutliers = false;

    /// Throws InvalidArgument.
    void check() const;
    /// Checks a number of bins that a user typed. Throws InvalidArgument.
    [[nodiscard]] static std::uint64_t checkedBins(long double bins);

    bool operator==(const Binning&) const = default;
};

/// An edge or an end of a range, with every digit of an integer.
[[nodiscard]] std::string formatLimit(long double limit);
/// Empty unless the text is a finite decimal number.
[[nodiscard]] std::optional<long double> parseLimit(std::string_view text);

/// Describes the finite values of an array, and counts the others.
struct Statistics {
    std::uint64_t count = 0; ///< How many values are finite.
    std::uint64_t missing = 0;
    std::uint64_t nan = 0; ///< Missing values do not count as NaN.
    std::uint64_t positiveInfinity = 0;
    std::uint64_t negativeInfinity = 0;
    std::uint64_t zeros = 0;
    bool integers = false;
    bool wide = false; ///< The values are wider than a double, so only the texts have all of their digits.
    /// With no finite values there are no extremes, and the mean and deviation are NaN.
    std::optional<Extreme> min;
    std::optional<Extreme> max;
    double mean = 0;
    std::string meanText; ///< The mean with every whole digit, which `mean` lacks for large 64-bit integers.
    double deviation = 0; ///< The population's standard deviation.
    Histogram histogram;
};

} // namespace h5prism
