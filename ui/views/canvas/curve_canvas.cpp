#include "ui/views/canvas/curve_canvas.hpp"

#include "ui/views/canvas/raster.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// An uneven ruler is drawn in this many pieces, each with cells of its own size.
constexpr int kPieces = 24;

std::size_t ownAxis(const Cut& cut, const Ruler& ruler) {
    const Axes axes = cut.axes();
    return axes.size() == 1 || axes[0] == ruler.axis ? 0 : 1;
}

} // namespace

std::vector<PictureQuery> CurveCanvas::queries(const Cut& cut, Layer layer) const {
    if (layer == Layer::Detail) return {};
    PictureQuery whole{.cut = cut, .box = cut.bounds(), .envelope = true};
    const std::size_t own = ownAxis(cut, ruler(X));
    const Range all{whole.box.origin[own], whole.box.extents[own]};
    if (whole.box.extents.size() == 2)
        whole.box.extents[1 - own] = std::min(whole.box.extents[1 - own], kMaxCurves);
    whole.pixels = whole.box.extents;
    // Any element of a curve that turns back may be in sight, and its neighbours may lie far away.
    if (ruler(X).turnsBack()) return {whole};
    // Not the area's width, which changes with the values' labels.
    whole.pixels[own] = static_cast<std::uint64_t>(width() * density());

    std::vector<PictureQuery> queries;
    const auto add = [&](std::uint64_t begin, std::uint64_t end, std::uint64_t pixels) {
        begin = std::max(begin, all.start);
        end = std::min(end, all.start + all.count);
        if (begin >= end) return;
        PictureQuery& query = queries.emplace_back(whole);
        query.box.origin[own] = begin;
        query.box.extents[own] = end - begin;
        query.pixels[own] = pixels;
    };
    // One element more at each end, so that the line runs to the edges.
    const Range sight = indicesInSight(X, {0, ruler(X).extent});
    const std::uint64_t begin = sight.start - std::min<std::uint64_t>(sight.start, 1);
    const std::uint64_t end = sight.start + sight.count + 1;
    add(begin, end, whole.pixels[own]);
    if (ruler(X).isEven() || sight.count <= whole.pixels[own]) return queries;

    // The pieces are then quick to make from what the engine remembers of the first query.
    std::vector<std::uint64_t> cuts{begin, end};
    for (int piece = 1; piece < kPieces; ++piece)
        cuts.push_back(ruler(X).nearestIndex(visible(X).at(1.0 * piece / kPieces)));
    std::ranges::sort(cuts);
    for (int piece = 0; piece < kPieces; ++piece)
        add(cuts[piece], cuts[piece + 1], 3 * whole.pixels[own] / 2 / kPieces);
    return queries;
}

void CurveCanvas::exhibit(Layer layer, std::vector<Exhibit> exhibits) {
    if (layer == Layer::Detail) return;
    exhibits_ = std::move(exhibits);
    for (Exhibit& exhibit : exhibits_) {
        if (exhibit.pictures.size() > 1) exhibit.pictures.erase(exhibit.pictures.begin());
    }
    makeCurves();
    fitValues();
}

void CurveCanvas::makeCurves() {
    curves_.clear();
    std::size_t first = 0; // Of the last exhibit's curves.
    for (const Exhibit& exhibit : exhibits_) {
        if (exhibit.holdsErrors) {
            addErrors(exhibit, std::span(curves_).subspan(first));
            continue;
        }
        first = curves_.size();
        std::ranges::move(curvesOf(exhibit), std::back_inserter(curves_));
    }
    kinds_ = 0;
    for (const Curve& curve : curves_) {
        for (const Knot& knot : curve.knots) kinds_ |= knot.marks;
    }
}

std::vector<CurveCanvas::Curve> CurveCanvas::curvesOf(const Exhibit& exhibit) const {
    if (exhibit.pictures.empty()) return {};
    const std::size_t own = ownAxis(exhibit.cut, ruler(X));
    const Box& first = exhibit.pictures[0].box;
    const bool several = first.extents.size() == 2;
    const std::size_t lanes = several ? first.extents[1 - own] : 1;
    const bool isAlone = std::ranges::count(exhibits_, false, &Exhibit::holdsErrors) == 1;
    std::vector<Curve> curves;
    for (std::size_t lane = 0; lane < lanes; ++lane) {
        const QString index = several ? nameOfIndex(first.origin[1 - own] + lane) : "";
        curves.push_back({several && isAlone ? index : (exhibit.name + ' ' + index).trimmed(), &exhibit});
    }
    const long double origin = exhibit.holdsErrors ? 0 : ruler(Y).valueOrigin;
    for (const Picture& picture : exhibit.pictures) {
        const std::vector<double> highs = valuesOf(picture, exhibit.cut.part, origin);
        const std::vector<double> lows = picture.isExact() ? highs : lowsOf(picture, origin);
        const std::vector<std::uint8_t> marks = marksOf(picture, highs);
        const std::size_t count = highs.size() / lanes;
        const std::uint64_t step = picture.step[own];
        for (std::size_t cell = 0; cell < highs.size(); ++cell) {
            const std::uint64_t offset = (own == 0 ? cell / lanes : cell % count) * step;
            const double middle =
                static_cast<double>(picture.box.origin[own] + offset) +
                static_cast<double>(std::min(step, picture.box.extents[own] - offset) - 1) / 2;
            curves[own == 0 ? cell % lanes : cell / count].knots.push_back(
                {middle, lows[cell], highs[cell], marks[cell], &picture, cell, step == 1});
        }
    }
    // Where pieces meet, their cells overlap.
    for (Curve& curve : curves) std::ranges::stable_sort(curve.knots, {}, &Knot::index);
    return curves;
}

void CurveCanvas::addErrors(const Exhibit& errors, std::span<Curve> curves) const {
    const std::vector<Curve> sizes = curvesOf(errors);
    for (std::size_t lane = 0; lane < std::min(sizes.size(), curves.size()); ++lane) {
        // Both come from the same queries, so their cells match once all have arrived.
        if (sizes[lane].knots.size() != curves[lane].knots.size()) continue;
        for (std::size_t i = 0; i < sizes[lane].knots.size(); ++i) {
            const Knot& size = sizes[lane].knots[i];
            if ((size.marks & HasFinite) != 0) curves[lane].knots[i].error = std::max(-size.low, size.high);
        }
    }
}

void CurveCanvas::setJoined(bool joined) {
    if (std::exchange(joined_, joined) != joined) redraw();
}

void CurveCanvas::setValueRuler(Ruler values) {
    values.valueOrigin = ruler(Y).valueOrigin;
    setRuler(Y, std::move(values));
    fitValues();
}

Interval CurveCanvas::reachOfValues() const {
    Interval reach{HUGE_VAL, -HUGE_VAL};
    for (const Curve& curve : curves_) {
        for (const Knot& knot : curve.knots) {
            if ((knot.marks & HasFinite) == 0) continue;
            for (const double value : {knot.low - knot.error, knot.low, knot.high + knot.error}) {
                const double position = ruler(Y).warp.position(value);
                if (std::isfinite(position))
                    reach = {std::min(reach.low, position), std::max(reach.high, position)};
            }
        }
    }
    // The bars of a lone histogram stand on zero.
    const auto zero = static_cast<double>(-ruler(Y).valueOrigin);
    if (curves_.size() == 1 && reach.low <= reach.high && isBin(curves_[0].knots[0]) &&
        ruler(Y).warp.scale == Scale::Linear)
        reach = {std::min(reach.low, zero), std::max(reach.high, zero)};
    return reach;
}

void CurveCanvas::countFrom(long double origin) {
    Ruler values = ruler(Y);
    const auto shift = static_cast<double>(std::exchange(values.valueOrigin, origin) - origin);
    if (zoom_[Y]) zoom_[Y] = Interval{zoom_[Y]->low + shift, zoom_[Y]->high + shift};
    assignRuler(Y, std::move(values));
    makeCurves();
}

void CurveCanvas::fitValues() {
    Interval reach = reachOfValues();
    const long double before = ruler(Y).valueOrigin;
    const long double origin = ruler(Y).warp.scale != Scale::Linear
                                   ? 0
                                   : originBetween(static_cast<double>(before + reach.low),
                                                   static_cast<double>(before + reach.high));
    if (origin != before) {
        countFrom(origin);
        reach = reachOfValues();
    }
    reach = openInterval(reach.low, reach.high);
    setLimits(Y, {reach.at(-0.06), reach.at(1.06)});
}

double CurveCanvas::nearPixel(Side side, double position) const {
    constexpr double kFar = 1e5;
    return std::clamp(toPixel(side, position), -kFar, kFar);
}

QPointF CurveCanvas::pixelAt(const Knot& knot, double value) const {
    return {nearPixel(X, ruler(X).positionOf(knot.index)), nearPixel(Y, ruler(Y).warp.position(value))};
}

std::optional<Lead> CurveCanvas::leadAt(QPointF pixel) const {
    // Mostly along x, but a spike draws the pointer to it.
    const double weightOfY = ruler(X).turnsBack() ? 1 : 1.0 / 12;
    std::optional<Lead> lead;
    double nearest = HUGE_VAL;
    for (const Curve& curve : curves_) {
        for (const Knot& knot : curve.knots) {
            const double x = nearPixel(X, ruler(X).positionOf(knot.index));
            const Interval across = isBin(knot) ? binPixels(knot) : Interval{x, x};
            const auto [left, right] = std::minmax(across.low, across.high);
            const double aside = std::abs(std::clamp(pixel.x(), left, right) - pixel.x());
            if (!(aside < nearest) || std::isnan(x)) continue;
            const bool finite = (knot.marks & HasFinite) != 0;
            for (const double value : {knot.high, knot.low}) {
                const double above = finite ? pixelAt(knot, value).y() - pixel.y() : area().height() / 2;
                const double distance =
                    aside + std::abs(above) * (isBin(knot) ? weightOfY / 1000 : weightOfY);
                if (!(distance < nearest)) continue;
                nearest = distance;
                const Picture& picture = *knot.picture;
                lead = {curve.exhibit, &picture, picture.cellBox(unravel(knot.cell, picture.cells())),
                        finite ? value : NAN};
                lead->origin = ruler(Y).valueOrigin;
                if (knot.isElement && knot.error > 0) lead->remark = "± " + numberText(knot.error);
            }
        }
    }
    return lead;
}

} // namespace h5prism::ui
