#include "ui/views/table_grid.hpp"

#include "ui/theme/theme.hpp"
#include "ui/widgets/accessible.hpp"
#include "ui/widgets/cell_text.hpp"
#include "ui/widgets/index_controls.hpp"
#include "ui/widgets/text.hpp"

#include <QKeyEvent>
#include <QPainter>
#include <QPainterPath>
#include <QScrollBar>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr int kPadding = 9;
constexpr std::size_t kFewestCharacters = 4;
constexpr std::uint64_t kMostBarSteps = 1U << 30U;

std::uint64_t rescale(std::uint64_t value, std::uint64_t from, std::uint64_t to) {
    if (from == to) return value;
    return static_cast<std::uint64_t>(std::round(static_cast<long double>(value) / from * to));
}

void moveBar(QScrollBar& bar, std::uint64_t position, std::uint64_t last, std::uint64_t page) {
    const std::uint64_t steps = std::min(last, kMostBarSteps);
    bar.setRange(0, static_cast<int>(steps));
    bar.setPageStep(static_cast<int>(page));
    bar.setValue(static_cast<int>(rescale(position, last, steps)));
}

std::uint64_t readBar(const QScrollBar& bar, std::uint64_t last) {
    return rescale(static_cast<std::uint64_t>(bar.value()), static_cast<std::uint64_t>(bar.maximum()), last);
}

/// Tints the cell, and also marks its corner for users who cannot see the tint.
void markPending(QPainter& painter, const QRect& box) {
    QColor tint = colours().warning;
    QPainterPath corner(box.topLeft());
    corner.lineTo(box.topLeft() + QPoint(8, 0));
    corner.lineTo(box.topLeft() + QPoint(0, 8));
    painter.fillPath(corner, tint);
    tint.setAlpha(36);
    painter.fillRect(box, tint);
}

} // namespace

TableGrid::TableGrid() : characters_(1, kFewestCharacters) {
    declareRole(*this, QAccessible::Table);
    setFrameShape(QFrame::NoFrame);
    setFont(fixedFont());
}

void TableGrid::reset() {
    corner_ = current_ = anchor_ = {};
    characters_.assign(1, kFewestCharacters);
    setPage({}, 1);
}

void TableGrid::setPage(TablePage page, std::uint64_t fields) {
    const bool wasInSight = inSight().contains(current_);
    const std::vector<std::size_t> before = characters_;
    page_ = std::move(page);
    characters_.resize(fields, kFewestCharacters);
    const auto widen = [&](std::size_t column, std::size_t length) {
        std::size_t& widest = characters_[(page_.firstColumn + column % page_.columnNames.size()) % fields];
        widest = std::max(widest, std::min(length, kMostCharacters));
    };
    for (std::size_t i = 0; i < page_.columnNames.size(); ++i)
        widen(i, page_.columnNames[i].size() + (page_.columnNames[i] == sortColumn_ ? 2 : 0));
    for (const std::uint64_t index : page_.rowIndices) indexLimit_ = std::max(indexLimit_, index);
    for (std::size_t i = 0; i < page_.cells.size(); ++i) {
        const Cell& cell = page_.cells[i];
        widen(i, cell.text.empty() ? static_cast<std::size_t>(cellText(cell).size()) : cell.text.size());
    }
    for (GridPlace* place : {&current_, &anchor_}) *place = nearestCell(*place);
    if (characters_ != before && wasInSight)
        corner_.column = std::max(corner_.column, cornerEndingAt(current_).column);
    scrollTo(corner_);
}

void TableGrid::clearCells() {
    page_.rows = 0;
    viewport()->update();
}

void TableGrid::setOrder(std::string column, bool descending) {
    sortColumn_ = std::move(column);
    descending_ = descending;
}

std::optional<std::uint64_t> TableGrid::indexOf(std::uint64_t row) const {
    if (page_.rowIndices.empty() && indexLimit_ == 0) return row;
    row -= page_.firstRow;
    return row < std::min(page_.rows, page_.rowIndices.size()) ? std::optional(page_.rowIndices[row])
                                                               : std::nullopt;
}

const Cell* TableGrid::at(GridPlace place) const {
    const CellBlock held{{page_.firstRow, page_.firstColumn}, page_.rows, page_.columnNames.size()};
    if (!held.contains(place)) return nullptr;
    return &page_.cells.at((place.row - held.first.row) * held.columns + place.column - held.first.column);
}

int TableGrid::rowHeight() const { return fontMetrics().height() + 8; }

int TableGrid::gutterWidth() const {
    return fontMetrics().horizontalAdvance(
               QString::number(std::max<std::uint64_t>({rows(), indexLimit_, 10}))) +
           2 * kPadding + 2;
}

QString TableGrid::columnName(std::uint64_t column) const { return oneLine(exactName(column)); }

std::string TableGrid::exactName(std::uint64_t column) const {
    column -= page_.firstColumn;
    return column < page_.columnNames.size() ? page_.columnNames[column] : std::string();
}

const ColumnField* TableGrid::field(std::uint64_t column) const {
    column -= page_.firstColumn;
    return column < page_.columnFields.size() ? &page_.columnFields[column] : nullptr;
}

GridPlace TableGrid::nearestCell(GridPlace place) const {
    return {stepIndex(place.row, 0, rows()), stepIndex(place.column, 0, columns())};
}

int TableGrid::columnWidth(std::uint64_t column) const {
    const auto characters = static_cast<double>(characters_[column % characters_.size()]);
    return static_cast<int>(std::ceil(QFontMetricsF(font()).horizontalAdvance('0') * characters)) +
           2 * kPadding + 2;
}

std::uint64_t TableGrid::wholeRowsInSight() const {
    return static_cast<std::uint64_t>(std::max(viewport()->height() / rowHeight() - 1, 1));
}

GridPlace TableGrid::cornerEndingAt(GridPlace cell) const {
    int room = viewport()->width() - gutterWidth() - columnWidth(cell.column);
    while (cell.column > 0 && (room -= columnWidth(cell.column - 1)) >= 0) --cell.column;
    return {cell.row - std::min(cell.row, wholeRowsInSight() - 1), cell.column};
}

GridPlace TableGrid::lastCorner() const {
    return cornerEndingAt({stepIndex(rows(), -1, rows()), stepIndex(columns(), -1, columns())});
}

CellBlock TableGrid::inSight() const {
    CellBlock block{corner_, std::min(wholeRowsInSight() + 1, rows() - corner_.row)};
    for (int x = gutterWidth();
         (x < viewport()->width() || block.columns == 0) && corner_.column + block.columns < columns();)
        x += columnWidth(corner_.column + block.columns++);
    return block;
}

QRect TableGrid::boxOf(GridPlace cell) const {
    int x = gutterWidth();
    for (std::uint64_t column = corner_.column; column < cell.column; ++column) x += columnWidth(column);
    return {x, static_cast<int>(cell.row - corner_.row + 1) * rowHeight(), columnWidth(cell.column),
            rowHeight()};
}

CellBlock TableGrid::selected() const {
    const auto [top, bottom] = std::minmax(current_.row, anchor_.row);
    const auto [left, right] = std::minmax(current_.column, anchor_.column);
    return {{top, left}, bottom - top + 1, right - left + 1};
}

void TableGrid::scrollTo(GridPlace corner) {
    const GridPlace last = lastCorner();
    corner_ = {std::min(corner.row, last.row), std::min(corner.column, last.column)};
    const bool wasMoving = std::exchange(movingBars_, true);
    moveBar(*verticalScrollBar(), corner_.row, last.row, wholeRowsInSight());
    moveBar(*horizontalScrollBar(), corner_.column, last.column,
            std::max<std::uint64_t>(inSight().columns, 2) - 1);
    movingBars_ = wasMoving;
    viewport()->update();
    emit sightChanged();
}

void TableGrid::reveal(GridPlace cell) {
    const GridPlace least = cornerEndingAt(cell);
    scrollTo({std::clamp(corner_.row, least.row, cell.row),
              std::clamp(corner_.column, least.column, cell.column)});
}

void TableGrid::setCurrent(GridPlace cell, bool extend) {
    current_ = nearestCell(cell);
    if (!extend) anchor_ = current_;
    reveal(current_);
    emit currentChanged();
}

void TableGrid::setPosition(GridPosition position) {
    current_ = nearestCell(position.current);
    anchor_ = nearestCell(position.anchor);
    scrollTo(position.corner);
}

void TableGrid::paintEvent(QPaintEvent* /*event*/) {
    const Colours& c = colours();
    QPainter painter(viewport());
    const int height = rowHeight();
    const int gutter = gutterWidth();
    const CellBlock sight = inSight();
    const CellBlock chosen = selected();
    const auto write = [&](const QRect& box, const QString& words, const QColor& colour, bool left) {
        const QRect inner = box.adjusted(kPadding, 0, -kPadding, 0);
        painter.setPen(colour);
        painter.drawText(
            inner, Qt::AlignVCenter | (left ? Qt::AlignLeft : Qt::AlignRight),
            fontMetrics().elidedText(words.left(2 * kMostCharacters), Qt::ElideRight, inner.width()));
    };
    const auto topOf = [&](std::uint64_t line) { return static_cast<int>(line + 1) * height; };
    painter.fillRect(0, 0, viewport()->width(), height, c.window);
    painter.fillRect(0, 0, gutter, viewport()->height(), c.window);
    for (std::uint64_t line = 0; line < sight.rows; ++line) {
        const std::uint64_t row = corner_.row + line;
        const std::optional<std::uint64_t> index = indexOf(row);
        write({0, topOf(line), gutter, height}, index ? QString::number(*index) : QString(),
              chosen.contains({row, current_.column}) ? c.accent : c.muted, false);
    }
    int x = gutter;
    QRect cursor;
    for (std::uint64_t column = corner_.column; column < corner_.column + sight.columns; ++column) {
        const int width = columnWidth(column);
        const Cell* top = at({corner_.row, column});
        const bool isSorted = !sortColumn_.empty() && exactName(column) == sortColumn_;
        write({x, 0, width, height},
              columnName(column) + (!isSorted     ? ""
                                    : descending_ ? " ▼"
                                                  : " ▲"),
              chosen.contains({current_.row, column}) ? c.accent : c.muted,
              top && top->kind == CellKind::Text);
        for (std::uint64_t line = 0; line < sight.rows; ++line) {
            const GridPlace cell{corner_.row + line, column};
            const QRect box(x, topOf(line), width, height);
            if (chosen.contains(cell)) painter.fillRect(box, c.selection);
            if (isPending(cell)) markPending(painter, box);
            if (cell == current_) cursor = box;
            painter.fillRect(x, box.bottom(), width, 1, c.grid);
            if (const Cell* value = at(cell))
                write(box, cellText(*value), cellColour(*value), value->kind == CellKind::Text);
        }
        x += width;
        painter.fillRect(x - 1, 0, 1, topOf(sight.rows), c.grid);
    }
    painter.setPen(c.accent);
    if (cursor.isValid()) painter.drawRect(QRectF(cursor).adjusted(0.5, 0.5, -1, -1));
}

void TableGrid::resizeEvent(QResizeEvent* /*event*/) { scrollTo(corner_); }

void TableGrid::scrollContentsBy(int dx, int dy) {
    if (movingBars_) return;
    const GridPlace last = lastCorner();
    scrollTo({dy != 0 ? readBar(*verticalScrollBar(), last.row) : corner_.row,
              dx != 0 ? readBar(*horizontalScrollBar(), last.column) : corner_.column});
}

void TableGrid::wheelEvent(QWheelEvent* event) {
    constexpr int kRowAngle = QWheelEvent::DefaultDeltasPerStep / 3;
    constexpr int kColumnAngle = QWheelEvent::DefaultDeltasPerStep;
    wheelRest_ -= event->modifiers().testFlag(Qt::ShiftModifier) ? event->angleDelta().transposed()
                                                                 : event->angleDelta();
    scrollTo({stepIndex(corner_.row, wheelRest_.y() / kRowAngle, rows()),
              stepIndex(corner_.column, wheelRest_.x() / kColumnAngle, columns())});
    wheelRest_ = {wheelRest_.x() % kColumnAngle, wheelRest_.y() % kRowAngle};
}

void TableGrid::keyPressEvent(QKeyEvent* event) {
    const bool control = event->modifiers().testFlag(Qt::ControlModifier);
    const bool extend = event->modifiers().testFlag(Qt::ShiftModifier);
    const auto move = [&](std::int64_t down, std::int64_t right) {
        setCurrent({stepIndex(current_.row, down, rows()), stepIndex(current_.column, right, columns())},
                   extend);
    };
    constexpr std::int64_t kFar = std::numeric_limits<std::int64_t>::max();
    const std::int64_t step = control ? kFar : 1;
    const auto page = static_cast<std::int64_t>(wholeRowsInSight());
    if (event->matches(QKeySequence::SelectAll)) {
        setCurrent({rows(), columns()});
        return setCurrent({}, true);
    }
    switch (event->key()) {
    case Qt::Key_Up: return move(-step, 0);
    case Qt::Key_Down: return move(step, 0);
    case Qt::Key_Left: return move(0, -step);
    case Qt::Key_Right: return move(0, step);
    case Qt::Key_PageUp: return move(-page, 0);
    case Qt::Key_PageDown: return move(page, 0);
    case Qt::Key_Home: return move(-kFar, control ? -kFar : 0);
    case Qt::Key_End: return move(kFar, control ? kFar : 0);
    case Qt::Key_Space:
        if (!control) return event->ignore();
        anchor_ = nearestCell({rows(), current_.column});
        return setCurrent({0, current_.column}, true);
    case Qt::Key_Return:
    case Qt::Key_Enter: return emit activated();
    default: event->ignore();
    }
}

GridPlace TableGrid::cellAt(QPoint point) const {
    // A point on a header gives the cell before the first in sight, so that dragging there scrolls.
    GridPlace cell{stepIndex(corner_.row, std::max(point.y(), 0) / rowHeight() - 1, rows()), corner_.column};
    if (point.x() < gutterWidth()) return {cell.row, stepIndex(cell.column, -1, columns())};
    for (int x = gutterWidth(); (x += columnWidth(cell.column)) <= point.x();) ++cell.column;
    return cell;
}

void TableGrid::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton) return;
    const QPoint point = event->position().toPoint();
    const GridPlace cell = cellAt(point);
    const bool wholeColumn = point.y() < rowHeight();
    const bool wholeRow = point.x() < gutterWidth();
    if (!wholeColumn && !wholeRow) return setCurrent(cell, event->modifiers().testFlag(Qt::ShiftModifier));
    anchor_ = {stepIndex(wholeColumn ? rows() : cell.row, 0, rows()),
               stepIndex(wholeRow ? columns() : cell.column, 0, columns())};
    setCurrent({wholeColumn ? 0 : cell.row, wholeRow ? 0 : cell.column}, true);
}

void TableGrid::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons().testFlag(Qt::LeftButton)) setCurrent(cellAt(event->position().toPoint()), true);
}

void TableGrid::mouseDoubleClickEvent(QMouseEvent* event) {
    const QPoint point = event->position().toPoint();
    if (point.y() >= rowHeight()) emit activated();
    else if (point.x() >= gutterWidth()) emit headingActivated();
}

} // namespace h5prism::ui
