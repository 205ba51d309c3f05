#pragma once

// Compares structs, text and whatever else is no array of numbers. However many fields there are, each side
// is read once.

#include "engine/core/job.hpp"
#include "engine/core/records/comparison.hpp"
#include "engine/hdf5/objects/located.hpp"

namespace h5prism::datasets {

/// What is compared of each pair of elements: a field, or the elements themselves.
struct ColumnPair {
    std::string path;
    /// Where the column lies within an element of each side. Both have the same extents, and types that are
    /// comparable and are no structs.
    hdf5::Leaf a;
    hdf5::Leaf b;
};

/// A finding for each column that differs. The selections have the same extents.
[[nodiscard]] std::vector<Finding> compareRows(const hdf5::Located& a, const hdf5::Located& b,
                                               const std::vector<ColumnPair>& columns, Tolerance tolerance,
                                               const Job& job);

/// Values that differ in `mismatches` of `count` places. With an `error` the one that is named is the
/// worst of them, and otherwise the first.
[[nodiscard]] Finding valuesFinding(std::string path, std::uint64_t mismatches, std::uint64_t count,
                                    const Coordinates& at, std::optional<double> error,
                                    std::pair<std::string, std::string> texts);

} // namespace h5prism::datasets
