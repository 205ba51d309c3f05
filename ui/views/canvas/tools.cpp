#include "ui/views/canvas/tools.hpp"

#include "ui/theme/theme.hpp"
#include "ui/views/canvas/canvas.hpp"
#include "ui/views/canvas/strokes.hpp"

#include <QMouseEvent>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr double kZoomPerNotch = 1.5;

class PanTool : public DragTool {
public:
    PanTool(Canvas& canvas, QPointF from) : canvas_(canvas), start_(canvas.viewport()), from_(from) {}

    void moveTo(QPointF pixel) override {
        Zoom zoom = start_.zoomed();
        for (const Canvas::Side side : Canvas::kSides) {
            const double shift = start_.toPosition(side, Canvas::along(side, from_)) -
                                 start_.toPosition(side, Canvas::along(side, pixel));
            if (zoom[side])
                zoom[side] = {start_.visible(side).low + shift, start_.visible(side).high + shift};
        }
        canvas_.changeZoom(zoom);
    }

private:
    Canvas& canvas_;
    Viewport start_;
    QPointF from_;
};

class ZoomBoxTool : public DragTool {
public:
    ZoomBoxTool(Canvas& canvas, QPointF from) : canvas_(canvas), from_(from), to_(from) {}

    void moveTo(QPointF pixel) override {
        to_ = pixel;
        canvas_.update();
    }

    void release() override {
        Zoom zoom = canvas_.zoomed();
        for (const Canvas::Side side : Canvas::kSides) {
            if ((side == Canvas::Y && canvas_.followsX()) || std::abs(Canvas::along(side, to_ - from_)) < 4)
                continue;
            const auto [low, high] = std::minmax({canvas_.toPosition(side, Canvas::along(side, from_)),
                                                  canvas_.toPosition(side, Canvas::along(side, to_))});
            if (high - low > 1e-13 * std::max(-low, high))
                zoom[side] = canvas_.zoomShowing(side, {low, high});
        }
        canvas_.changeZoom(zoom);
    }

    void paint(QPainter& painter) const override {
        QRectF box = QRectF(from_, to_).normalized();
        if (canvas_.followsX())
            box = QRectF(box.left(), canvas_.area().top(), box.width(), canvas_.area().height());
        painter.fillRect(box, faded(colours().accent, 0.2));
        outline(painter, box, colours().accent);
    }

private:
    Canvas& canvas_;
    QPointF from_;
    QPointF to_;
};

class DrawRegionTool : public DragTool {
public:
    DrawRegionTool(Canvas& canvas, QPointF from) : canvas_(canvas), from_(canvas.spotAt(from)) {}

    void moveTo(QPointF pixel) override {
        Region region;
        for (const auto& [axis, index] : canvas_.spotAt(pixel)) {
            if (!from_.contains(axis)) return;
            const auto [first, last] = std::minmax({from_.at(axis), index});
            region[axis] = {first, last - first + 1};
        }
        canvas_.onRegion(region);
    }

private:
    Canvas& canvas_;
    Spot from_;
};

class MoveRegionTool : public DragTool {
public:
    MoveRegionTool(Canvas& canvas, QPointF from, Region region)
        : canvas_(canvas),
          start_(canvas.viewport()),
          from_(start_.spotAt(from)),
          region_(std::move(region)) {}

    void moveTo(QPointF pixel) override {
        const Spot to = start_.spotAt(pixel);
        Region region = region_;
        for (auto& [axis, range] : region) {
            const Ruler& ruler = start_.ruler(start_.ruler(Canvas::X).axis == axis ? Canvas::X : Canvas::Y);
            const std::uint64_t ahead = range.start + to.at(axis);
            range.start = std::min(ahead - std::min(from_.at(axis), ahead), ruler.extent - range.count);
        }
        canvas_.onRegion(region);
    }

    [[nodiscard]] Qt::CursorShape cursor() const override { return Qt::SizeAllCursor; }

private:
    Canvas& canvas_;
    Viewport start_;
    Spot from_;
    Region region_;
};

class CallingTool : public DragTool {
public:
    CallingTool(std::function<void(QPointF)> onMove, Qt::CursorShape cursor)
        : onMove_(std::move(onMove)), cursor_(cursor) {}

    void moveTo(QPointF pixel) override { onMove_(pixel); }
    [[nodiscard]] Qt::CursorShape cursor() const override { return cursor_; }

private:
    std::function<void(QPointF)> onMove_;
    Qt::CursorShape cursor_;
};

} // namespace

std::unique_ptr<DragTool> dragCalling(std::function<void(QPointF)> onMove, Qt::CursorShape cursor) {
    return std::make_unique<CallingTool>(std::move(onMove), cursor);
}

std::unique_ptr<DragTool> dragToolFor(Canvas& canvas, const QMouseEvent& press) {
    const QPointF at = press.position();
    if (press.button() == Qt::RightButton || press.modifiers().testFlag(Qt::ShiftModifier))
        return std::make_unique<ZoomBoxTool>(canvas, at);
    const bool asksToPan =
        press.button() == Qt::MiddleButton || press.modifiers().testFlag(Qt::ControlModifier);
    if (!asksToPan && canvas.overlay() != nullptr) {
        if (std::unique_ptr<DragTool> own = canvas.overlay()->dragFrom(at)) return own;
    }
    if (asksToPan || (!canvas.onRegion && canvas.zoomed() != Zoom()))
        return std::make_unique<PanTool>(canvas, at);
    if (!canvas.onRegion) return std::make_unique<ZoomBoxTool>(canvas, at);
    const Region own = canvas.partOnRulers(canvas.region());
    if (!own.empty() && canvas.rectOf(own).contains(at))
        return std::make_unique<MoveRegionTool>(canvas, at, own);
    return std::make_unique<DrawRegionTool>(canvas, at);
}

void zoomByWheel(Canvas& canvas, const QWheelEvent& event) {
    const QPointF at = event.position();
    const QRectF area = canvas.area();
    const bool onlyY =
        !canvas.isSquare() && (at.x() < area.left() || event.modifiers().testFlag(Qt::ControlModifier));
    const bool onlyX = !canvas.isSquare() && !onlyY && (at.y() > area.bottom() || canvas.followsX());
    const QPointF anchor(std::clamp(at.x(), area.left(), area.right()),
                         std::clamp(at.y(), area.top(), area.bottom()));
    const double factor = std::pow(kZoomPerNotch, event.angleDelta().y() / 120.0);
    canvas.changeZoom(canvas.zoomedBy(factor, anchor, {!onlyY, !onlyX}));
}

bool panByKey(Canvas& canvas, const QKeyEvent& event) {
    const int key = event.key();
    const Canvas::Side side = key == Qt::Key_Left || key == Qt::Key_Right ? Canvas::X : Canvas::Y;
    const bool stepsMark = canvas.ruler(side).axis && !event.modifiers().testFlag(Qt::ControlModifier);
    if (key < Qt::Key_Left || key > Qt::Key_Down || stepsMark || !canvas.isZoomed(side)) return false;
    const double shift =
        (key == Qt::Key_Right || key == Qt::Key_Down) == canvas.runsWithPixels(side) ? 0.25 : -0.25;
    Zoom zoom = canvas.zoomed();
    zoom[side] = {canvas.visible(side).at(shift), canvas.visible(side).at(1 + shift)};
    canvas.changeZoom(zoom);
    return true;
}

bool stepMark(Canvas& canvas, const QKeyEvent& event) {
    const int key = event.key();
    const Canvas::Side side = key == Qt::Key_Left || key == Qt::Key_Right ? Canvas::X : Canvas::Y;
    const Ruler& ruler = canvas.ruler(side);
    if (key < Qt::Key_Left || key > Qt::Key_Down || !ruler.axis) return false;
    Spot spot = canvas.spotAt(canvas.area().center());
    for (auto& [axis, index] : spot) index = canvas.mark().contains(axis) ? canvas.mark().at(axis) : index;
    const bool falling = ruler.positionOf(static_cast<double>(ruler.extent) - 1) < ruler.positionOf(0);
    const bool forward =
        (key == Qt::Key_Right || key == Qt::Key_Down) == (canvas.runsWithPixels(side) != falling);
    const std::uint64_t stride = event.modifiers().testFlag(Qt::ShiftModifier)
                                     ? canvas.indicesInSight(side, {0, ruler.extent}).count / 10 + 1
                                     : 1;
    std::uint64_t& index = spot[*ruler.axis];
    index = forward ? std::min(index + stride, ruler.extent - 1) : index - std::min(index, stride);
    const double position = ruler.positionOf(static_cast<double>(index));
    const Interval visible = canvas.visible(side);
    if (canvas.isZoomed(side) && (position < visible.low || position > visible.high)) {
        Zoom zoom = canvas.zoomed();
        zoom[side] = {position - visible.span() / 2, position + visible.span() / 2};
        canvas.changeZoom(zoom);
    }
    canvas.onStep(spot);
    return true;
}

} // namespace h5prism::ui
