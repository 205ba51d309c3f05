#pragma once

// The expressions that the Derive menu writes. Each function returns a whole expression, with its '='.
// Axes are in HDF5's order.

#include "engine/core/dtype.hpp"
#include "engine/core/shape.hpp"
#include "engine/core/source.hpp"

#include <optional>

namespace h5prism::ui::recipes {

struct Operand {
    Source source;
    Extents extents;
    DType dtype = DType::Float64;
};

/// Joins the parts along one of their axes, or without `axis` stacks them on a new first axis. A part may be
/// a pattern.
[[nodiscard]] std::string joined(const std::vector<Source>& parts, std::optional<std::size_t> axis);
/// The name with a wildcard in place of the last number in its last part; empty if that has none. In a file's
/// name the suffix does not count.
[[nodiscard]] std::string patternLike(const std::string& name, bool isFile);

enum class Test { Equal, Above, Below, Between, Outside };
/// Makes `x` missing where `judge` passes the test. The limits are numbers; only the last two tests have two.
[[nodiscard]] std::string masked(const Operand& x, const Operand& judge, Test test, const std::string& first,
                                 const std::string& second);

/// Whether `other` is a stack of another length than `x`, as dark frames are, so that only its mean fits.
[[nodiscard]] bool fitsOnlyAsMean(const Operand& x, const Operand& other);
/// `x - other` or `x / other`, perhaps with the mean of `other` along its first axis.
[[nodiscard]] std::string combined(const Operand& x, char sign, const Operand& other, bool takesMean);
/// (x - dark) / (flat - dark), with the mean of each that is a stack, and perhaps minus the logarithm of
/// that.
[[nodiscard]] std::string flatFielded(const Operand& x, const std::optional<Operand>& dark,
                                      const Operand& flat, bool takesLogarithm);

struct Signal {
    Operand samples;
    std::size_t axis = 0;
    std::optional<double> rate{}; ///< In samples a second.
};
[[nodiscard]] std::string sampled(const Signal& signal);
/// The power in dB, averaged over Hann windows of `length` that start `hop` apart. A complex tone of
/// amplitude 1 has 0 dB. Real samples give only the frequencies from 0 up.
[[nodiscard]] std::string spectrum(const Signal& signal, std::uint64_t length, std::uint64_t hop);
/// The same power for each window, and not in dB.
[[nodiscard]] std::string spectrogram(const Signal& signal, std::uint64_t length, std::uint64_t hop);
/// Values that are missing or not finite count as 0. That includes empty subcarriers that were divided by 0.
[[nodiscard]] std::string inverseFft(const Operand& x, std::size_t axis);

/// The RMS error for each index of `axis`. As EVM it is in percent of the reference's RMS value there,
/// or of its RMS value overall if `x` has no other axis.
[[nodiscard]] std::string errorAlong(const Operand& x, const Operand& reference, std::size_t axis,
                                     bool isEvm);
/// The covariance between the indices of `axis`, as numpy.cov gives it. All other axes are observations.
[[nodiscard]] std::string covariance(const Operand& x, std::size_t axis);

struct BinaryLayout {
    std::string type;
    Extents recordExtents{}; ///< The axes after the first, whose length follows from the file's size.
    std::uint64_t offset = 0;
};
[[nodiscard]] std::string binaryFile(const std::string& file, const BinaryLayout& layout);

} // namespace h5prism::ui::recipes
