#include "ui/views/canvas/viewport.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// An interval of this span around `centre`, moved to lie within `limits`.
Interval fitted(double centre, double span, Interval limits) {
    if (span >= limits.span()) return limits;
    const double low = std::max(std::min(centre - span / 2, limits.high - span), limits.low);
    return {low, low + span};
}

} // namespace

void Viewport::assignRuler(Side side, Ruler ruler) {
    const Ruler& old = rulers_[side];
    const bool samePositions = old.axis == ruler.axis && old.warp.scale == ruler.warp.scale &&
                               (!ruler.trueToScale || !old.graduation == !ruler.graduation);
    if (!samePositions) zoom_[side].reset();
    rulers_[side] = std::move(ruler);
    if (rulers_[side].axis)
        limits_[side] = rulers_[side].cover(0, std::max<std::uint64_t>(rulers_[side].extent, 1));
}

void Viewport::applyZoom() {
    for (const Side side : kSides) {
        const Interval wanted = zoom_[side].value_or(limits_[side]);
        const bool free = side == Y && followsX();
        visible_[side] = free ? wanted : fitted(wanted.at(0.5), wanted.span(), limits_[side]);
    }
}

void Viewport::placeIn(QRectF room, bool atTop, double ratio) {
    room_ = room;
    atTop_ = atTop;
    ratio_ = ratio;
    applyZoom();
    QSizeF size = room.size().expandedTo({8, 8});
    if (square_) {
        const double scale =
            std::min(size.width() / visible_[X].span(), size.height() / visible_[Y].span() / aspect_);
        visible_[X] = fitted(visible_[X].at(0.5), size.width() / scale, limits_[X]);
        visible_[Y] = fitted(visible_[Y].at(0.5), size.height() / scale / aspect_, limits_[Y]);
        size = QSizeF(visible_[X].span() * scale, visible_[Y].span() * scale * aspect_).expandedTo({8, 8});
    }
    const QPointF spare(std::max(room.width() - size.width(), 0.0),
                        atTop ? 0 : std::max(room.height() - size.height(), 0.0));
    const QPointF corner = room.topLeft() + spare / 2;
    area_ = QRectF(QPointF((corner * ratio).toPoint()) / ratio, QSizeF((size * ratio).toSize()) / ratio);
}

double Viewport::toPixel(Side side, double position) const {
    const double share = visible_[side].shareOf(position);
    const Interval pixels{along(side, area_.topLeft()), along(side, area_.bottomRight())};
    return pixels.at(runsWithPixels(side) ? share : 1 - share);
}

double Viewport::toPosition(Side side, double pixel) const {
    const double share =
        Interval{along(side, area_.topLeft()), along(side, area_.bottomRight())}.shareOf(pixel);
    return visible_[side].at(runsWithPixels(side) ? share : 1 - share);
}

QPointF Viewport::pixelOf(const Spot& spot) const {
    const auto place = [&](Side side) {
        const auto found = rulers_[side].axis ? spot.find(*rulers_[side].axis) : spot.end();
        if (found == spot.end()) return along(side, area_.center());
        return toPixel(side, rulers_[side].positionOf(static_cast<double>(found->second)));
    };
    return {place(X), place(Y)};
}

Spot Viewport::spotAt(QPointF pixel) const {
    Spot spot;
    for (const Side side : kSides) {
        const Ruler& ruler = rulers_[side];
        if (ruler.axis) spot[*ruler.axis] = ruler.nearestIndex(toPosition(side, along(side, pixel)));
    }
    return spot;
}

Range Viewport::indicesInSight(Side side, Range within) const {
    const Ruler& ruler = rulers_[side];
    const auto [first, last] =
        std::minmax({ruler.nearestIndex(visible_[side].low), ruler.nearestIndex(visible_[side].high)});
    const std::uint64_t begin = zoom_[side] || square_ ? std::max(first, within.start) : within.start;
    const std::uint64_t end =
        std::min(zoom_[side] || square_ ? last + 1 : ruler.extent, within.start + within.count);
    return {begin, end > begin ? end - begin : 0};
}

QRectF Viewport::rectOf(const Region& region) const {
    const auto reach = [&](Side side) {
        const auto found = rulers_[side].axis ? region.find(*rulers_[side].axis) : region.end();
        const Interval covered = found == region.end()
                                     ? visible_[side]
                                     : rulers_[side].cover(found->second.start, found->second.count);
        // A pixel far outside the widget is moved closer, so that Qt can draw it safely.
        const auto near = [&](double position) { return std::clamp(toPixel(side, position), -1e4, 1e5); };
        return Interval{near(covered.low), near(covered.high)};
    };
    const Interval x = reach(X);
    const Interval y = reach(Y);
    return QRectF(QPointF(x.low, y.low), QPointF(x.high, y.high)).normalized();
}

QRectF Viewport::rectOf(const Cut& cut, const Box& box) const {
    Region region;
    for (const std::size_t axis : cut.axes()) {
        const std::size_t own = region.size();
        region[axis] = {box.origin[own], box.extents[own]};
    }
    return rectOf(region);
}

Region Viewport::partOnRulers(const Region& region) const {
    Region own;
    bool narrowed = false;
    for (const Ruler& ruler : rulers_) {
        if (!ruler.axis || !region.contains(*ruler.axis)) continue;
        own[*ruler.axis] = region.at(*ruler.axis);
        narrowed = narrowed || own[*ruler.axis].count < ruler.extent;
    }
    return narrowed ? own : Region{};
}

std::optional<Interval> Viewport::zoomShowing(Side side, Interval wanted) const {
    const bool all = !(side == Y && followsX()) && wanted.span() >= limits_[side].span();
    return all ? std::nullopt : std::optional(wanted);
}

Zoom Viewport::zoomedBy(double factor, QPointF anchor, std::array<bool, 2> moves) const {
    Viewport next = *this;
    std::array<double, 2> held{};
    for (const Side side : kSides) {
        const Ruler& ruler = rulers_[side];
        const Interval now = visible_[side];
        held[side] = toPosition(side, along(side, anchor));
        if (!moves[side]) continue;
        // No closer than a few elements, or than a double can tell apart.
        const double element = ruler.axis ? ruler.cover(ruler.nearestIndex(held[side]), 1).span() : 0;
        const double least = std::max(3 * element, 1e-13 * std::max(std::abs(now.low), std::abs(now.high)));
        const double span = std::min(std::max(now.span() / factor, std::min(least, now.span())), 1e300);
        next.zoom_[side] = zoomShowing(side, {now.at(0.5) - span / 2, now.at(0.5) + span / 2});
    }
    next.placeIn(room_, atTop_, ratio_);
    for (const Side side : kSides) {
        const double shift = held[side] - next.toPosition(side, along(side, anchor));
        if (moves[side] && next.zoom_[side])
            next.zoom_[side] = {next.visible_[side].low + shift, next.visible_[side].high + shift};
    }
    return next.zoom_;
}

} // namespace h5prism::ui
