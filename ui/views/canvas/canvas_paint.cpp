#include "ui/theme/theme.hpp"
#include "ui/views/canvas/canvas.hpp"

#include <QPainter>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr double kTickLength = 3;
constexpr double kKeySize = 9;

QColor faded(QColor colour, double opacity) {
    colour.setAlphaF(static_cast<float>(opacity));
    return colour;
}

/// A line one logical pixel thick that is sharp at any scale.
void hairline(QPainter& painter, QPointF from, QPointF to, const QColor& colour) {
    const QRectF line = QRectF(from, to).normalized();
    const bool upright = from.x() == to.x();
    painter.fillRect(upright ? line.adjusted(-0.5, 0, 0.5, 0) : line.adjusted(0, -0.5, 0, 0.5), colour);
}

void outline(QPainter& painter, const QRectF& inside, const QColor& colour) {
    const QRectF around = inside.adjusted(-1, -1, 1, 1);
    painter.fillRect(QRectF(around.topLeft(), QSizeF(around.width(), 1)), colour);
    painter.fillRect(QRectF(around.left(), inside.bottom(), around.width(), 1), colour);
    painter.fillRect(QRectF(around.left(), inside.top(), 1, inside.height()), colour);
    painter.fillRect(QRectF(inside.topRight(), QSizeF(1, inside.height())), colour);
}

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
            const QRectF rect = rectOf(exhibit.cut, hole.box) & area_;
            if (rect.isEmpty()) continue;
            painter.fillRect(rect, colours().surface);
            painter.fillRect(rect, holeBrush());
            outline(painter, rect, colours().error);
        }
    }
}

void Canvas::paintTicksBelow(QPainter& painter, const Ruler& ruler, Interval visible, QRectF above) const {
    painter.setPen(colours().muted);
    for (const Tick& tick : ticksOf(ruler, visible, above.width(), X)) {
        const double x = above.left() + visible.shareOf(tick.position) * above.width();
        const double textWidth = fontMetrics().horizontalAdvance(tick.label);
        hairline(painter, {x, above.bottom()}, {x, above.bottom() + kTickLength + 1}, colours().muted);
        painter.drawText(QPointF(std::max(std::min(x - textWidth / 2, width() - textWidth - 1), 1.0),
                                 above.bottom() + kTickLength + 1 + fontMetrics().ascent()),
                         tick.label);
    }
}

void Canvas::paintRulers(QPainter& painter) const {
    const double line = lineHeight();
    outline(painter, area_, colours().border);
    paintTicksBelow(painter, rulers_[X], visible_[X], area_);
    for (const Tick& tick : ticksOf(rulers_[Y], visible_[Y], area_.height(), Y)) {
        const double y = toPixel(Y, tick.position);
        hairline(painter, {area_.left() - kTickLength - 1, y}, {area_.left(), y}, colours().muted);
        painter.drawText(QRectF(0, y - line, area_.left() - kTickLength - 3, 2 * line),
                         Qt::AlignRight | Qt::AlignVCenter, tick.label);
    }
    const auto title = [&](Side side, double length) {
        const double room = std::max(length, 80.0);
        painter.drawText(
            QRectF(-room / 2, 0, room, line), Qt::AlignCenter | Qt::TextSingleLine,
            fontMetrics().elidedText(rulers_[side].title(), Qt::ElideRight, static_cast<int>(room)));
    };
    painter.save();
    painter.translate(std::round(area_.center().x()), area_.bottom() + line + kTickLength);
    title(X, area_.width());
    painter.restore();
    painter.save();
    painter.translate(area_.left() - labelWidth_ - line - 8, std::round(area_.center().y()));
    painter.rotate(-90);
    title(Y, area_.height());
    painter.restore();
}

void Canvas::paintHeading(QPainter& painter) const {
    QRectF room(area_.left(), area_.top() - lineHeight() - 5, width() - area_.left() - 4, lineHeight() + 1);
    const auto write = [&](const QString& text, const QColor& colour) {
        if (text.isEmpty()) return;
        const QString fitting =
            painter.fontMetrics().elidedText(text, Qt::ElideRight, static_cast<int>(room.width()));
        painter.setPen(colour);
        painter.drawText(room, Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip, fitting);
        room.setLeft(room.left() + painter.fontMetrics().horizontalAdvance(fitting) + 10);
    };
    painter.setFont(scaledFont(0.95, QFont::DemiBold));
    write(title_, colours().text);
    painter.setFont(font());
    write(remark_, colours().muted);
    for (const Key& key : keys()) {
        if (room.width() < 4 * kKeySize) break;
        painter.fillRect(QRectF(room.left(), room.center().y() - kKeySize / 2, kKeySize, kKeySize),
                         key.brush);
        room.setLeft(room.left() + kKeySize + 4);
        write(key.text, colours().muted);
    }
}

void Canvas::paintScene(QPainter& painter) {
    painter.setFont(font());
    if (hasGrid()) {
        for (const Tick& tick : ticksOf(rulers_[X], visible_[X], area_.width(), X)) {
            const double x = toPixel(X, tick.position);
            hairline(painter, {x, area_.top()}, {x, area_.bottom()}, colours().grid);
        }
        for (const Tick& tick : ticksOf(rulers_[Y], visible_[Y], area_.height(), Y)) {
            const double y = toPixel(Y, tick.position);
            hairline(painter, {area_.left(), y}, {area_.right(), y}, colours().grid);
        }
    }
    painter.save();
    painter.setClipRect(area_);
    paintData(painter);
    painter.restore();
    paintRulers(painter);
    paintHeading(painter);
    paintTrim(painter);
}

void Canvas::paintCross(QPainter& painter, const Spot& spot, const QColor& colour, double arm) const {
    const auto has = [&](Side side) { return rulers_[side].axis && spot.contains(*rulers_[side].axis); };
    const QPointF at = pixelOf(spot);
    Region element;
    for (const auto& [axis, index] : spot) element[axis] = {index, 1};
    // The lines leave the element itself in sight.
    const QRectF clear = has(X) && has(Y) ? rectOf(element).adjusted(-3, -3, 3, 3) : QRectF(at, at);
    const auto draw = [&](QPointF from, QPointF to) {
        if (from.x() > to.x() || from.y() > to.y() || !area_.adjusted(-1, -1, 1, 1).contains(from)) return;
        const QPointF aside = from.x() == to.x() ? QPointF(1, 0) : QPointF(0, 1);
        if (!hasGrid()) hairline(painter, from + aside, to + aside, faded(Qt::black, 0.25));
        hairline(painter, from, to, colour);
    };
    if (has(X) && has(Y) && std::min(clear.width(), clear.height()) > 16)
        outline(painter, clear.adjusted(4, 4, -4, -4), colour);
    const QRectF outer = has(X) && has(Y) ? clear.adjusted(-arm, -arm, arm, arm) & area_ : area_;
    if (has(X)) {
        draw({at.x(), outer.top()}, {at.x(), clear.top()});
        draw({at.x(), std::max(clear.bottom(), outer.top())}, {at.x(), outer.bottom()});
    }
    if (has(Y)) {
        draw({outer.left(), at.y()}, {clear.left(), at.y()});
        draw({std::max(clear.right(), outer.left()), at.y()}, {outer.right(), at.y()});
    }
}

void Canvas::paintOverlay(QPainter& painter) const {
    painter.setClipRect(area_);
    const QColor ink = hasGrid() ? colours().muted : QColor(Qt::white);
    if (const Region own = ownRegion(); !own.empty()) {
        const QRectF inside = rectOf(own);
        for (const QRect& outside : QRegion(area_.toAlignedRect()) - inside.toRect())
            painter.fillRect(outside, faded(colours().surface, 0.5));
        outline(painter, inside.toRect(), hasGrid() ? colours().accent : colours().text);
    }
    paintCross(painter, mark_, hasGrid() ? faded(colours().accent, 0.7) : ink, 6);
    paintCross(painter, crosshair_, faded(ink, 0.9), width() + height());
    if (!drag_ || !drag_->moved || drag_->gesture != Gesture::ZoomBox) return;
    QRectF box = QRectF(drag_->from, drag_->to).normalized();
    if (followsX()) box = QRectF(box.left(), area_.top(), box.width(), area_.height());
    painter.fillRect(box, faded(colours().accent, 0.2));
    outline(painter, box, colours().accent);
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
    paintOverlay(painter);
}

} // namespace h5prism::ui
