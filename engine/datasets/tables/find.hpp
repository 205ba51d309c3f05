#pragma once

#include "engine/core/job.hpp"
#include "engine/core/records/browsing.hpp"

namespace h5prism::datasets {

/// The row and the column of the next cell that has a value, after the window's first cell and row by row. At
/// the table's end the search goes on from its start. A number must be equal, in its column's type. Any other
/// cell must hold the text, in either case.
[[nodiscard]] std::optional<Coordinates> findCell(const Source& source, const TableWindow& from,
                                                  const std::string& value, bool backwards, const Job& job);

/// Where a filtered or sorted table shows the row that had this index. Empty if it is left out.
[[nodiscard]] std::optional<std::uint64_t> findRow(const Source& source, std::uint64_t index, const Job& job);

} // namespace h5prism::datasets
