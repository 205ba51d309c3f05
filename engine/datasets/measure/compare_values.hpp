#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/comparison.hpp"
#include "engine/hdf5/values/values.hpp"

namespace h5prism::datasets {

struct UnequalValues {
    std::uint64_t count = 0;
    /// The row-major index of one of the mismatches.
    std::uint64_t at = 0;
};

/// Compares values of any types one by one, by what they mean: numbers within the tolerance, text
/// without its padding, fields by name, references by where they lead. The extents must be equal.
/// It names the first that differs.
[[nodiscard]] UnequalValues findUnequal(const hdf5::Values& a, const hdf5::Values& b, Tolerance tolerance,
                                        const Job& job);

/// Whether a value of one type can equal one of the other.
[[nodiscard]] bool areComparable(const TypeNode& a, const TypeNode& b);

/// Two unequal values as short texts. Those of long strings show the place where they begin to differ.
[[nodiscard]] std::pair<std::string, std::string> contrast(const hdf5::Values& a, const hdf5::Values& b,
                                                           std::uint64_t index, const Job& job);
/// How findings word two things that differ.
[[nodiscard]] inline std::string against(const std::string& a, const std::string& b) {
    return a + " against " + b;
}

/// A type as text, without what is only a matter of storage: byte order, padding and the order of members.
[[nodiscard]] std::string meaningOf(const TypeNode& type);

} // namespace h5prism::datasets
