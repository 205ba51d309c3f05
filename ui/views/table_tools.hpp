#pragma once

#include "engine/core/records/row_query.hpp"

#include <QString>

#include <functional>
#include <optional>

class QBoxLayout;
class QLineEdit;
class QToolButton;

namespace h5prism::ui {

class Label;

/// The controls above a table: its filter, its order, and the search for a value.
class TableTools {
public:
    struct Listener {
        std::function<void(const std::string& condition)> onFilter;
        /// For the current column.
        std::function<void(bool descending)> onSort;
        std::function<void()> onPlot;
        /// An empty value ends the search.
        std::function<void(const std::string& value, bool backwards)> onFind;
    };

    /// What the controls need to know of the table.
    struct Situation {
        bool canQuery = false;
        RowQuery query{};
        /// The name of the current column, and whether it can be plotted.
        std::string column{};
        bool canPlot = false;
        /// "12 of 3,000 rows"; may be empty.
        QString count{};
    };

    TableTools(QBoxLayout& bar, Listener listener);

    void show(const Situation& situation);
    /// For another table: drops what was typed and not entered.
    void forgetTyping() { shownFilter_.reset(); }

private:
    Listener listener_;
    QLineEdit* filter_;
    Label* count_;
    QToolButton* ascending_;
    QToolButton* descending_;
    QToolButton* plot_;
    QLineEdit* find_;
    std::optional<std::string> shownFilter_;
};

} // namespace h5prism::ui
