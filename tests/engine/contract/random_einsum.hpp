#pragma once

// Random expressions and their values by plain loops, sharing no code with the engine's.

#include "engine/core/host_memory.hpp"

#include <gtest/gtest.h>

#include <complex>
#include <map>
#include <random>

namespace h5prism::test {

using Number = std::complex<double>;

/// Row-major. Small whole numbers are exact in every type, so any wrong term shows.
struct Values {
    DType dtype = DType::Float32;
    Extents extents;
    std::vector<Number> numbers;

    [[nodiscard]] static Values random(std::mt19937_64& random, DType dtype, const Extents& extents);
    [[nodiscard]] static Values of(const ConstTensor& onHost);
    [[nodiscard]] HostTensor tensor() const;
};

struct RandomEinsum {
    /// With about `work` terms in all.
    RandomEinsum(std::uint64_t seed, double work);

    [[nodiscard]] std::string description() const;
    [[nodiscard]] testing::AssertionResult agreesWith(const ConstTensor& onHost) const;

    std::mt19937_64 random;
    std::string expression;
    std::vector<Values> operands;
    std::vector<std::size_t> conjugate;
    std::optional<Values> addend;
    Complex<double> alpha{1, 0};
    Complex<double> beta{1, 0};
    Values expected;

private:
    void evaluate(const std::vector<std::string>& terms, const std::string& output,
                  const std::map<char, std::uint64_t>& extents);

    std::vector<double> magnitudes_;
};

} // namespace h5prism::test
