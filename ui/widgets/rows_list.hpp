#pragma once

#include "ui/widgets/controls.hpp"
#include "ui/widgets/list_view.hpp"

namespace h5prism::ui {

/// A list with a header, for a report of any length. It asks for a cell only when that is painted.
class RowsList : public ListView {
public:
    struct Cell {
        QString text;
        Tone tone = Tone::Normal;
        /// From 0 to 1: how much of the cell a bar behind its text fills.
        double share = 0;
        QString tip{};
    };
    using CellAt = std::function<Cell(int row, int column)>;

    /// The first column takes the room that the others leave. `open` gets the row that the user chooses.
    RowsList(const QString& name, const QStringList& headers, const std::function<void(int row)>& open);

    void setRows(std::size_t count, CellAt cellAt);

protected:
    void resizeEvent(QResizeEvent* event) override;

private:
    class Model;

    void fitColumns();

    Model* model_;
};

} // namespace h5prism::ui
