#pragma once

#include "engine/datasets/computed_origin.hpp"

namespace h5prism::datasets {

struct FourierOptions {
    std::size_t axis = 0;
    /// Of the transform. The input is cut to it, or filled up with zeros.
    std::uint64_t length = 1;
    bool isInverse = false;
    /// Each result is multiplied by it.
    double factor = 1;
};

/// The discrete Fourier transform along one axis: complex64 if float32 holds the input, and else complex128.
[[nodiscard]] stream::Array fourier(const stream::Array& input, const FourierOptions& options,
                                    std::string name);
/// The labels of that transform: times become frequencies, and frequencies times.
[[nodiscard]] Labels fourierLabels(const stream::Array& input, const FourierOptions& options, const Job& job);
/// The expression for NumPy's fftfreq, where the whole transform spans `period`.
[[nodiscard]] std::string frequenciesText(std::uint64_t length, double period);

/// The same values, where index `first` of the axis comes first and those before it come last.
[[nodiscard]] stream::Array rotated(const stream::Array& input, std::size_t axis, std::uint64_t first,
                                    std::string name, Labelling labelling);

} // namespace h5prism::datasets
