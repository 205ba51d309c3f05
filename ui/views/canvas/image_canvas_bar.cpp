// The colour bar of an ImageCanvas: its room, its drawing, and the clicks and keys that choose it.

#include "ui/theme/theme.hpp"
#include "ui/views/canvas/image_canvas.hpp"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr double kBarThickness = 9;
constexpr double kBarGap = 10;
constexpr double kTipLength = 9;

} // namespace

QMarginsF ImageCanvas::trim() const {
    if (!barShown_ || (overview_ && overview_->isTrueColour())) return {};
    if (bar_ == Qt::Horizontal)
        return {0, 0, 0, kBarThickness + (isInFigure() && !barTitle().isEmpty() ? 2 : 1) * lineHeight() + 6};
    int widest = fontMetrics().horizontalAdvance("-0.0000"); // So the picture stays put while slices play.
    for (const Tick& tick :
         ticksOf({.units = units_, .warp = shading_.warp()}, shading_.range(), height(), Y)) {
        widest = std::max(widest, fontMetrics().horizontalAdvance(tick.label));
    }
    return {0, 0, kBarGap + kBarThickness + widest + lineHeight(), 0};
}

QString ImageCanvas::barTitle() const {
    return worded(TextKind::ColourBar, Ruler{.units = units_, .warp = shading_.warp()}.title());
}

QRectF ImageCanvas::barRect() const {
    if (bar_ == Qt::Vertical) return {area().right() + kBarGap, area().top(), kBarThickness, area().height()};
    return {area().left(), area().bottom() + 2 * lineHeight() + 7, area().width(), kBarThickness};
}

/// A tip at an end of the bar says that values lie past it, and has their colour.
void ImageCanvas::paintBarTips(QPainter& painter) const {
    const QRectF bar = barRect();
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    for (const Shading::End end : {Shading::Low, Shading::High}) {
        if (!shading_.clips(end)) continue;
        const bool high = end == Shading::High;
        const QLineF base =
            bar_ == Qt::Vertical
                ? QLineF(bar.bottomLeft(), bar.bottomRight()).translated(0, high ? -bar.height() : 0)
                : QLineF(bar.topLeft(), bar.bottomLeft()).translated(high ? bar.width() : 0, 0);
        const QPointF onwards = bar_ == Qt::Vertical ? QPointF(0, -kTipLength) : QPointF(kTipLength, 0);
        painter.setBrush(QColor(shading_.clippedColour(end)));
        painter.drawPolygon(QPolygonF{base.p1(), base.center() + (high ? onwards : -onwards), base.p2()});
    }
    painter.restore();
}

void ImageCanvas::paintTrim(QPainter& painter) {
    if ((!overview_ && !detail_ && population_.empty()) || ImageCanvas::trim().isNull()) return;
    paintBarTips(painter);
    const QRectF bar = barRect();
    const Ruler scale{.units = units_, .warp = shading_.warp()};
    const QImage colours = paletteImage(shading_.palette());
    if (bar_ == Qt::Horizontal) {
        painter.drawImage(bar, colours);
        paintTicksBelow(painter, scale, shading_.range(), bar);
        // On the screen the title saves a line by standing beside the bar, where it may be cut short.
        if (isInFigure()) {
            return painter.drawText(
                QRectF(bar.left(), bar.bottom() + lineHeight() + 4, bar.width(), lineHeight()),
                Qt::AlignCenter | Qt::TextSingleLine,
                fontMetrics().elidedText(barTitle(), Qt::ElideRight, static_cast<int>(bar.width())));
        }
        const double room = bar.left() - (shading_.clips(Shading::Low) ? kTipLength + 2 : 4);
        painter.drawText(QRectF(0, bar.center().y() - lineHeight() / 2, room, lineHeight()),
                         Qt::AlignRight | Qt::TextSingleLine,
                         fontMetrics().elidedText(barTitle(), Qt::ElideRight, static_cast<int>(room)));
        return;
    }
    painter.drawImage(bar, colours.transformed(QTransform().rotate(-90)));
    painter.setPen(ui::colours().muted);
    double widest = 0;
    for (const Tick& tick : ticksOf(scale, shading_.range(), bar.height(), Y)) {
        const double y = bar.bottom() - shading_.range().shareOf(tick.position) * bar.height();
        painter.fillRect(QRectF(bar.right(), y - 0.5, 3, 1), ui::colours().muted);
        painter.drawText(QRectF(bar.right() + 6, y, 0, 0), Qt::AlignVCenter | Qt::TextDontClip, tick.label);
        widest = std::max<double>(widest, fontMetrics().horizontalAdvance(tick.label));
    }
    painter.translate(bar.right() + widest + 9, bar.bottom());
    painter.rotate(-90);
    painter.drawText(QRectF(0, 0, bar.height(), lineHeight()), Qt::AlignCenter | Qt::TextSingleLine,
                     fontMetrics().elidedText(barTitle(), Qt::ElideRight, static_cast<int>(bar.height())));
}

void ImageCanvas::mousePressEvent(QMouseEvent* event) {
    if (onBarChosen && barShown_ && barRect().adjusted(-3, -3, 16, 16).contains(event->position()))
        onBarChosen(event->globalPosition().toPoint());
    else Canvas::mousePressEvent(event);
}

void ImageCanvas::keyPressEvent(QKeyEvent* event) {
    const bool isEnter = event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter;
    if (onBarChosen && isEnter) onBarChosen(mapToGlobal(barRect().center().toPoint()));
    else Canvas::keyPressEvent(event);
}

} // namespace h5prism::ui
