#include "ui/views/shapes/shape_overlay.hpp"

#include "ui/views/canvas/strokes.hpp"

#include <QKeyEvent>
#include <QPainterPath>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace h5prism::ui {
namespace {

constexpr double kGripRadius = 4;
constexpr double kGripReach = 8;
/// Uneven spacing bends what is straight or round in the coordinates, so outlines are made of pieces.
constexpr int kOutlinePieces = 128;

} // namespace

ImageShape circleAround(const std::array<double, 2>& centre, double radius, const ImageSpacings& spacings) {
    return {ShapeKind::Radial,
            centre,
            {spacings[0].indexAt(spacings[0].positionOf(centre[0]) + radius), centre[1]}};
}

ShapeOverlay::ShapeOverlay(Canvas& image, std::function<void(const std::optional<ImageShape>&)> onEdited)
    : image_(image), onEdited_(std::move(onEdited)) {
    image_.setOverlay(this);
}

void ShapeOverlay::show(const std::optional<ImageShape>& shape, ImageSpacings spacings) {
    shape_ = shape;
    spacings_ = std::move(spacings);
    image_.update();
}

QPointF ShapeOverlay::pixelOf(const Point& indices) const {
    // A pixel far outside the widget is moved closer, so that Qt can draw it safely.
    constexpr double kFar = 1e7;
    return {std::clamp(image_.toPixel(Canvas::X, indices[0]), -kFar, kFar),
            std::clamp(image_.toPixel(Canvas::Y, indices[1]), -kFar, kFar)};
}

QPointF ShapeOverlay::pixelOf(Handle handle) const {
    Point at{};
    for (const std::size_t side : Canvas::kSides) {
        at[side] = handle[side] ? shape_->to[side] : shape_->from[side];
        // A region's handles lie on the outer edges of its elements.
        if (shape_->isRegion())
            at[side] += handle[side] == (shape_->from[side] <= shape_->to[side]) ? 0.5 : -0.5;
    }
    return pixelOf(at);
}

ShapeOverlay::Point ShapeOverlay::elementAt(QPointF pixel) const {
    const Spot spot = image_.spotAt(pixel);
    return {static_cast<double>(spot.at(*image_.ruler(Canvas::X).axis)),
            static_cast<double>(spot.at(*image_.ruler(Canvas::Y).axis))};
}

std::vector<ShapeOverlay::Handle> ShapeOverlay::handles() const {
    if (shape_->isRegion()) return {{true, true}, {false, false}, {true, false}, {false, true}};
    return {{true, true}, {false, false}};
}

QPointF ShapeOverlay::pixelBeside(const Point& indices, const Point& distance) const {
    return pixelOf(Point{spacings_[0].indexAt(spacings_[0].positionOf(indices[0]) + distance[0]),
                         spacings_[1].indexAt(spacings_[1].positionOf(indices[1]) + distance[1])});
}

QPolygonF ShapeOverlay::courseOfLine(double aside) const {
    const Point sidestep = sidestepOf(*shape_, spacings_);
    QPolygonF course;
    for (int piece = 0; piece <= kOutlinePieces; ++piece) {
        Point distance{};
        for (const std::size_t side : Canvas::kSides) {
            const Spacing& spacing = spacings_[side];
            distance[side] = aside * sidestep[side] +
                             (spacing.positionOf(shape_->to[side]) - spacing.positionOf(shape_->from[side])) *
                                 piece / kOutlinePieces;
        }
        course << pixelBeside(shape_->from, distance);
    }
    return course;
}

QPolygonF ShapeOverlay::outline() const {
    if (shape_->kind == ShapeKind::Line) {
        QPolygonF back = courseOfLine(-shape_->width / 2);
        std::ranges::reverse(back);
        return courseOfLine(shape_->width / 2) << back;
    }
    const QRectF box = QRectF(pixelOf(Handle{false, false}), pixelOf(Handle{true, true})).normalized();
    if (shape_->kind == ShapeKind::Box) return box;
    const double radius = lengthOf(*shape_, spacings_);
    QPolygonF round;
    for (int piece = 0; piece < kOutlinePieces; ++piece) {
        const double x = std::cos(2 * std::numbers::pi * piece / kOutlinePieces);
        const double y = std::sin(2 * std::numbers::pi * piece / kOutlinePieces);
        round << (shape_->isRegion() ? box.center() + QPointF(x * box.width(), y * box.height()) / 2
                                     : pixelBeside(shape_->from, {x * radius, y * radius}));
    }
    return round;
}

void ShapeOverlay::paint(QPainter& painter, bool onPaper) const {
    if (!shape_) return;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    const bool isLine = shape_->kind == ShapeKind::Line;
    // White on a dark rim shows on every colour.
    for (const QPen& pen : {QPen(faded(Qt::black, 0.45), 3.2), QPen(Qt::white, 1.3)}) {
        painter.setPen(pen);
        painter.setBrush(Qt::NoBrush);
        if (isLine) painter.drawPolyline(courseOfLine(0));
        else painter.drawPolygon(outline());
    }
    painter.setPen(QPen(faded(Qt::white, 0.6), 1));
    painter.setBrush(faded(Qt::white, 0.12));
    if (isLine && shape_->width > 1) painter.drawPolygon(outline());
    painter.setPen(QPen(faded(Qt::black, 0.7), 1));
    for (const Handle handle : handles()) {
        // Distances count from the point that is filled, so a figure keeps that.
        const bool isOrigin = !shape_->isRegion() && !handle[0];
        painter.setBrush(isOrigin ? QColor(0xff6a3d) : QColor(Qt::white));
        if (isOrigin || !onPaper) painter.drawEllipse(pixelOf(handle), kGripRadius, kGripRadius);
    }
    painter.restore();
}

bool ShapeOverlay::isOnShape(QPointF pixel) const {
    QPainterPath path;
    path.addPolygon(outline());
    return path.intersects(QRectF(pixel, pixel).adjusted(-4, -4, 4, 4));
}

ImageShape ShapeOverlay::moved(ImageShape shape, const Point& from, const Point& to) const {
    for (const Canvas::Side side : Canvas::kSides) {
        const Spacing& spacing = spacings_[side];
        double shift = to[side] - from[side];
        if (shape.kind == ShapeKind::Radial) {
            const double reach = spacing.positionOf(shape.to[side]) - spacing.positionOf(shape.from[side]);
            shape.from[side] += shift;
            shape.to[side] = spacing.indexAt(spacing.positionOf(shape.from[side]) + reach);
            continue;
        }
        const auto [low, high] = std::minmax({shape.from[side], shape.to[side]});
        shift = std::max(std::min(shift, static_cast<double>(spacing.extent - 1) - high), -low);
        shape.from[side] += shift;
        shape.to[side] += shift;
    }
    return shape;
}

std::unique_ptr<DragTool> ShapeOverlay::dragFrom(QPointF pixel) {
    if (!shape_) return nullptr;
    const ImageShape before = *shape_;
    const Point start = elementAt(pixel);
    const std::vector<Handle> all = handles();
    const auto distance = [&](Handle handle) { return QLineF(pixelOf(handle), pixel).length(); };
    const Handle nearest = std::ranges::min(all, {}, distance);
    const bool isGripped = distance(nearest) <= kGripReach;
    if (isGripped && (before.kind != ShapeKind::Radial || nearest[0])) {
        const auto moveHandle = [=, this](QPointF now) {
            ImageShape shape = before;
            for (const std::size_t side : Canvas::kSides)
                (nearest[side] ? shape.to : shape.from)[side] = elementAt(now)[side];
            onEdited_(shape);
        };
        return dragCalling(moveHandle, Qt::PointingHandCursor);
    }
    if (isGripped || isOnShape(pixel))
        return dragCalling([=, this](QPointF now) { onEdited_(moved(before, start, elementAt(now))); },
                           Qt::SizeAllCursor);
    return dragCalling(
        [=, this](QPointF now) { onEdited_(ImageShape{before.kind, start, elementAt(now), before.width}); },
        Qt::CrossCursor);
}

bool ShapeOverlay::takeKey(const QKeyEvent& event) {
    if (!shape_ || event.key() != Qt::Key_Escape) return false;
    onEdited_({});
    return true;
}

} // namespace h5prism::ui
