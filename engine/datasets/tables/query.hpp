#pragma once

#include "engine/core/records/row_query.hpp"
#include "engine/datasets/tables/records.hpp"

namespace h5prism::datasets {

/// Finds the rows of a table that the filter keeps, and sorts them, unless the cache has them. A table is any
/// source with one axis, or with two if its elements are no structs.
[[nodiscard]] PickedRows pickRows(const Source& table, const RowQuery& query, const Job& job);

} // namespace h5prism::datasets
