#pragma once

#include "engine/hdf5/conventions/group_arrays.hpp"
#include "engine/stream/array.hpp"

namespace h5prism::datasets {

/// A sparse matrix with its zeros. As in SciPy, a line's places may come in any order, and values that share
/// a place add up. Reading throws Damaged for an index that does not fit.
[[nodiscard]] stream::Array sparseArray(const hdf5::SparseMatrix& matrix, std::string name);

} // namespace h5prism::datasets
