#include "ui/theme/theme.hpp"
#include "ui/views/canvas/canvas.hpp"
#include "ui/views/canvas/strokes.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr double kTickLength = 3;

} // namespace

std::vector<Tick> Canvas::ticksOf(const Ruler& ruler, Interval visible, double length, Side side) const {
    const auto roomFor = [&](const Tick& tick) {
        return side == X ? fontMetrics().horizontalAdvance(tick.label) + 10 : lineHeight() + 1;
    };
    double widest = side == X ? 42 : 2.2 * lineHeight();
    for (const Tick& tick : ruler.ticks(visible, length / widest)) widest = std::max(widest, roomFor(tick));
    const double most = std::min(length / widest, 3 + length / 110);
    std::vector<Tick> offered = ruler.ticks(visible, most);
    // One tick gives no scale.
    if (offered.size() < 2) offered = ruler.ticks(visible, 2.5 * most);
    std::vector<Tick> ticks;
    for (const Tick& tick : offered) {
        // Uneven scales crowd some ticks.
        const bool crowded =
            !ticks.empty() && (tick.position - ticks.back().position) / visible.span() * length <
                                  (roomFor(tick) + roomFor(ticks.back())) / 2;
        if (!crowded) ticks.push_back(tick);
    }
    return ticks;
}

QBrush Canvas::holeBrush() { return {colours().error, Qt::BDiagPattern}; }

void Canvas::paintHoles(QPainter& painter, const Exhibit& exhibit) const {
    for (const Picture& picture : exhibit.pictures) {
        for (const Hole& hole : picture.holes) {
            const QRectF rect = rectOf(exhibit.cut, hole.box) & area();
            if (rect.isEmpty()) continue;
            painter.fillRect(rect, colours().surface);
            painter.fillRect(rect, holeBrush());
            outline(painter, rect, colours().error);
        }
    }
}

void Canvas::paintTicksBelow(QPainter& painter, const Ruler& ruler, Interval visible, QRectF above) const {
    painter.setPen(colours().muted);
    QRectF before;
    for (const Tick& tick : ticksOf(ruler, visible, above.width(), X)) {
        const double share = visible.shareOf(tick.position);
        const double x = above.left() + (ruler.isReversed(false) ? 1 - share : share) * above.width();
        const double textWidth = fontMetrics().horizontalAdvance(tick.label);
        hairline(painter, {x, above.bottom()}, {x, above.bottom() + kTickLength + 1}, colours().muted);
        // A label that is pushed in from the widget's edge may run into its neighbour.
        const QRectF place(std::max(std::min(x - textWidth / 2, width() - textWidth - 1), 1.0),
                           above.bottom() + kTickLength + 1, textWidth, lineHeight());
        if (place.adjusted(-4, 0, 4, 0).intersects(before)) continue;
        painter.drawText(place.topLeft() + QPointF(0, fontMetrics().ascent()), tick.label);
        before = place;
    }
}

void Canvas::paintRulers(QPainter& painter) const {
    const double line = lineHeight();
    outline(painter, area(), colours().border);
    paintTicksBelow(painter, ruler(X), visible(X), area());
    for (const Tick& tick : ticksOf(ruler(Y), visible(Y), area().height(), Y)) {
        const double y = toPixel(Y, tick.position);
        hairline(painter, {area().left() - kTickLength - 1, y}, {area().left(), y}, colours().muted);
        painter.drawText(QRectF(0, y - line, area().left() - kTickLength - 3, 2 * line),
                         Qt::AlignRight | Qt::AlignVCenter, tick.label);
    }
    const auto title = [&](Side side, double length) {
        const double room = std::max(length, 80.0);
        painter.drawText(QRectF(-room / 2, 0, room, line), Qt::AlignCenter | Qt::TextSingleLine,
                         fontMetrics().elidedText(rulerTitle(side), Qt::ElideRight, static_cast<int>(room)));
    };
    painter.save();
    painter.translate(std::round(area().center().x()), area().bottom() + line + kTickLength);
    title(X, area().width());
    painter.restore();
    painter.save();
    painter.translate(area().left() - labelWidth_ - line - 8, std::round(area().center().y()));
    painter.rotate(-90);
    title(Y, area().height());
    painter.restore();
}

void Canvas::paintGrid(QPainter& painter) const {
    if (!hasGrid()) return;
    for (const Tick& tick : ticksOf(ruler(X), visible(X), area().width(), X)) {
        const double x = toPixel(X, tick.position);
        hairline(painter, {x, area().top()}, {x, area().bottom()}, colours().grid);
    }
    for (const Tick& tick : ticksOf(ruler(Y), visible(Y), area().height(), Y)) {
        const double y = toPixel(Y, tick.position);
        hairline(painter, {area().left(), y}, {area().right(), y}, colours().grid);
    }
}

void Canvas::paintSurround(QPainter& painter) {
    if (rulersShown_) paintRulers(painter);
    legend_.paint(painter, {std::min(area().left(), width() - legend_.size().width() - 4), contentTop()});
    paintTrim(painter);
}

void Canvas::paintScene(QPainter& painter) {
    painter.setFont(font());
    paintGrid(painter);
    painter.save();
    painter.setClipRect(area());
    paintData(painter);
    painter.restore();
    paintSurround(painter);
}

void Canvas::paintFigureFrame(QPainter& painter) {
    legend_ = makeLegend(); // Its colours were the screen's.
    painter.setFont(font());
    paintGrid(painter);
    paintSurround(painter);
}

void Canvas::paintFigureData(QPainter& painter) {
    painter.setFont(font());
    paintData(painter);
    paintRegion(painter);
    if (overlay_ != nullptr) overlay_->paint(painter, true);
}

void Canvas::paintCross(QPainter& painter, const Spot& spot, const QColor& colour, double arm) const {
    const auto has = [&](Side side) { return ruler(side).axis && spot.contains(*ruler(side).axis); };
    const QPointF at = pixelOf(spot);
    Region element;
    for (const auto& [axis, index] : spot) element[axis] = {index, 1};
    // The lines leave the element itself in sight.
    const QRectF clear = has(X) && has(Y) ? rectOf(element).adjusted(-3, -3, 3, 3) : QRectF(at, at);
    const auto draw = [&](QPointF from, QPointF to) {
        if (from.x() > to.x() || from.y() > to.y() || !area().adjusted(-1, -1, 1, 1).contains(from)) return;
        const QPointF aside = from.x() == to.x() ? QPointF(1, 0) : QPointF(0, 1);
        if (!hasGrid()) hairline(painter, from + aside, to + aside, faded(Qt::black, 0.25));
        hairline(painter, from, to, colour);
    };
    if (has(X) && has(Y) && std::min(clear.width(), clear.height()) > 16)
        outline(painter, clear.adjusted(4, 4, -4, -4), colour);
    const QRectF outer = has(X) && has(Y) ? clear.adjusted(-arm, -arm, arm, arm) & area() : area();
    if (has(X)) {
        draw({at.x(), outer.top()}, {at.x(), clear.top()});
        draw({at.x(), std::max(clear.bottom(), outer.top())}, {at.x(), outer.bottom()});
    }
    if (has(Y)) {
        draw({outer.left(), at.y()}, {clear.left(), at.y()});
        draw({std::max(clear.right(), outer.left()), at.y()}, {outer.right(), at.y()});
    }
}

void Canvas::paintRegion(QPainter& painter) const {
    const Region own = partOnRulers(region_);
    if (own.empty()) return;
    const QRectF inside = rectOf(own);
    for (const QRect& outside : QRegion(area().toAlignedRect()) - inside.toRect())
        painter.fillRect(outside, faded(colours().surface, 0.5));
    outline(painter, inside.toRect(), hasGrid() ? colours().accent : colours().text);
}

void Canvas::paintOverlay(QPainter& painter) const {
    painter.setClipRect(area());
    const QColor ink = hasGrid() ? colours().muted : QColor(Qt::white);
    paintRegion(painter);
    if (overlay_ != nullptr) overlay_->paint(painter, false);
    paintCross(painter, mark_, hasGrid() ? faded(colours().accent, 0.7) : ink, 6);
    paintCross(painter, crosshair_, faded(ink, 0.9), width() + height());
    if (drag_ && drag_->moved) drag_->tool->paint(painter);
}

void Canvas::paintEvent(QPaintEvent* /*event*/) {
    const double ratio = devicePixelRatioF();
    if (scene_.size() != size() * ratio) {
        // The window may have moved to a screen of another density.
        if (!scene_.isNull() && scene_.devicePixelRatio() != ratio) changeView();
        scene_ = QImage(size() * ratio, QImage::Format_RGB32);
        scene_.setDevicePixelRatio(ratio);
        stale_ = true;
    }
    if (std::exchange(stale_, false)) {
        scene_.fill(colours().surface);
        QPainter scene(&scene_);
        paintScene(scene);
    }
    QPainter painter(this);
    painter.drawImage(QPointF(), scene_);
    if (focusRing_) outline(painter, rect().adjusted(2, 2, -2, -2), colours().accent);
    paintOverlay(painter);
}

} // namespace h5prism::ui
