#pragma once

#include "engine/datasets/tables/records.hpp"

namespace h5prism::datasets {

/// The columns of a table, by the names that stand above them.
class TableColumns {
public:
    /// Throws UnsupportedRank if the source is no table.
    explicit TableColumns(Source table);

    [[nodiscard]] const Records& records() const { return *records_; }
    /// Throws NoSuchField.
    [[nodiscard]] Source named(const std::string& name) const;
    /// For each row, 1 where the condition holds. Throws InvalidExpression and the like.
    [[nodiscard]] stream::Array evaluate(const std::string& condition) const;

private:
    [[nodiscard]] std::optional<Source> find(const std::string& name) const;
    [[nodiscard]] std::string listOfNames() const;

    Source table_;
    std::shared_ptr<const Records> records_;
    std::vector<Column> columns_;
};

} // namespace h5prism::datasets
