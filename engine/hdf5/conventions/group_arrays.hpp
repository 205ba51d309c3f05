#pragma once

// Groups that stand for one array: sparse matrices and pandas' tables.

#include "engine/hdf5/conventions/pandas.hpp"

namespace h5prism::hdf5 {

/// A matrix that stores, line by line, only some of its values and their places. The others are 0.
struct SparseMatrix {
    std::string layout; ///< "sparse CSR" and so on.
    Extents extents;
    /// Each index of this axis is a line: 0 for compressed rows, and 1 for compressed columns.
    std::size_t lineAxis = 0;
    /// Where each line starts among the places and values, and then where the last one ends.
    Located starts;
    /// MATLAB leaves these two out if there are no values.
    std::optional<Located> places{};
    std::optional<Located> values{};
    DType dtype = DType::Float64;
};

/// Empty unless the group is one of AnnData's, 10x Genomics' or MATLAB's sparse matrices. `source` names it.
/// Throws Damaged if its parts do not fit together.
[[nodiscard]] std::optional<SparseMatrix> readSparseMatrix(const Source& source, const Object& group);

/// A group that stands for an array. Either `matrix` or `table` is set.
struct GroupArray {
    Source source; ///< Names the group.
    Object group;
    /// What follows the group's name: nothing, a column, or slices.
    std::string rest{};
    std::optional<SparseMatrix> matrix{};
    std::optional<PandasTable> table{};
};

/// Empty unless the source names such a group, a column of it or a slice of either. A column hides a member
/// of the same name, unless the source is raw. Without `wholeToo`, the whole group does not count.
[[nodiscard]] std::optional<GroupArray> findGroupArray(const Source& source, bool wholeToo = true);

/// The column that `rest` names after its first '/', up to a slice or its end. The longest name wins.
[[nodiscard]] const PandasColumn* leadingColumn(const PandasTable& table, std::string_view rest);

/// A dataset or a field below a group, as it is stored.
[[nodiscard]] Located locateMember(Source group, const std::string& name);

} // namespace h5prism::hdf5
