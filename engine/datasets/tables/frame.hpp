#pragma once

#include "engine/datasets/tables/records.hpp"
#include "engine/hdf5/conventions/group_arrays.hpp"

namespace h5prism::datasets {

inline constexpr const char* kPandasCalendar = "proleptic_gregorian";

/// A pandas table as structs with a field for each column, or else just the column that is given. Dates have
/// the class Time, and text and categories of text are variable strings. With a raw source, dates and
/// categories stay the stored numbers.
[[nodiscard]] std::shared_ptr<const Records> frameRecords(const hdf5::GroupArray& place,
                                                          const hdf5::PandasColumn* column);

/// The unit of a column's dates or durations; empty for any other column.
[[nodiscard]] std::string unitsOf(const hdf5::PandasTable& table, const hdf5::PandasColumn& column);

} // namespace h5prism::datasets
