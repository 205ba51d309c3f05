// A canvas's state, its layout and its events. canvas_paint.cpp draws it.

#include "ui/views/canvas/canvas.hpp"

#include "ui/theme/theme.hpp"
#include "ui/widgets/accessible.hpp"

#include <QMouseEvent>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr double kPadding = 8;

} // namespace

Canvas::Canvas() {
    declareRole(*this, QAccessible::Chart);
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setAttribute(Qt::WA_OpaquePaintEvent);
    setContextMenuPolicy(Qt::PreventContextMenu);
    setFont(scaledFont(0.88));
    setMinimumSize(80, 80);
}

void Canvas::setRuler(Side side, Ruler ruler) {
    assignRuler(side, std::move(ruler));
    redraw();
}

void Canvas::setTitle(const QString& title, const QString& remark) {
    title_ = title;
    remark_ = remark;
    redraw();
}

void Canvas::setSquare(bool square, double aspect) {
    square_ = square;
    aspect_ = aspect;
    redraw();
}

void Canvas::setRulersShown(bool shown) {
    if (std::exchange(rulersShown_, shown) != shown) changeView();
}

void Canvas::setLimits(Side side, Interval limits) {
    limits_[side] = limits;
    redraw();
}

void Canvas::clear() {
    zoom_ = {};
    labelWidth_ = 0;
    headingHeight_ = 0;
    crosshair_.clear();
    mark_.clear();
    region_.clear();
    drag_.reset();
    exhibit(Layer::Detail, {});
    exhibit(Layer::Overview, {});
}

void Canvas::redraw() {
    arrange();
    stale_ = true;
    update();
}

void Canvas::setFigureLook(FigureLook look) {
    figure_ = std::move(look);
    // Text must be as wide on paper as it was measured here.
    QFont unhinted = font();
    unhinted.setHintingPreference(QFont::PreferNoHinting);
    unhinted.setStyleStrategy(QFont::NoSubpixelAntialias);
    setFont(unhinted);
    labelWidth_ = 0;
    headingHeight_ = 0;
    changeView();
}

QString Canvas::worded(TextKind kind, const QString& text) const {
    return figure_ ? figure_->reword(kind, text) : text;
}

QString Canvas::rulerTitle(Side side) const {
    const QString own = ruler(side).title();
    const QString text = worded(side == X ? TextKind::XAxis : TextKind::YAxis, own);
    // The ticks would be wrong without what they count from.
    const QString shift = ruler(side).shiftText();
    return shift.isEmpty() || !own.contains(shift) || text.contains(shift.mid(3)) ? text : text + shift;
}

Legend Canvas::makeLegend() const {
    const QString heading = title().isEmpty() ? QString() : worded(TextKind::Heading, title());
    const bool isOwn = heading == title();
    std::vector<Key> listed = keys();
    for (Key& key : listed) key.text = worded(TextKind::Key, key.text);
    const int mostLines = std::clamp(static_cast<int>(height() / lineHeight() / 6), 2, 4);
    return {isOwn ? title_ : heading,
            isOwn ? remark_ : QString(),
            listed,
            font(),
            width() - 2 * kPadding,
            mostLines};
}

void Canvas::arrange() {
    applyZoom();
    for (const Tick& tick : ticksOf(ruler(Y), visible(Y), height(), Y))
        labelWidth_ = std::max<double>(labelWidth_, fontMetrics().horizontalAdvance(tick.label));
    const double line = lineHeight();
    const double left =
        kPadding + (rulersShown_ ? (rulerTitle(Y).isEmpty() ? 0 : line) + labelWidth_ + 6 : 0);
    const double bottom = kPadding + (rulersShown_ ? 2 * line : 0);
    legend_ = makeLegend();
    headingHeight_ =
        std::max(headingHeight_, legend_.size().isEmpty() ? line / 4 : legend_.size().height() + 5);
    const QRectF room = QRectF(rect()).marginsRemoved(trim()).adjusted(left, kPadding + headingHeight_,
                                                                       -kPadding - 4, -bottom);
    // Titles side by side stay in line.
    placeIn(room, !title_.isEmpty(), density());
}

std::optional<Lead> Canvas::leadTo(const Spot& spot) const {
    const QPointF pixel = pixelOf(spot);
    std::optional<Lead> lead = area().contains(pixel) ? leadAt(pixel) : std::nullopt;
    if (!lead) return {};
    const Cut& cut = lead->exhibit->cut;
    const Axes axes = cut.axes();
    for (std::size_t own = 0; own < axes.size(); ++own) {
        const bool onRuler = axes[own] == ruler(X).axis || axes[own] == ruler(Y).axis;
        if (!onRuler || !spot.contains(axes[own])) continue;
        const Range& range = cut.selection[axes[own]];
        if (spot.at(axes[own]) - range.start >= range.count) return {};
        lead->box.origin[own] = spot.at(axes[own]);
        lead->box.extents[own] = 1;
    }
    return Lead{lead->exhibit, nullptr, lead->box};
}

void Canvas::setCrosshair(const Spot& spot) {
    if (std::exchange(crosshair_, spot) != spot) update();
}

void Canvas::setMark(const Spot& spot) {
    if (std::exchange(mark_, spot) != spot) update();
}

void Canvas::setRegion(const Region& region) {
    if (std::exchange(region_, region) != region) update();
}

void Canvas::setZoom(const Zoom& zoom) {
    if (std::exchange(zoom_, zoom) != zoom) redraw();
}

void Canvas::changeZoom(const Zoom& zoom) {
    for (const Side side : kSides) {
        // The ends may have been rounded to one number, or lie where a logarithm has no value. All pixel
        // positions would then be NaN, so that side keeps its zoom.
        const bool canBeDrawn = !zoom[side] || (zoom[side]->span() > 0 && std::isfinite(zoom[side]->span()));
        if (canBeDrawn) zoom_[side] = zoom[side];
    }
    redraw();
    onZoomed();
    onViewChanged();
}

void Canvas::changeView() {
    redraw();
    onViewChanged();
}

void Canvas::zoom(int direction) {
    if (direction == 0) return changeZoom({});
    const QPointF marked = pixelOf(mark_);
    changeZoom(zoomedBy(std::pow(2, direction), area().contains(marked) ? marked : area().center(),
                        {true, !followsX()}));
}

void Canvas::reveal(const Spot& spot) {
    constexpr std::uint64_t kAround = 24;
    Zoom closer = zoom_;
    for (const Side side : kSides) {
        const std::optional<std::size_t> axis = ruler(side).axis;
        if (!axis || !spot.contains(*axis)) continue;
        const std::uint64_t index = spot.at(*axis);
        closer[side] =
            zoomShowing(side, ruler(side).cover(index - std::min(index, kAround), 2 * kAround + 1));
    }
    changeZoom(closer);
}

void Canvas::resizeEvent(QResizeEvent* /*event*/) {
    headingHeight_ = 0;
    changeView();
}

void Canvas::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) redraw();
}

void Canvas::wheelEvent(QWheelEvent* event) { zoomByWheel(*this, *event); }

void Canvas::mousePressEvent(QMouseEvent* event) {
    if (area().adjusted(-6, -6, 6, 6).contains(event->position()))
        drag_ = Drag{dragToolFor(*this, *event), event->position()};
}

void Canvas::hover(std::optional<QPointF> pixel) {
    pointer_ = pixel && area().contains(*pixel) ? pixel : std::nullopt;
    onHover();
}

void Canvas::mouseMoveEvent(QMouseEvent* event) {
    if (drag_ && (event->position() - drag_->from).manhattanLength() >= 4) drag_->moved = true;
    if (drag_ && drag_->moved) {
        // The drag may end while its tool is at work.
        const std::shared_ptr<DragTool> tool = drag_->tool;
        if (pointer_) hover({});
        return tool->moveTo(event->position());
    }
    hover(event->position());
    if (pointer_) setCursor(dragToolFor(*this, *event)->cursor());
    else unsetCursor();
}

void Canvas::mouseReleaseEvent(QMouseEvent* event) {
    const std::optional<Drag> drag = std::exchange(drag_, {});
    if (!drag) return;
    if (drag->moved) drag->tool->release();
    else if (event->button() == Qt::LeftButton && area().contains(drag->from)) onClick(drag->from);
}

void Canvas::mouseDoubleClickEvent(QMouseEvent* /*event*/) { zoom(0); }

void Canvas::leaveEvent(QEvent* /*event*/) { hover({}); }

void Canvas::keyPressEvent(QKeyEvent* event) {
    if (overlay_ != nullptr && overlay_->takeKey(*event)) return;
    if (!panByKey(*this, *event) && !stepMark(*this, *event)) QWidget::keyPressEvent(event);
}

void Canvas::setFocusRing(bool shown) {
    if (std::exchange(focusRing_, shown) != shown) update();
}

void Canvas::focusInEvent(QFocusEvent* event) {
    // Qt gives the same reason when it moves the focus off a widget that is hidden.
    const bool byTab = event->reason() == Qt::TabFocusReason || event->reason() == Qt::BacktabFocusReason;
    setFocusRing(event->reason() == Qt::ShortcutFocusReason ||
                 (byTab && window()->testAttribute(Qt::WA_KeyboardFocusChange)));
}

void Canvas::focusOutEvent(QFocusEvent* /*event*/) { setFocusRing(false); }

} // namespace h5prism::ui
