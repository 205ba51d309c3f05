#include "ui/views/volume/cage.hpp"

#include "ui/theme/theme.hpp"
#include "ui/views/canvas/strokes.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr double kShortestRuler = 36;
constexpr double kCageTickLength = 4;

/// Where a text of this size lies `gap` away from a line, in the direction `outwards`.
QRectF beside(QPointF onLine, QPointF outwards, double gap, QSizeF size) {
    const double reach = (std::abs(outwards.x()) * size.width() + std::abs(outwards.y()) * size.height()) / 2;
    QRectF place({}, size);
    place.moveCenter(onLine + outwards * (gap + reach));
    return place;
}

} // namespace

QPointF Cage::pixelOf(const Vector3& point) const {
    const QPointF place = bearings_.project(point);
    return {std::clamp(viewport_.toPixel(Viewport::X, place.x()), -1e6, 1e6),
            std::clamp(viewport_.toPixel(Viewport::Y, place.y()), -1e6, 1e6)};
}

QPointF Cage::pixelOn(const Edge& edge, double place) const {
    Vector3 point = edge.middle;
    point[edge.side] = place;
    return pixelOf(point);
}

QLineF Cage::lineOf(const Edge& edge) const {
    const double half = stage_.side(edge.side).length / 2;
    return {pixelOn(edge, -half), pixelOn(edge, half)};
}

std::array<Cage::Edge, 4> Cage::edgesAlong(std::size_t side) const {
    std::array<Edge, 4> edges{};
    for (std::size_t i = 0; i < edges.size(); ++i) {
        edges[i].side = side;
        for (const std::size_t turn : {1U, 2U}) {
            const std::size_t other = (side + turn) % 3;
            const double sign = (i & turn) != 0 ? 1 : -1;
            edges[i].middle[other] = sign * stage_.side(other).length / 2;
            edges[i].nearFaces += sign * bearings_.toEye[other] > 0 ? 1 : 0;
        }
    }
    return edges;
}

void Cage::paintWalls(QPainter& painter) const {
    painter.setPen(QPen(faded(colours().muted, 0.4), 1));
    for (std::size_t across = 0; across < 3; ++across) {
        const std::size_t along = (across + 1) % 3;
        QPolygonF wall;
        for (const Edge& edge : edgesAlong(along)) {
            if ((edge.middle[across] > 0) == (bearings_.toEye[across] > 0)) continue;
            const QLineF line = lineOf(edge);
            wall << (wall.isEmpty() ? QList{line.p1(), line.p2()} : QList{line.p2(), line.p1()});
        }
        // Walls of unlike shades tell the floor from the sides.
        painter.setBrush(faded(colours().muted, std::array{0.035, 0.06, 0.1}[across]));
        painter.drawPolygon(wall);
    }
}

void Cage::paintNearEdges(QPainter& painter) const {
    for (std::size_t side = 0; side < 3; ++side) {
        for (const Edge& edge : edgesAlong(side)) {
            painter.setPen(QPen(faded(colours().muted, edge.nearFaces == 1 ? 0.5 : 0.22), 1));
            if (edge.nearFaces > 0) painter.drawLine(lineOf(edge));
        }
    }
}

void Cage::paintRulers(QPainter& painter, const std::array<QString, 3>& titles) const {
    std::vector<QRectF> taken;
    for (std::size_t side = 0; side < 3; ++side) {
        // An upright side has its ruler on the left, and any other below.
        const std::array<Edge, 4> edges = edgesAlong(side);
        const QLineF line = lineOf(edges[0]);
        if (line.length() < kShortestRuler) continue;
        QPointF outwards(line.dy(), -line.dx());
        if (std::abs(line.dx()) < line.length() / 100 ? outwards.x() > 0 : outwards.y() < 0)
            outwards = -outwards;
        const auto farOut = [&](const Edge& edge) {
            return QPointF::dotProduct(pixelOf(edge.middle), outwards);
        };
        paintRuler(painter, std::ranges::max(edges, {}, farOut), titles[side], taken);
    }
}

void Cage::paintRuler(QPainter& painter, const Edge& edge, const QString& title,
                      std::vector<QRectF>& taken) const {
    const Stage::Side& side = stage_.side(edge.side);
    const QLineF line = lineOf(edge);
    QPointF outwards = QPointF(line.dy(), -line.dx()) / line.length();
    if (QPointF::dotProduct(line.center() - pixelOf({}), outwards) < 0) outwards = -outwards;
    const QFontMetricsF metrics = QFontMetricsF(painter.font());
    const auto sizeOf = [&](const QString& text) {
        return QSizeF(metrics.horizontalAdvance(text), metrics.height());
    };
    const auto write = [&](const QRectF& place, const QString& text) {
        painter.drawText(place, Qt::AlignCenter | Qt::TextDontClip | Qt::TextSingleLine, text);
    };
    painter.setPen(QPen(colours().muted, 1));
    const Interval indices = Ruler().cover(side.range.start, side.range.count);
    double thickest = 0;
    for (const Tick& tick : side.ruler.ticks(indices, std::min(line.length() / 48, 8.0))) {
        const QPointF at = pixelOn(edge, stage_.placeOf(edge.side, tick.position));
        const QRectF place = beside(at, outwards, kCageTickLength + 2, sizeOf(tick.label));
        const QRectF roomy = place.adjusted(-5, 0, 5, 0);
        if (std::ranges::any_of(taken, [&](const QRectF& other) { return roomy.intersects(other); }))
            continue;
        painter.drawLine(at, at + outwards * kCageTickLength);
        write(place, tick.label);
        thickest = std::max(thickest,
                            std::abs(outwards.x()) * place.width() + std::abs(outwards.y()) * place.height());
        taken.push_back(place);
    }
    // The title lies along its side, and is never upside down.
    const double slant = std::abs(line.dx()) < line.length() / 100 ? -90 : std::remainder(-line.angle(), 180);
    painter.save();
    painter.translate(line.center() + outwards * (kCageTickLength + 3 + thickest + metrics.height() / 2));
    painter.rotate(slant);
    write({}, metrics.elidedText(title, Qt::ElideRight, std::max(line.length(), 140.0)));
    painter.restore();
}

void Cage::paintMark(QPainter& painter, const Spot& spot) const {
    constexpr double kArm = 9;
    Vector3 point{};
    for (std::size_t i = 0; i < 3; ++i) {
        const Stage::Side& side = stage_.side(i);
        const auto found = spot.find(*side.ruler.axis);
        if (found == spot.end() || found->second - side.range.start >= side.range.count) return;
        point[i] = stage_.placeOf(i, static_cast<double>(found->second));
    }
    for (const QPen& pen : {QPen(faded(Qt::black, 0.3), 2.5), QPen(Qt::white, 1)}) {
        painter.setPen(pen);
        for (std::size_t i = 0; i < 3; ++i) {
            const QPointF arm = QPointF(bearings_.right[i], -bearings_.up[i]) * kArm;
            for (const double sign : {-1.0, 1.0})
                painter.drawLine(pixelOf(point) + arm * sign / 3, pixelOf(point) + arm * sign);
        }
    }
}

} // namespace h5prism::ui
