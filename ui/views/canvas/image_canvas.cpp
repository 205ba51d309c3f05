#include "ui/views/canvas/image_canvas.hpp"

#include <QPainter>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace h5prism::ui {
namespace {

constexpr std::uint64_t kMaxChannels = 4;

} // namespace

void ImageCanvas::setBar(Qt::Orientation orientation) {
    if (std::exchange(bar_, orientation) != orientation) redraw();
}

void ImageCanvas::setBarShown(bool shown) {
    if (std::exchange(barShown_, shown) != shown) redraw();
}

void ImageCanvas::setPopulation(std::vector<double> sample, bool mayHaveOutliers) {
    if (sample == population_) return;
    population_ = std::move(sample);
    // Where nearly all values are one background, the others are the data and no outliers.
    const bool isFenced = mayHaveOutliers && !population_.empty() && !backgroundOf(population_);
    populationBulk_ = reachWithin(population_, isFenced ? fencesOf(population_) : kUnfenced);
    shade();
}

void ImageCanvas::setColouring(const Colouring& colouring) {
    if (std::exchange(colouring_, colouring) == colouring) return;
    shadeBackdrop();
    shade();
}

void ImageCanvas::setCommonRange(const std::optional<CommonRange>& range) {
    if (std::exchange(commonRange_, range) != range) shade(false);
}

bool ImageCanvas::mergesPixels() const {
    const std::optional<Raster>& top = detail_ ? detail_ : overview_;
    return top && !top->exhibit().pictures.empty() && !top->picture().isExact();
}

void ImageCanvas::setBackdrop(std::optional<Exhibit> exhibit) {
    backdrop_.reset();
    if (exhibit && !exhibit->pictures.empty()) backdrop_.emplace(std::move(*exhibit), ruler(X), ruler(Y));
    shadeBackdrop();
    redraw();
}

void ImageCanvas::shadeBackdrop() {
    if (!backdrop_) return;
    backdrop_->shade(Shading({colouring_.map, colouring_.scale}, backdrop_->sample(), {}, backdrop_->bulk()));
    backdrop_->turnGrey();
}

std::vector<PictureQuery> ImageCanvas::queries(const Cut& cut, Layer layer) const {
    PictureQuery query{.cut = cut, .box = cut.bounds(), .merge = colouring_.merge};
    const Axes axes = cut.axes();
    bool overviewIsExact = true;
    for (std::size_t own = 0; own < axes.size(); ++own) {
        std::uint64_t& extent = query.box.extents[own];
        const Side side = axes[own] == ruler(X).axis ? X : Y;
        if (axes[own] != ruler(side).axis) {
            query.pixels.push_back(extent = std::min(extent, kMaxChannels));
            continue;
        }
        const double length = (side == X ? area().width() : area().height()) * density();
        const auto pixelsFor = [length](std::uint64_t count, double span) {
            const double pixels = static_cast<double>(count) * length / span;
            // Some slack keeps every cell a pixel wide, although the last one is cut short.
            return pixels >= static_cast<double>(count)
                       ? count
                       : static_cast<std::uint64_t>(std::max(pixels - 2, 1.0));
        };
        const auto whole = static_cast<double>(ruler(side).extent);
        overviewIsExact = overviewIsExact && overview_ && overview_->picture().isExact();
        if (layer == Layer::Detail) {
            const Range sight = indicesInSight(side, cut.selection[axes[own]]);
            query.box.origin[own] = sight.start;
            extent = sight.count;
        }
        query.pixels.push_back(pixelsFor(extent, layer == Layer::Detail ? visible(side).span() : whole));
    }
    const bool needless =
        (!isZoomed(X) && !isZoomed(Y)) || overviewIsExact || elementCount(query.box.extents) == 0;
    if (layer == Layer::Detail && needless) return {};
    return {query};
}

void ImageCanvas::exhibit(Layer layer, std::vector<Exhibit> exhibits) {
    std::optional<Raster> raster;
    if (!exhibits.empty() && !exhibits[0].pictures.empty())
        raster.emplace(std::move(exhibits[0]), ruler(X), ruler(Y));
    if (layer == Layer::Overview) return setOverview(std::move(raster));
    if (!raster && !detail_) return;
    detail_ = std::move(raster);
    shade(false);
}

void ImageCanvas::setOverview(std::optional<Raster> raster) {
    overview_ = std::move(raster);
    shade();
}

std::optional<Interval> ImageCanvas::naturalRange() const {
    if (!overview_ || colouring_.scale != Scale::Linear) return {};
    if (overview_->exhibit().cut.part == ComplexPart::Phase)
        return Interval{-std::numbers::pi, std::numbers::pi};
    if (!overview_->isTrueColour() || overview_->sample().empty() || overview_->sample()[0] < 0) return {};
    const double highest = overview_->sample()[1];
    return Interval{0, highest <= 1 ? 1 : std::max(highest, 255.0)};
}

void ImageCanvas::shade(bool anew) {
    const std::optional<Raster>& model = overview_ ? overview_ : detail_;
    std::vector<double> sample = model ? model->sample() : std::vector<double>();
    std::optional<Interval> bulk = model ? std::optional(model->bulk()) : std::nullopt;
    // Merged values vary less than the elements that a zoom brings out.
    if (overview_ && detail_) {
        sample[0] = std::min(sample[0], detail_->sample()[0]);
        sample[1] = std::max(sample[1], detail_->sample()[1]);
        bulk = detail_->bulk(&*overview_);
    }
    if (!population_.empty()) {
        sample = population_;
        bulk = populationBulk_;
    }
    const Shading before = std::exchange(shading_, Shading(colouring_, sample, naturalRange(), bulk));
    ownRange_.reset();
    if (!(model && model->isTrueColour()) && !shading_.positions().empty()) {
        const Warp& warp = shading_.warp();
        ownRange_ = {{warp.value(shading_.range().low), warp.value(shading_.range().high)}, warp.knee};
        if (commonRange_) shading_ = Shading(colouring_, sample, naturalRange(), bulk, commonRange_);
    }
    if (overview_ && (anew || !before.coloursLike(shading_))) overview_->shade(shading_);
    if (detail_) detail_->shade(shading_);
    redraw();
    if (!before.coloursLike(shading_)) recoloured();
    onShaded();
}

std::optional<Lead> ImageCanvas::leadAt(QPointF pixel) const {
    for (const std::optional<Raster>* layer : {&detail_, &overview_}) {
        const std::optional<std::size_t> index = *layer ? (*layer)->indexAt(*this, pixel) : std::nullopt;
        if (index) return leadOf(**layer, *index, pixel);
    }
    return {};
}

Lead ImageCanvas::leadOf(const Raster& raster, std::size_t index, QPointF pixel) const {
    const Picture& picture = raster.picture();
    const double value = raster.value(index);
    const Box cell = picture.cellBox(unravel(index, picture.cells()));
    const bool isExtreme = colouring_.merge == Merge::Max || colouring_.merge == Merge::Min;
    const bool showsAnElement = picture.isExact() || ((isExtreme || !std::isfinite(value)) &&
                                                      (picture.marks[index] & markOf(value)) != 0);
    if (showsAnElement && !raster.isTrueColour()) return {&raster.exhibit(), &picture, cell, value};

    // Otherwise it leads to the element under the pointer, with all its channels.
    Lead lead{&raster.exhibit(), nullptr, picture.box};
    const Spot spot = spotAt(pixel);
    const Axes axes = raster.exhibit().cut.axes();
    for (std::size_t own = 0; own < axes.size(); ++own) {
        if (!spot.contains(axes[own])) continue;
        const std::uint64_t first = cell.origin[own];
        lead.box.origin[own] = colouring_.merge == Merge::Nearest
                                   ? first + cell.extents[own] / 2
                                   : std::clamp(spot.at(axes[own]), first, first + cell.extents[own] - 1);
        lead.box.extents[own] = 1;
    }
    if (colouring_.merge == Merge::Mean && !raster.isTrueColour() && std::isfinite(value))
        lead.remark =
            QString("pixel: mean of %1 values, %2").arg(elementCount(cell.extents)).arg(numberText(value));
    return lead;
}

void ImageCanvas::paintData(QPainter& painter) {
    QImage image((area().size() * density()).toSize(), QImage::Format_ARGB32_Premultiplied);
    image.setDevicePixelRatio(density());
    image.fill(0);
    for (const std::optional<Raster>* layer : {&backdrop_, &overview_, &detail_}) {
        if (*layer) (*layer)->paint(*this, image);
    }
    painter.drawImage(area().topLeft(), image);
    const std::optional<Raster>& top = detail_ ? detail_ : overview_;
    if (!top || top->exhibit().pictures.empty()) return;
    paintHoles(painter, top->exhibit());
    if (top->picture().isExact() && !top->isTrueColour()) paintNumbers(painter, *top);
}

void ImageCanvas::paintNumbers(QPainter& painter, const Raster& raster) const {
    const QSizeF cell(area().width() / visible(X).span(), area().height() / visible(Y).span());
    if (cell.width() < fontMetrics().horizontalAdvance("-0.000") || cell.height() < lineHeight()) return;
    const auto sight = [&](Side side) {
        return indicesInSight(
            side, {ruler(side).nearestIndex(raster.edge(side).positions.low + 0.5), raster.edge(side).cells});
    };
    const Range columns = sight(X);
    const Range rows = sight(Y);
    for (std::uint64_t i = 0; i < columns.count * rows.count; ++i) {
        const QPointF middle(toPixel(X, static_cast<double>(columns.start + i % columns.count)),
                             toPixel(Y, static_cast<double>(rows.at(i / columns.count))));
        const std::optional<std::size_t> index = raster.indexAt(*this, middle);
        if (!index || qAlpha(raster.colour(*index)) == 0) continue;
        const auto fits = [&](const QString& text) {
            return fontMetrics().horizontalAdvance(text) + 4 <= cell.width();
        };
        const double value = raster.value(*index);
        QString text =
            isComplex(raster.picture().dtype) ? numberText(value) : elementText(raster.picture(), *index);
        if (raster.picture().isMissing(*index) && !fits(text)) continue;
        for (int digits = 6; digits >= 2 && !fits(text); --digits) text = numberText(value, digits);
        painter.setPen(qGray(raster.colour(*index)) > 135 ? Qt::black : Qt::white);
        if (fits(text)) painter.drawText(QRectF(middle, middle), Qt::AlignCenter | Qt::TextDontClip, text);
    }
}

std::vector<Canvas::Key> ImageCanvas::keys() const {
    if (!overview_) return {};
    const int kinds = overview_->kinds() | (detail_ ? detail_->kinds() : 0);
    std::vector<Key> keys;
    for (const Shading::End end : {Shading::High, Shading::Low}) {
        if (!shading_.marksOutliers(end) || overview_->isTrueColour()) continue;
        const bool high = end == Shading::High;
        const double position = high ? shading_.reach().high : shading_.reach().low;
        const Warp& warp = shading_.warp();
        const QString farthest =
            warp.isDecibel() ? numberText(position, 3) + " dB" : numberText(warp.value(position), 5);
        // The farthest of merged values is not the farthest element.
        const QString how =
            mergesPixels() ? (high ? " high" : " low") : (high ? ", up to " : ", down to ") + farthest;
        keys.push_back({QColor(shading_.clippedColour(end)), "clipped" + how});
    }
    if ((kinds & HasMissing) != 0) keys.push_back({QColor(shading_.nanColour()), "missing"});
    if ((kinds & HasNan) != 0) keys.push_back({QColor(shading_.nanColour()), "NaN"});
    if ((kinds & HasPlusInfinity) != 0) keys.push_back({QColor(Shading::kPlusInfinity), "+∞"});
    if ((kinds & HasMinusInfinity) != 0) keys.push_back({QColor(Shading::kMinusInfinity), "−∞"});
    if (!overview_->exhibit().pictures.empty() && !overview_->picture().holes.empty())
        keys.push_back({holeBrush(), "unreadable"});
    return keys;
}

} // namespace h5prism::ui
