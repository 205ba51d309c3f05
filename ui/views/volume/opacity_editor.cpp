#include "ui/views/volume/opacity_editor.hpp"

#include "ui/theme/theme.hpp"
#include "ui/views/canvas/strokes.hpp"
#include "ui/widgets/accessible.hpp"
#include "ui/widgets/controls.hpp"

#include <QMouseEvent>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr double kHandleRadius = 4;
constexpr double kColourStripHeight = 4;

} // namespace

OpacityEditor::OpacityEditor(std::function<void(const OpacityCurve&)> onEdited)
    : onEdited_(std::move(onEdited)) {
    declareRole(*this, QAccessible::Chart);
    setName(*this, "Opacity curve");
    setToolTip(
        "How solid each value looks. Drag a point, click to add one, or double-click one to remove it.\n"
        "Keys: Space chooses a point, arrows move it, Insert adds, Delete removes, and Home resets.");
    setFocusPolicy(Qt::StrongFocus);
    setFont(scaledFont(0.88));
    setCursor(Qt::CrossCursor);
}

void OpacityEditor::showCurve(const OpacityCurve& curve, const Shading& shading) {
    if (curve == curve_ && shading.coloursLike(shading_) && shading.positions() == shading_.positions())
        return;
    curve_ = curve;
    shading_ = shading;
    choose(std::min(chosen_, curve_.size() - 1));
}

void OpacityEditor::setUnits(const QString& units) {
    if (std::exchange(units_, units) != units) update();
}

void OpacityEditor::choose(std::size_t point) {
    chosen_ = point;
    setAccessibleValue(*this,
                       QString("Point %1 of %2: opacity %3 at %4")
                           .arg(point + 1)
                           .arg(curve_.size())
                           .arg(numberText(curve_[point].opacity, 2),
                                numberText(shading_.warp().value(shading_.range().at(curve_[point].at)), 4)));
    update();
}

QRectF OpacityEditor::plot() const {
    return QRectF(rect()).adjusted(fontMetrics().horizontalAdvance("Opacity") + 24, kHandleRadius + 2, -14,
                                   -kColourStripHeight - fontMetrics().height() - 3);
}

QPointF OpacityEditor::pixelOf(const OpacityPoint& point) const {
    return plot().bottomLeft() + QPointF(point.at * plot().width(), -point.opacity * plot().height());
}

OpacityPoint OpacityEditor::pointAt(QPointF pixel) const {
    return {std::clamp((pixel.x() - plot().left()) / plot().width(), 0.0, 1.0),
            std::clamp((plot().bottom() - pixel.y()) / plot().height(), 0.0, 1.0)};
}

std::optional<std::size_t> OpacityEditor::handleAt(QPointF pixel) const {
    const auto distance = [&](const OpacityPoint& point) { return QLineF(pixelOf(point), pixel).length(); };
    const auto nearest = std::ranges::min_element(curve_, {}, distance);
    if (distance(*nearest) > 2.5 * kHandleRadius) return {};
    return nearest - curve_.begin();
}

void OpacityEditor::moveChosen(OpacityPoint to) {
    OpacityCurve edited = curve_;
    edited[chosen_] = {std::clamp(to.at, chosen_ > 0 ? curve_[chosen_ - 1].at : 0,
                                  chosen_ + 1 < curve_.size() ? curve_[chosen_ + 1].at : 1),
                       std::clamp(to.opacity, 0.0, 1.0)};
    onEdited_(edited);
}

void OpacityEditor::insert(OpacityPoint point) {
    if (curve_.size() == kMostOpacityPoints) return;
    OpacityCurve edited = curve_;
    const auto added =
        edited.insert(std::ranges::upper_bound(edited, point.at, {}, &OpacityPoint::at), point);
    chosen_ = static_cast<std::size_t>(added - edited.begin());
    onEdited_(edited);
}

void OpacityEditor::removeChosen() {
    OpacityCurve edited = curve_;
    edited.erase(edited.begin() + static_cast<std::ptrdiff_t>(chosen_));
    onEdited_(edited);
}

void OpacityEditor::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton) return;
    if (const auto handle = handleAt(event->position())) choose(*handle);
    else if (event->position().x() >= plot().left()) insert(pointAt(event->position()));
}

void OpacityEditor::mouseMoveEvent(QMouseEvent* event) {
    if (event->buttons().testFlag(Qt::LeftButton)) moveChosen(pointAt(event->position()));
}

void OpacityEditor::mouseDoubleClickEvent(QMouseEvent* event) {
    if (handleAt(event->position()) == chosen_) removeChosen();
}

void OpacityEditor::keyPressEvent(QKeyEvent* event) {
    const double step = event->modifiers().testFlag(Qt::ShiftModifier) ? 0.1 : 0.02;
    const auto [at, opacity] = curve_[chosen_];
    const double halfOn = (at + (chosen_ + 1 < curve_.size() ? curve_[chosen_ + 1].at : 1)) / 2;
    switch (event->key()) {
    case Qt::Key_Left: return moveChosen({at - step, opacity});
    case Qt::Key_Right: return moveChosen({at + step, opacity});
    case Qt::Key_Up: return moveChosen({at, opacity + step});
    case Qt::Key_Down: return moveChosen({at, opacity - step});
    case Qt::Key_Space: return choose((chosen_ + 1) % curve_.size());
    case Qt::Key_Insert: return insert({halfOn, opacityAt(curve_, halfOn)});
    case Qt::Key_Backspace:
    case Qt::Key_Delete: return removeChosen();
    case Qt::Key_Home: return onEdited_({});
    default: QWidget::keyPressEvent(event);
    }
}

/// The heights are logarithmic, because the background's bin would otherwise flatten all the others.
void OpacityEditor::paintHistogram(QPainter& painter) const {
    std::array<double, 96> counts{};
    const auto bins = static_cast<double>(counts.size());
    for (const double position : shading_.positions()) {
        const double bin = shading_.range().shareOf(position) * bins;
        if (bin >= 0 && bin <= bins) ++counts[static_cast<std::size_t>(std::min(bin, bins - 1))];
    }
    const double highest = std::log1p(std::max(std::ranges::max(counts), 1.0));
    QPolygonF outline{pixelOf({0, 0})};
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
        for (const std::size_t edge : {bin, bin + 1})
            outline << pixelOf({static_cast<double>(edge) / bins, std::log1p(counts[bin]) / highest});
    }
    painter.setBrush(faded(colours().muted, 0.22));
    painter.drawPolygon(outline << pixelOf({1, 0}));
}

void OpacityEditor::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    const QRectF room = plot();
    const double line = fontMetrics().height();
    painter.setPen(colours().muted);
    painter.drawText(QRectF(10, room.top(), room.left(), room.height()), Qt::AlignVCenter, "Opacity");
    const Ruler scale{.units = units_, .warp = shading_.warp()};
    painter.drawText(
        QRectF(10, height() - line - 1, room.left(), line), Qt::AlignVCenter | Qt::TextSingleLine,
        fontMetrics().elidedText(scale.title(), Qt::ElideRight, static_cast<int>(room.left()) - 20));
    for (const Tick& tick : scale.ticks(shading_.range(), room.width() / 80)) {
        const double half = fontMetrics().horizontalAdvance(tick.label) / 2.0;
        const double x = std::min(pixelOf({shading_.range().shareOf(tick.position), 0}).x(), width() - half);
        painter.drawText(QRectF(x, height() - line - 1, 0, line), Qt::AlignCenter | Qt::TextDontClip,
                         tick.label);
    }
    const QImage strip = paletteImage(shading_.palette());
    painter.drawImage(QRectF(room.bottomLeft(), QSizeF(room.width(), kColourStripHeight)), strip);

    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    paintHistogram(painter);
    QPolygonF course{pixelOf({0, curve_.front().opacity})};
    for (const OpacityPoint& point : curve_) course << pixelOf(point);
    course << pixelOf({1, curve_.back().opacity});
    QLinearGradient fill(room.bottomLeft(), room.bottomRight());
    for (std::size_t level = 0; level < shading_.palette().size(); level += 15)
        fill.setColorAt(static_cast<double>(level) / 255, faded(QColor(shading_.palette()[level]), 0.7));
    painter.setBrush(fill);
    painter.drawPolygon(QPolygonF(course) << room.bottomRight() << room.bottomLeft());
    painter.setPen(QPen(colours().text, 1.3));
    painter.drawPolyline(course);
    for (std::size_t i = 0; i < curve_.size(); ++i) {
        painter.setBrush(i == chosen_ && hasFocus() ? colours().accent : colours().surface);
        painter.drawEllipse(pixelOf(curve_[i]), kHandleRadius, kHandleRadius);
    }
}

} // namespace h5prism::ui
