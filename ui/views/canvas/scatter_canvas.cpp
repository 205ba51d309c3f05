#include "ui/views/canvas/scatter_canvas.hpp"

#include "engine/core/tiling.hpp"
#include "ui/theme/theme.hpp"
#include "ui/views/canvas/curve_canvas.hpp"
#include "ui/widgets/text.hpp"

#include <QLocale>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {

ScatterCanvas::ScatterCanvas() {
    setUnits("points in a pixel");
    setColouring({.scale = Scale::Log});
}

void ScatterCanvas::setBins(std::uint64_t bins) {
    bins_ = bins;
    setUnits(bins == 0 ? "points in a pixel" : "points in a bin");
}

ScatterAxis ScatterCanvas::request(Side side, const Cut& cut) const {
    ScatterAxis axis{.cut = cut, .logarithmic = ruler(side).warp.scale == Scale::Log};
    if (hasFrame_ && (isZoomed(X) || isZoomed(Y))) {
        axis.low = visible(side).low;
        axis.high = visible(side).high;
    }
    // Cells are two pixels wide, so that a lone point is easy to see. Their number follows the widget's size,
    // because the size of the plot area depends on the reply.
    axis.pixels = static_cast<std::uint64_t>((side == X ? std::min(width(), 2 * height()) : height()) / 2);
    axis.isBinned = bins_ != 0;
    if (axis.isBinned) axis.pixels = bins_;
    return axis;
}

void ScatterCanvas::showScatter(Scatter scatter, bool framed) {
    scatter_ = std::move(scatter);
    if (framed) {
        hasFrame_ = true;
        setLimits(X, openInterval(scatter_.x.low, scatter_.x.high));
        setLimits(Y, openInterval(scatter_.y.low, scatter_.y.high));
    }
    setOverview(scatter_.counts.empty() ? std::nullopt : std::optional(Raster(scatter_)));
}

void ScatterCanvas::exhibit(Layer /*layer*/, std::vector<Exhibit> /*exhibits*/) {
    hasFrame_ = false;
    showScatter({}, false);
}

std::optional<Interval> ScatterCanvas::naturalRange() const {
    if (!overview()) return {};
    // A lone point gets a colour well above the darkest, which a dark theme would swallow.
    const double most = std::max(overview()->sample()[1], 4.0);
    return Interval{std::max(std::pow(most, -0.35), 0.11), most};
}

QList<QPointF> ScatterCanvas::dots() const {
    QList<QPointF> dots;
    for (std::size_t i = 0; i < scatter_.xs.size(); ++i) {
        dots.append({toPixel(X, ruler(X).warp.position(scatter_.xs[i])),
                     toPixel(Y, ruler(Y).warp.position(scatter_.ys[i]))});
    }
    return dots;
}

void ScatterCanvas::paintData(QPainter& painter) {
    ImageCanvas::paintData(painter);
    const QList<QPointF> points = dots();
    const QColor colour = colours().series[0];
    const bool unbroken =
        points.size() > 1 && scatter_.indices.back() - scatter_.indices[0] + 1 == scatter_.indices.size();
    if (unbroken && std::ranges::is_sorted(scatter_.xs)) {
        if (isInFigure()) paintVectorRun(painter, points, points, colour);
        else chart_.drawLine(painter, area(), points, colour);
    }
    paintDots(painter, points, colour, points.size() > 500 ? 3 : 5, isInFigure());
}

QString ScatterCanvas::describe(QPointF pixel) const {
    const auto pair = [this](const QString& x, const QString& y) {
        return ruler(X).name + " " + x + "   " + ruler(Y).name + " " + y;
    };
    const QList<QPointF> points = dots();
    const auto distance = [pixel](QPointF point) { return (point - pixel).manhattanLength(); };
    if (const auto nearest = std::ranges::min_element(points, {}, distance);
        nearest != points.end() && distance(*nearest) < 16) {
        const auto i = static_cast<std::size_t>(nearest - points.begin());
        const Box bounds = scatter_.y.cut.bounds();
        const Box at = placeWithin(bounds, {unravel(scatter_.indices[i], bounds.extents), {}});
        return order_.indexText(at.origin) + "   " +
               pair(numberText(scatter_.xs[i], 9), numberText(scatter_.ys[i], 9));
    }
    const auto at = [&](Side side, double along) {
        return numberText(ruler(side).warp.value(toPosition(side, along)), 5);
    };
    const QString place = pair(at(X, pixel.x()), at(Y, pixel.y()));
    const std::optional<std::size_t> index = overview() ? overview()->indexAt(*this, pixel) : std::nullopt;
    return index ? place + "   points here: " + countText(scatter_.counts[*index]) : place;
}

} // namespace h5prism::ui
