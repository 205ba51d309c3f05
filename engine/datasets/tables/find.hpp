#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/browsing.hpp"

namespace h5prism::datasets {

/// Finds the row and the column of the next cell that matches `value`. The search starts after the first cell
/// of `from`, goes row by row, and wraps around at the end of the table. A number matches if it is equal in
/// its column's type. Any other cell matches if it contains the text, ignoring case.
[[nodiscard]] std::optional<Coordinates> findCell(const Source& source, const TableWindow& from,
                                                  const std::string& value, bool backwards, const Job& job);

/// Where a filtered or sorted table shows the row that had this index. Empty if it is left out.
[[nodiscard]] std::optional<std::uint64_t> findRow(const Source& source, std::uint64_t index, const Job& job);

} // namespace h5prism::datasets
