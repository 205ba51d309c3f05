#pragma once

#include "engine/core/records/browsing.hpp"
#include "ui/views/grid_position.hpp"

#include <QAbstractScrollArea>

namespace h5prism::ui {

struct CellBlock {
    GridPlace first;
    std::uint64_t rows = 0;
    std::uint64_t columns = 0;

    [[nodiscard]] bool contains(GridPlace cell) const {
        return cell.row - first.row < rows && cell.column - first.column < columns;
    }
    [[nodiscard]] GridPlace last() const { return {first.row + rows - 1, first.column + columns - 1}; }
};

/// A grid of any size that holds only the cells near those in sight. Qt's own tables count rows,
/// and pixels, in 32 bits.
class TableGrid : public QAbstractScrollArea {
    Q_OBJECT

public:
    /// A longer text is cut in its cell. Any complex128 fits.
    static constexpr std::size_t kMostCharacters = 50;

    TableGrid();

    /// No cells at all.
    void reset();
    /// Keeps the position, as far as it fits. Columns that are `fields` apart are equally wide.
    void setPage(TablePage page, std::uint64_t fields);
    void clearCells();
    /// Marks the heading of the column that the rows are sorted by.
    void setOrder(std::string column, bool descending);
    /// Leaves room beside the rows for indices below this, which a filtered table's may reach. Other tables
    /// have 0.
    void setIndexLimit(std::uint64_t limit) { indexLimit_ = limit; }

    [[nodiscard]] std::uint64_t rows() const { return page_.totalRows; }
    [[nodiscard]] std::uint64_t columns() const { return page_.totalColumns; }
    /// These two give null and an empty name for a cell or a column outside the page.
    [[nodiscard]] const Cell* at(GridPlace place) const;
    [[nodiscard]] QString columnName(std::uint64_t column) const;
    /// The same as the file spells it.
    [[nodiscard]] std::string exactName(std::uint64_t column) const;
    /// The index that stands beside a row, which for filtered and sorted rows is the one that they had
    /// before.
    [[nodiscard]] std::optional<std::uint64_t> indexOf(std::uint64_t row) const;
    /// It is null for a column outside the page, and if the elements are not structs.
    [[nodiscard]] const ColumnField* field(std::uint64_t column) const;
    [[nodiscard]] CellBlock inSight() const;
    [[nodiscard]] CellBlock selected() const;
    [[nodiscard]] GridPlace current() const { return current_; }
    void setCurrent(GridPlace cell, bool extend = false);
    [[nodiscard]] GridPosition position() const { return {corner_, current_, anchor_}; }
    /// A position beyond the grid is moved inside it.
    void setPosition(GridPosition position);
    /// Where a cell in sight lies in the viewport.
    [[nodiscard]] QRect boxOf(GridPlace cell) const;

    /// Such cells are marked as edited and not saved.
    std::function<bool(GridPlace)> isPending = [](GridPlace) { return false; };

signals:
    void sightChanged();
    void currentChanged();
    void activated();
    /// The current column's heading was double-clicked.
    void headingActivated();

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void scrollContentsBy(int dx, int dy) override;
    void wheelEvent(QWheelEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;

private:
    [[nodiscard]] int rowHeight() const;
    [[nodiscard]] int gutterWidth() const;
    [[nodiscard]] int columnWidth(std::uint64_t column) const;
    [[nodiscard]] std::uint64_t wholeRowsInSight() const;
    /// The corner that puts `cell` last in sight.
    [[nodiscard]] GridPlace cornerEndingAt(GridPlace cell) const;
    [[nodiscard]] GridPlace lastCorner() const;
    [[nodiscard]] GridPlace cellAt(QPoint point) const;
    [[nodiscard]] GridPlace nearestCell(GridPlace place) const;
    void scrollTo(GridPlace corner);
    void reveal(GridPlace cell);

    TablePage page_;
    std::vector<std::size_t> characters_; ///< The widest text so far, for each field.
    std::string sortColumn_;
    bool descending_ = false;
    std::uint64_t indexLimit_ = 0;
    GridPlace corner_;
    GridPlace current_;
    GridPlace anchor_;
    bool movingBars_ = false;
    QPoint wheelRest_;
};

} // namespace h5prism::ui
