#include "ui/views/canvas/curve_canvas.hpp"

#include "ui/theme/theme.hpp"
#include "ui/views/canvas/raster.hpp"

#include <QPainter>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// An uneven ruler is drawn in this many pieces, each with cells of its own size.
constexpr int kPieces = 24;
/// Elements this many pixels apart each get a dot.
constexpr double kDotSpacing = 9;

QColor curveColour(std::size_t index) {
    const QList<QColor>& series = colours().series;
    return series[static_cast<qsizetype>(index) % series.size()];
}

std::size_t ownAxis(const Cut& cut, const Ruler& ruler) {
    const Axes axes = cut.axes();
    return axes.size() == 1 || axes[0] == ruler.axis ? 0 : 1;
}

} // namespace

void paintDots(QPainter& painter, const QList<QPointF>& dots, const QColor& colour, double diameter) {
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.setBrush(colour);
    for (const QPointF& dot : dots) painter.drawEllipse(dot, diameter / 2, diameter / 2);
    painter.restore();
}

std::vector<Shot> CurveCanvas::shots(const Cut& cut, Layer layer) const {
    if (layer == Layer::Detail) return {};
    Shot whole{.cut = cut, .box = cut.bounds(), .envelope = true};
    const std::size_t own = ownAxis(cut, ruler(X));
    const Range all{whole.box.origin[own], whole.box.extents[own]};
    if (whole.box.extents.size() == 2)
        whole.box.extents[1 - own] = std::min(whole.box.extents[1 - own], kMaxCurves);
    whole.pixels = whole.box.extents;
    // Not the area's width, which changes with the values' labels.
    whole.pixels[own] = static_cast<std::uint64_t>(width() * devicePixelRatioF());

    std::vector<Shot> shots;
    const auto add = [&](std::uint64_t begin, std::uint64_t end, std::uint64_t pixels) {
        begin = std::max(begin, all.start);
        end = std::min(end, all.start + all.count);
        if (begin >= end) return;
        Shot& shot = shots.emplace_back(whole);
        shot.box.origin[own] = begin;
        shot.box.extents[own] = end - begin;
        shot.pixels[own] = pixels;
    };
    // One element more at each end, so that the line runs to the edges.
    const Range sight = indicesInSight(X, {0, ruler(X).extent});
    const std::uint64_t begin = sight.start - std::min<std::uint64_t>(sight.start, 1);
    const std::uint64_t end = sight.start + sight.count + 1;
    add(begin, end, whole.pixels[own]);
    if (ruler(X).isEven() || sight.count <= whole.pixels[own]) return shots;

    // The pieces are then quick to make from what the engine remembers of the first shot.
    std::vector<std::uint64_t> cuts{begin, end};
    for (int piece = 1; piece < kPieces; ++piece)
        cuts.push_back(ruler(X).nearestIndex(visible(X).at(1.0 * piece / kPieces)));
    std::ranges::sort(cuts);
    for (int piece = 0; piece < kPieces; ++piece)
        add(cuts[piece], cuts[piece + 1], 3 * whole.pixels[own] / 2 / kPieces);
    return shots;
}

void CurveCanvas::exhibit(Layer layer, std::vector<Exhibit> exhibits) {
    if (layer == Layer::Detail) return;
    curves_.clear();
    exhibits_ = std::move(exhibits);
    for (Exhibit& exhibit : exhibits_) {
        if (exhibit.pictures.size() > 1) exhibit.pictures.erase(exhibit.pictures.begin());
        if (!exhibit.pictures.empty()) addCurves(exhibit);
    }
    fitValues();
}

void CurveCanvas::addCurves(const Exhibit& exhibit) {
    const std::size_t own = ownAxis(exhibit.cut, ruler(X));
    const Box& first = exhibit.pictures[0].box;
    const bool several = first.extents.size() == 2;
    const std::size_t lanes = several ? first.extents[1 - own] : 1;
    const std::size_t base = curves_.size();
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        const QString index = several ? QString("[%1]").arg(first.origin[1 - own] + lane) : "";
        curves_.push_back({several && exhibits_.size() == 1 ? index : exhibit.name + index, &exhibit});
    }
    for (const Picture& picture : exhibit.pictures) {
        const std::vector<double> highs = valuesOf(picture, exhibit.cut.part);
        const std::vector<double>& lows = picture.isExact() ? highs : picture.lows;
        const std::vector<std::uint8_t> marks = marksOf(picture, highs);
        const std::size_t count = highs.size() / lanes;
        const std::uint64_t step = picture.step[own];
        for (std::size_t cell = 0; cell < highs.size(); ++cell) {
            const std::uint64_t offset = (own == 0 ? cell / lanes : cell % count) * step;
            const double middle =
                static_cast<double>(picture.box.origin[own] + offset) +
                static_cast<double>(std::min(step, picture.box.extents[own] - offset) - 1) / 2;
            curves_[base + (own == 0 ? cell % lanes : cell / count)].knots.push_back(
                {middle, lows[cell], highs[cell], marks[cell], &picture, cell});
        }
    }
    // Where pieces meet, their cells overlap.
    for (Curve& curve : std::span(curves_).subspan(base))
        std::ranges::stable_sort(curve.knots, {}, &Knot::index);
}

void CurveCanvas::setValueRuler(Ruler ruler) {
    setRuler(Y, std::move(ruler));
    fitValues();
}

void CurveCanvas::fitValues() {
    Interval reach{HUGE_VAL, -HUGE_VAL};
    for (const Curve& curve : curves_) {
        for (const Knot& knot : curve.knots) {
            if ((knot.marks & HasFinite) == 0) continue;
            for (const double position :
                 {ruler(Y).warp.position(knot.low), ruler(Y).warp.position(knot.high)}) {
                if (std::isfinite(position))
                    reach = {std::min(reach.low, position), std::max(reach.high, position)};
            }
        }
    }
    reach = openInterval(reach.low, reach.high);
    setLimits(Y, {reach.at(-0.06), reach.at(1.06)});
}

QPointF CurveCanvas::pixelAt(const Knot& knot, double value) const {
    constexpr double kFar = 1e5;
    return {std::clamp(toPixel(X, ruler(X).positionOf(knot.index)), -kFar, kFar),
            std::clamp(toPixel(Y, ruler(Y).warp.position(value)), -kFar, kFar)};
}

std::optional<Lead> CurveCanvas::leadAt(QPointF pixel) const {
    std::optional<Lead> lead;
    double nearest = HUGE_VAL;
    for (const Curve& curve : curves_) {
        for (const Knot& knot : curve.knots) {
            const bool finite = (knot.marks & HasFinite) != 0;
            for (const double value : {knot.high, knot.low}) {
                const QPointF away = pixelAt(knot, value) - pixel;
                // Mostly along x, but a spike draws the pointer to it.
                const double distance =
                    std::abs(away.x()) + std::abs(finite ? away.y() : area().height() / 2) / 12;
                if (!(distance < nearest)) continue;
                nearest = distance;
                const Picture& picture = *knot.picture;
                lead = {curve.exhibit, &picture, picture.cellBox(unravel(knot.cell, picture.cells())),
                        finite ? value : NAN};
            }
        }
    }
    return lead;
}

void CurveCanvas::paintCurve(QPainter& painter, const Curve& curve, const QColor& colour) {
    const auto drawable = [&](std::size_t i) {
        if (i >= curve.knots.size()) return false;
        const Knot& knot = curve.knots[i];
        return (knot.marks & HasFinite) != 0 && std::isfinite(ruler(X).positionOf(knot.index)) &&
               std::isfinite(ruler(Y).warp.position(knot.high));
    };
    const bool sparse = static_cast<double>(curve.knots.size()) * kDotSpacing < area().width();
    QList<QPointF> upper;
    QList<QPointF> lower;
    QList<QPointF> dots;
    QRegion runs; // The line is drawn whole, and cut where values are missing.
    double runStart = 0;
    for (std::size_t i = 0; i < curve.knots.size(); ++i) {
        const Knot& knot = curve.knots[i];
        const auto flag = [&](int mark, double y, QRgb flagColour) {
            if ((knot.marks & mark) != 0)
                painter.fillRect(QRectF(pixelAt(knot, 0).x() - 1, y, 3, 6), flagColour);
        };
        flag(HasPlusInfinity, area().top(), Shading::kPlusInfinity);
        flag(HasMinusInfinity, area().bottom() - 6, Shading::kMinusInfinity);
        flag(HasNan, area().bottom() - 6, colours().muted.rgb());
        if (!drawable(i)) continue;
        upper.append(pixelAt(knot, knot.high));
        lower.append(pixelAt(knot, knot.low));
        const double x = upper.back().x();
        if (!drawable(i - 1)) runStart = x;
        if (!drawable(i + 1))
            runs += QRectF(runStart, 0, x - runStart, height())
                        .normalized()
                        .toAlignedRect()
                        .adjusted(-1, 0, 1, 0);
        if (sparse || (!drawable(i - 1) && !drawable(i + 1))) dots.append(upper.back());
    }
    const auto draw = [&](QPainter& onto) {
        if (upper == lower) chart_.drawLine(onto, area(), upper, colour);
        else chart_.drawBand(onto, area(), upper, lower, colour);
    };
    if (runs.rectCount() <= 1) {
        draw(painter);
    } else {
        // Qt Charts replaces the painter's clip, so the line is cut after it is drawn.
        const double scale = painter.device()->devicePixelRatio();
        QImage layer(size() * scale, QImage::Format_ARGB32_Premultiplied);
        layer.setDevicePixelRatio(scale);
        layer.fill(Qt::transparent);
        QPainter layerPainter(&layer);
        draw(layerPainter);
        layerPainter.end();
        painter.save();
        painter.setClipRegion(runs, Qt::IntersectClip);
        painter.drawImage(0, 0, layer);
        painter.restore();
    }
    paintDots(painter, dots, colour, sparse ? 5 : 2.5);
}

void CurveCanvas::paintData(QPainter& painter) {
    for (const Exhibit& exhibit : exhibits_) paintHoles(painter, exhibit);
    for (std::size_t i = 0; i < curves_.size(); ++i) {
        QColor colour = curveColour(i);
        if (curves_.size() > 1) colour.setAlphaF(0.8F);
        paintCurve(painter, curves_[i], colour);
    }
}

std::vector<Canvas::Key> CurveCanvas::keys() const {
    std::vector<Key> keys;
    int kinds = 0;
    for (const Curve& curve : curves_) {
        if (curves_.size() > 1) keys.push_back({curveColour(keys.size()), curve.name});
        for (const Knot& knot : curve.knots) kinds |= knot.marks;
    }
    if ((kinds & HasNan) != 0) keys.push_back({colours().muted, "NaN"});
    if ((kinds & HasPlusInfinity) != 0) keys.push_back({QColor(Shading::kPlusInfinity), "+∞"});
    if ((kinds & HasMinusInfinity) != 0) keys.push_back({QColor(Shading::kMinusInfinity), "−∞"});
    return keys;
}

} // namespace h5prism::ui
