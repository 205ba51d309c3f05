#pragma once

#include <string>

namespace h5prism {

/// Which rows of a table are shown, and in what order. core/query_text.hpp writes it into a source.
struct RowQuery {
    /// A condition on the columns. Empty keeps every row.
    std::string filter{};
    /// The name of a column. Empty keeps the rows in their order.
    std::string sortColumn{};
    bool descending = false;

    [[nodiscard]] bool empty() const { return filter.empty() && sortColumn.empty(); }

    bool operator==(const RowQuery&) const = default;
};

} // namespace h5prism
