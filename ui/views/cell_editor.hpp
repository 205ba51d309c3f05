#pragma once

#include "ui/session/session.hpp"
#include "ui/views/table_grid.hpp"

class QLineEdit;

namespace h5prism::ui {

/// Lets the user type into the cells of a table, and marks those whose values are pending.
class CellEditor : public QObject {
public:
    /// Gives the element of the subject that a cell shows; empty if it shows none.
    using ElementAt = std::function<std::optional<Coordinates>(GridPlace)>;

    /// The grid becomes its parent. `subject` is the view's own, and is read whenever it is needed.
    CellEditor(Session& session, const Subject& subject, TableGrid& grid, ElementAt elementAt);

    bool eventFilter(QObject* watched, QEvent* event) override;

private:
    /// The value in a cell.
    struct Value {
        std::string field; ///< What follows the subject's own path, such as "/pos/x".
        Coordinates at;    ///< An index for each axis of that field.
        bool isArray =
            false; ///< The cell shows a whole array, which has too many items to give each a column.
    };

    [[nodiscard]] std::optional<Value> valueAt(GridPlace place) const;
    [[nodiscard]] std::optional<Source> sourceAt(GridPlace place) const;
    [[nodiscard]] bool isPending(GridPlace place) const;
    [[nodiscard]] bool isAllowed() const;
    bool handleGridKey(const QKeyEvent& key);
    bool handleLineKey(const QKeyEvent& key);
    /// Starts with the current cell's text, or with `typed` in its place.
    void begin(const std::optional<QString>& typed = {});
    void beginLong(const Source& source, bool isArray);
    void finish(bool keepsText);

    Session& session_;
    const Subject& subject_;
    TableGrid& grid_;
    ElementAt elementAt_;
    QLineEdit* line_;
    GridPlace place_;
    /// Set while a cell is being edited.
    std::optional<Source> target_;
    Ticket reading_;
};

} // namespace h5prism::ui
