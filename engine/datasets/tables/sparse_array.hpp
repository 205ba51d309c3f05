#pragma once

// A line is a row of a CSR matrix or a column of a CSC one. An entry is a stored value, and its place is its
// index within its line.

#include "engine/core/error.hpp"
#include "engine/datasets/computed_origin.hpp"
#include "engine/hdf5/conventions/group_arrays.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// A sparse matrix with its zeros. As in SciPy, a line's places may come in any order, and values that share
/// a place add up. Reading throws Damaged for an index that does not fit.
[[nodiscard]] stream::Array sparseArray(const hdf5::SparseMatrix& matrix, std::string name);

/// The origin of such an array, for the jobs that go through its entries and leave out the zeros.
class SparseOrigin : public ComputedOrigin {
public:
    /// The number of each line's first entry, and then the number of all entries.
    [[nodiscard]] virtual const std::vector<std::uint64_t>& lineStarts() const = 0;
    /// Widens a part of `places` that starts at the entry `first`. Throws Damaged for a place outside its
    /// line.
    void widenPlaces(const ConstTensor& stored, std::uint64_t first, std::vector<std::uint64_t>& into) const;
    /// Adds a value to another of the same place. Throws ValueOutOfRange if the sum does not fit their type.
    void addTo(std::byte* cell, const std::byte* value) const;

    std::size_t lineAxis = 0;
    /// A matrix without entries may lack both.
    std::optional<stream::Array> places;
    std::optional<stream::Array> values;

protected:
    [[nodiscard]] Error damage(const stream::Array& list, std::uint64_t at, std::uint64_t index,
                               const std::string& problem) const;
};

} // namespace h5prism::datasets
