#pragma once

// What a table asks the engine for, worked out from its state.

#include "engine/core/records/browsing.hpp"
#include "ui/session/subject.hpp"
#include "ui/views/view_state.hpp"

namespace h5prism::ui {

/// Whether the table's rows can be filtered and sorted. If not, the state's query does not apply.
[[nodiscard]] bool canQuery(const ViewState& state, const Subject& subject);
/// The rows that the query leaves, along the first axis. Empty if no query applies.
[[nodiscard]] std::optional<Source> queriedSource(const ViewState& state, const Subject& subject);

/// The values in one column, as a source of one axis. `selection` takes the column's elements from `table`,
/// and `field` is their part if they are structs.
[[nodiscard]] Source columnSource(const Subject& table, const Selection& selection, const ColumnField* field);

} // namespace h5prism::ui
