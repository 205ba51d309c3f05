#pragma once

// What the pointer and the keys do on a canvas.

#include <QPointF>

#include <functional>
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

/// A drag that only tells where the pointer goes.
[[nodiscard]] std::unique_ptr<DragTool> dragCalling(std::function<void(QPointF)> onMove,
                                                    Qt::CursorShape cursor);

/// Something that lies over a canvas's data, and has the first say in what the pointer and the keys do.
class Overlay {
public:
    virtual ~Overlay() = default;

    /// `onPaper` is for a figure, which has no handles.
    virtual void paint(QPainter& painter, bool onPaper) const = 0;
    /// For a press of the left button with no key held. Null leaves the press to the canvas.
    [[nodiscard]] virtual std::unique_ptr<DragTool> dragFrom(QPointF pixel) = 0;
    /// False leaves the key to the canvas.
    virtual bool takeKey(const QKeyEvent& event) = 0;
};

/// The drag that a press starts: the overlay's, a pan, a zoom box, a new region, or a move of the region.
[[nodiscard]] std::unique_ptr<DragTool> dragToolFor(Canvas& canvas, const QMouseEvent& press);

/// Zooms at the pointer: along one ruler if it is over that ruler.
void zoomByWheel(Canvas& canvas, const QWheelEvent& event);
/// Moves the mark, and the view with it. False unless it is an arrow key along a ruler of indices.
[[nodiscard]] bool stepMark(Canvas& canvas, const QKeyEvent& event);

/// Arrow keys move a zoomed canvas: with Ctrl, and always if it has no mark to step. False for other keys.
bool panByKey(Canvas& canvas, const QKeyEvent& event);

} // namespace h5prism::ui
