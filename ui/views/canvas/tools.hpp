#pragma once

// What the pointer and the keys do on a canvas.

#include <QPointF>

#include <memory>

class QKeyEvent;
class QMouseEvent;
class QPainter;
class QWheelEvent;

namespace h5prism::ui {

class Canvas;

/// One drag, from the press of a button to its release.
class DragTool {
public:
    virtual ~DragTool() = default;

    virtual void moveTo(QPointF pixel) = 0;
    virtual void release() {}
    /// Draws over the data while the drag lasts.
    virtual void paint(QPainter& /*painter*/) const {}
    /// Shown where a press would start this drag.
    [[nodiscard]] virtual Qt::CursorShape cursor() const { return Qt::CrossCursor; }
};

/// The drag that a press starts: a pan, a zoom box, a new region, or a move of the region.
[[nodiscard]] std::unique_ptr<DragTool> dragToolFor(Canvas& canvas, const QMouseEvent& press);

/// Zooms at the pointer: along one ruler if it is over that ruler.
void zoomByWheel(Canvas& canvas, const QWheelEvent& event);
/// Moves the mark, and the view with it. False unless it is an arrow key along a ruler of indices.
[[nodiscard]] bool stepMark(Canvas& canvas, const QKeyEvent& event);

/// Arrow keys move a zoomed canvas: with Ctrl, and always if it has no mark to step. False for other keys.
bool panByKey(Canvas& canvas, const QKeyEvent& event);

} // namespace h5prism::ui
