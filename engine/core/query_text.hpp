#pragma once

// How a filter and an order stand in a source: "/events[where chi2 < 4][sort -energy]/time[:10]".

#include "engine/core/records/row_query.hpp"
#include "engine/core/source.hpp"

#include <optional>

namespace h5prism {

/// A source, cut at its last filter and order.
struct QueriedSource {
    Source table;
    RowQuery query;
    /// What follows them: fields, and then slices.
    std::string rest;
};

/// Empty if the source has neither. Throws InvalidExpression for one that is not closed.
[[nodiscard]] std::optional<QueriedSource> splitAtQuery(const Source& source);
[[nodiscard]] Source withQuery(const Source& table, const RowQuery& query);

/// A column's name as a condition spells it: in back quotes, unless it is a plain word.
[[nodiscard]] std::string quotedColumn(std::string_view name);

} // namespace h5prism
