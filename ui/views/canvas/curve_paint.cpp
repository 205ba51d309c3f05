// How curves are drawn. curve_canvas.cpp makes them from the engine's pictures.

#include "ui/theme/theme.hpp"
#include "ui/views/canvas/curve_canvas.hpp"
#include "ui/views/canvas/curve_colours.hpp"
#include "ui/views/canvas/shading.hpp"
#include "ui/views/canvas/strokes.hpp"

#include <QPainter>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// Elements this many pixels apart each get a dot, and their error bars get caps.
constexpr double kDotSpacing = 9;

/// The marks that stand at the edge for values that cannot be drawn.
struct EdgeFlag {
    CellMark mark;
    QColor colour;
    QString text;
};

std::array<EdgeFlag, 4> edgeFlags() {
    return {{{HasMissing, colours().border, "missing"},
             {HasNan, colours().muted, "NaN"},
             {HasPlusInfinity, QColor(Shading::kPlusInfinity), "+∞"},
             {HasMinusInfinity, QColor(Shading::kMinusInfinity), "−∞"}}};
}

} // namespace

void paintDots(QPainter& painter, const QList<QPointF>& dots, const QColor& colour, double diameter,
               bool inFigure) {
    constexpr qsizetype kMostRoundDots = 5000; // Single pixels are many times quicker.
    painter.save();
    if (dots.size() > kMostRoundDots) diameter = 1.2;
    if (dots.size() > kMostRoundDots && !inFigure) {
        painter.setPen(QPen(colour, 0));
        painter.drawPoints(dots.data(), static_cast<int>(dots.size()));
    } else {
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen(Qt::NoPen);
        painter.setBrush(colour);
        for (const QPointF& dot : dots) painter.drawEllipse(dot, diameter / 2, diameter / 2);
    }
    painter.restore();
}

bool CurveCanvas::isDrawable(const Knot& knot) const {
    return (knot.marks & HasFinite) != 0 && std::isfinite(ruler(X).positionOf(knot.index)) &&
           std::isfinite(ruler(Y).warp.position(knot.high));
}

bool CurveCanvas::hasCoordinate(const Knot& knot) const {
    // After a reload the knots may outlast a longer ruler.
    const Ruler& x = ruler(X);
    return knot.isElement && x.trueToScale && x.isGraduated() && knot.index < static_cast<double>(x.extent);
}

bool CurveCanvas::isBin(const Knot& knot) const {
    return hasCoordinate(knot) && ruler(X).graduation->isHistogram;
}

bool CurveCanvas::isSparse(const Curve& curve) const {
    return static_cast<double>(curve.knots.size()) * kDotSpacing < area().width();
}

Interval CurveCanvas::binPixels(const Knot& knot) const {
    const Interval bin = ruler(X).bin(static_cast<std::uint64_t>(knot.index));
    return {nearPixel(X, bin.low), nearPixel(X, bin.high)};
}

std::vector<CurveCanvas::Run> CurveCanvas::runsOf(const Curve& curve) const {
    std::vector<Run> runs;
    bool goesOn = false;
    for (const Knot& knot : curve.knots) {
        const bool joins = std::exchange(goesOn, isDrawable(knot));
        if (!goesOn) continue;
        const QPointF high = pixelAt(knot, knot.high);
        const Interval across = isBin(knot) ? binPixels(knot) : Interval{high.x(), high.x()};
        // A slice with a step leaves gaps between its bins.
        if (!joins || (isBin(knot) && std::abs(runs.back().upper.back().x() - across.low) > 2))
            runs.emplace_back();
        Run& run = runs.back();
        const auto add = [&](double x) {
            run.upper.append({x, high.y()});
            run.lower.append({x, pixelAt(knot, knot.low).y()});
        };
        add(across.low);
        if (isBin(knot)) add(across.high);
    }
    return runs;
}

void CurveCanvas::paintFlags(QPainter& painter, const Curve& curve) const {
    constexpr double kHeight = 6;
    for (const EdgeFlag& flag : edgeFlags()) {
        const bool atTop = (flag.mark == HasPlusInfinity) != ruler(Y).isReversed(true);
        const double y = atTop ? area().top() : area().bottom() - kHeight;
        for (const Knot& knot : curve.knots) {
            if ((knot.marks & flag.mark) != 0 && !std::isnan(ruler(X).positionOf(knot.index)))
                painter.fillRect(QRectF(pixelAt(knot, 0).x() - 1, y, 3, kHeight), flag.colour);
        }
    }
}

void CurveCanvas::paintBins(QPainter& painter, const Curve& curve, const QColor& colour) const {
    for (const Knot& knot : curve.knots) {
        if (!isBin(knot) || !isDrawable(knot)) continue;
        const Interval across = binPixels(knot);
        const QRectF bar(QPointF(across.low, pixelAt(knot, knot.high).y()),
                         QPointF(across.high, pixelAt(knot, 0).y()));
        // A line between wide bins tells equal neighbours apart.
        const double gap = std::abs(across.span()) > kDotSpacing ? 0.5 : 0;
        painter.fillRect(bar.normalized().adjusted(gap, 0, -gap, 0) & area(), faded(colour, 0.2));
    }
}

void CurveCanvas::paintErrors(QPainter& painter, const Curve& curve, const QColor& colour) const {
    const Ruler& x = ruler(X);
    const double cap = isSparse(curve) ? 2.5 : 0;
    QList<QLineF> lines;
    const auto addBar = [&](QPointF from, QPointF to, QPointF aside) {
        lines.append({from, to});
        if (cap > 0) lines << QLineF(from - aside, from + aside) << QLineF(to - aside, to + aside);
    };
    for (const Knot& knot : curve.knots) {
        if (!isDrawable(knot)) continue;
        if (knot.error > 0)
            addBar(pixelAt(knot, knot.low - knot.error), pixelAt(knot, knot.high + knot.error), {cap, 0});
        if (!hasCoordinate(knot) || x.graduation->errors.empty()) continue;
        const double error = x.graduation->errors[static_cast<std::size_t>(knot.index)];
        if (!(error > 0)) continue;
        const auto end = [&](double offset) {
            return QPointF(nearPixel(X, x.warp.position(x.coordinate(knot.index) + offset)),
                           pixelAt(knot, knot.high).y());
        };
        addBar(end(-error), end(error), {0, cap});
    }
    // Bars that touch make a band, which must stay lighter than the curve.
    const bool areApart = static_cast<double>(curve.knots.size()) * 3 < area().width();
    painter.setPen(QPen(faded(colour, areApart ? 0.8 : 0.3), 1));
    painter.drawLines(lines);
}

void CurveCanvas::paintLoop(QPainter& painter, const std::vector<Run>& runs, const QColor& colour) const {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    for (const Run& run : runs) {
        QList<QPointF> points{run.upper.front()};
        for (const QPointF& point : run.upper) {
            if ((point - points.back()).manhattanLength() * density() >= 1) points.append(point);
        }
        if (isInFigure()) {
            paintVectorRun(painter, points, points, colour);
            continue;
        }
        painter.setPen(curvePen(points, colour));
        painter.drawPolyline(points.data(), static_cast<int>(points.size()));
    }
    painter.restore();
}

void CurveCanvas::paintLine(QPainter& painter, const std::vector<Run>& runs, const QColor& colour) {
    if (isInFigure()) {
        for (const Run& run : runs) paintVectorRun(painter, run.upper, run.lower, colour);
        return;
    }
    Run whole;
    QRegion covered; // The line is drawn whole, and cut where values are missing.
    for (const Run& run : runs) {
        whole.upper += run.upper;
        whole.lower += run.lower;
        const QRectF reach(QPointF(run.upper.front().x(), 0), QPointF(run.upper.back().x(), height()));
        covered += reach.normalized().toAlignedRect().adjusted(-1, 0, 1, 0);
    }
    const auto draw = [&](QPainter& onto) {
        if (whole.upper == whole.lower) chart_.drawLine(onto, area(), whole.upper, colour);
        else chart_.drawBand(onto, area(), whole.upper, whole.lower, colour);
    };
    if (covered.rectCount() <= 1) return draw(painter);
    // Qt Charts replaces the painter's clip, so the line is cut after it is drawn.
    const double scale = painter.device()->devicePixelRatio();
    QImage layer(size() * scale, QImage::Format_ARGB32_Premultiplied);
    layer.setDevicePixelRatio(scale);
    layer.fill(Qt::transparent);
    QPainter layerPainter(&layer);
    draw(layerPainter);
    layerPainter.end();
    painter.save();
    painter.setClipRegion(covered, Qt::IntersectClip);
    painter.drawImage(0, 0, layer);
    painter.restore();
}

void CurveCanvas::paintCurve(QPainter& painter, const Curve& curve, const QColor& colour) {
    paintFlags(painter, curve);
    if (curves_.size() == 1) paintBins(painter, curve, colour);
    paintErrors(painter, curve, colour);
    const std::vector<Run> runs = runsOf(curve);
    if (joined_ && ruler(X).turnsBack()) paintLoop(painter, runs, colour);
    else if (joined_) paintLine(painter, runs, colour);
    const bool dotsAll = !joined_ || (isSparse(curve) && !runs.empty() && !isBin(curve.knots.front()));
    QList<QPointF> dots;
    for (const Run& run : runs) {
        if (dotsAll || run.upper.size() == 1) dots += run.upper;
    }
    paintDots(painter, dots, colour, dotsAll && dots.size() <= 500 ? 5 : 2.5, isInFigure());
}

void CurveCanvas::paintData(QPainter& painter) {
    for (const Exhibit& exhibit : exhibits_) paintHoles(painter, exhibit);
    for (std::size_t i = 0; i < curves_.size(); ++i)
        paintCurve(painter, curves_[i], faded(curveColour(i), curves_.size() > 1 ? 0.8 : 1));
}

std::vector<Canvas::Key> CurveCanvas::keys() const {
    std::vector<Key> keys;
    for (std::size_t i = 0; i < curves_.size() && curves_.size() > 1; ++i)
        keys.push_back({curveColour(i), curves_[i].name});
    for (const EdgeFlag& flag : edgeFlags()) {
        if ((kinds_ & flag.mark) != 0) keys.push_back({flag.colour, flag.text});
    }
    return keys;
}

} // namespace h5prism::ui
