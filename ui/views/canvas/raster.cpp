#include "ui/views/canvas/raster.hpp"

#include "engine/core/number_text.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numeric>

namespace h5prism::ui {
namespace {

constexpr std::size_t kSampleSize = 1 << 14;

Interval overlapOf(Interval a, Interval b) { return {std::max(a.low, b.low), std::min(a.high, b.high)}; }

/// A sample would miss most of a few peaks on a flat background. So this looks at all the peaks, together
/// with an equal number of background values.
Interval fencesOfPeaks(std::span<const double> values, double background) {
    std::vector<double> peaks(2);
    std::ranges::copy_if(values, std::back_inserter(peaks),
                         [background](double value) { return value != background && std::isfinite(value); });
    if (peaks.size() == 2) return kUnfenced;
    const auto [least, greatest] = std::ranges::minmax(std::span(peaks).subspan(2));
    peaks[0] = least;
    peaks[1] = greatest;
    peaks.resize(2 * peaks.size(), background);
    return fencesOf(peaks);
}

} // namespace

std::vector<double> valuesOf(const Picture& picture, ComplexPart part, long double origin) {
    std::vector<double> values(picture.values.size() / byteSize(picture.dtype));
    widenFrom(origin - picture.origin, picture.dtype, picture.values.data(),
              picture.isExact() ? part : ComplexPart::Real, values);
    for (std::size_t cell = 0; picture.isExact() && cell < picture.marks.size(); ++cell) {
        if (picture.isMissing(cell)) values[cell] = NAN;
    }
    return values;
}

std::vector<double> lowsOf(const Picture& picture, long double origin) {
    std::vector<double> lows(picture.lows.size());
    widenFrom(origin - picture.origin, DType::Float64, picture.lows.data(), ComplexPart::Real, lows);
    return lows;
}

std::vector<std::uint8_t> marksOf(const Picture& picture, std::span<const double> values) {
    if (!picture.isExact()) return picture.marks;
    std::vector<std::uint8_t> marks(values.size());
    for (std::size_t cell = 0; cell < marks.size(); ++cell)
        marks[cell] = picture.isMissing(cell) ? HasMissing : markOf(values[cell]);
    const Strides strides = rowMajorStrides(picture.box.extents);
    for (const Hole& hole : picture.holes) {
        Coordinates at(strides.size());
        do {
            std::size_t index = 0;
            for (std::size_t axis = 0; axis < at.size(); ++axis)
                index += (hole.box.origin[axis] + at[axis] - picture.box.origin[axis]) * strides[axis];
            marks[index] = 0;
        } while (advance(at, hole.box.extents));
    }
    return marks;
}

QString elementText(const Picture& picture, std::size_t index) {
    if (picture.isMissing(index)) return "missing";
    return QString::fromStdString(
        formatNumber(picture.dtype, &picture.values.at(index * byteSize(picture.dtype))));
}

Raster::Raster(Exhibit exhibit, const Ruler& x, const Ruler& y)
    : exhibit_(std::move(exhibit)), values_(valuesOf(picture(), exhibit_.cut.part)) {
    const Axes axes = exhibit_.cut.axes();
    const Extents cells = picture().cells();
    const Strides strides = rowMajorStrides(cells);
    const Box& box = picture().box;
    for (std::size_t own = 0; own < axes.size(); ++own) {
        Edge& edge = axes[own] == x.axis   ? edges_[Canvas::X]
                     : axes[own] == y.axis ? edges_[Canvas::Y]
                                           : channels_;
        edge = {Ruler().cover(box.origin[own], box.extents[own]), cells[own],
                static_cast<std::size_t>(strides[own])};
    }
    if (!picture().marks.empty() || !picture().holes.empty()) read_ = marksOf(picture(), values_);
    survey();
    findBulk();
}

Raster::Raster(const Scatter& density)
    : edges_{{{{density.x.low, density.x.high}, density.x.pixels, 1},
              {{density.y.low, density.y.high}, density.y.pixels, density.x.pixels}}},
      values_(density.counts.begin(), density.counts.end()),
      read_(values_.size()) {
    std::ranges::transform(density.counts, read_.begin(), [](std::uint64_t count) { return count != 0; });
    survey();
    bulk_ = {sample_[0], sample_[1]};
}

void Raster::survey() {
    Interval reach{HUGE_VAL, -HUGE_VAL};
    int kinds = 0;
    for (std::size_t i = 0; i < read_.size(); ++i) {
        if (read_[i] == 0) values_[i] = NAN;
        // Missing elements show only where they leave a cell without a value.
        kinds |= std::isnan(values_[i]) ? read_[i] : read_[i] & ~HasMissing;
    }
    for (const double value : values_) {
        if (std::isfinite(value)) reach = {std::min(reach.low, value), std::max(reach.high, value)};
        else if (read_.empty()) kinds |= markOf(value);
    }
    kinds_ = kinds;
    sample_ = {reach.low, reach.high};
    // A stride that shares a factor with the width would see only some columns.
    std::size_t stride = values_.size() / kSampleSize + 1;
    while (std::gcd(stride, values_.size()) > 1) ++stride;
    for (std::size_t i = 0; i < values_.size(); i += stride) sample_.push_back(values_[i]);
}

void Raster::findBulk() {
    constexpr std::size_t kTooFewToJudge = 16;
    // Means of equal values may differ by their rounding.
    constexpr double kRounding = 1e-12;
    if (values_.size() > kTooFewToJudge) {
        const std::optional<double> background = backgroundOf(sample_);
        fences_ = elementFences_ = background ? fencesOfPeaks(values_, *background) : fencesOf(sample_);
    }
    if (!picture().isExact()) {
        // Merging blurs the edge of a patch of outliers, which is still sharp among the elements.
        const std::vector<double>& elements = picture().sample;
        elementFences_ = backgroundOf(elements) ? kUnfenced : fencesOf(elements);
        const auto shareInside = [this](const std::vector<double>& values) {
            const auto outside = std::ranges::count_if(values, [this](double value) {
                return value < elementFences_.low || value > elementFences_.high;
            });
            return 1 - static_cast<double>(outside) /
                           static_cast<double>(std::max<std::size_t>(values.size(), 1));
        };
        // Scattered outliers get into most pixels, and then are what the picture shows.
        if (shareInside(sample_) > shareInside(elements) / 2) fences_ = overlapOf(fences_, elementFences_);
    }
    bulk_ = reachBetween(fences_);
    const double noise = kRounding * std::abs(bulk_.low);
    if (!picture().isExact() && bulk_.span() > 0 && bulk_.span() < noise)
        bulk_ = openInterval(bulk_.low, bulk_.low);
}

Interval Raster::reachBetween(Interval fences) const {
    const Interval reach{sample_[0], sample_[1]};
    return overlapOf(reach, fences) == reach ? reach : reachWithin(values_, fences);
}

Interval Raster::bulk(const Raster* whole) const {
    if (whole == nullptr) return bulk_;
    const Interval own = reachBetween(overlapOf(fences_, whole->elementFences_));
    return {std::min(own.low, whole->bulk_.low), std::max(own.high, whole->bulk_.high)};
}

std::optional<std::size_t> Raster::cellAt(Canvas::Side side, double position) const {
    const Edge& edge = edges_[side];
    const double cell =
        (position - edge.positions.low) * static_cast<double>(edge.cells) / edge.positions.span();
    if (!(cell >= 0 && cell < static_cast<double>(edge.cells))) return {};
    return static_cast<std::size_t>(cell);
}

std::optional<std::size_t> Raster::indexAt(const Canvas& canvas, QPointF pixel) const {
    const double ratio = canvas.density();
    const auto middle = [ratio](double at) { return (std::floor(at * ratio) + 0.5) / ratio; };
    const auto column = cellAt(Canvas::X, canvas.toPosition(Canvas::X, middle(pixel.x())));
    const auto row = cellAt(Canvas::Y, canvas.toPosition(Canvas::Y, middle(pixel.y())));
    if (!column || !row) return {};
    return *column * edges_[Canvas::X].stride + *row * edges_[Canvas::Y].stride;
}

void Raster::shade(const Shading& shading) {
    colours_.resize(values_.size());
    if (isTrueColour()) shadeChannels(shading);
    else shading.colour(values_, colours_.data());
    for (std::size_t i = 0; i < read_.size(); ++i) colours_[i] = read_[i] == 0 ? 0 : colours_[i];
}

void Raster::shadeChannels(const Shading& shading) {
    const auto level = [&](std::size_t index, std::size_t channel) {
        if (channel >= channels_.cells) return channel == 3 ? 255 : 0;
        const double position = shading.warp().position(values_[index + channel * channels_.stride]);
        return static_cast<int>(
            std::min(std::max(0.0, shading.range().shareOf(position) * 255 + 0.5), 255.0));
    };
    for (std::size_t row = 0; row < edges_[Canvas::Y].cells; ++row) {
        for (std::size_t column = 0; column < edges_[Canvas::X].cells; ++column) {
            const std::size_t i = row * edges_[Canvas::Y].stride + column * edges_[Canvas::X].stride;
            colours_[i] = qPremultiply(qRgba(level(i, 0), level(i, 1), level(i, 2), level(i, 3)));
        }
    }
}

void Raster::turnGrey() {
    for (QRgb& colour : colours_) colour = qRgba(qGray(colour), qGray(colour), qGray(colour), qAlpha(colour));
}

void Raster::paint(const Canvas& canvas, QImage& image) const {
    const double ratio = image.devicePixelRatio();
    const QRectF area = canvas.area();
    int firstColumn = 0;
    std::vector<std::size_t> offsets;
    for (int x = 0; x < image.width(); ++x) {
        const auto cell = cellAt(Canvas::X, canvas.toPosition(Canvas::X, area.left() + (x + 0.5) / ratio));
        if (!cell) continue;
        if (offsets.empty()) firstColumn = x;
        offsets.push_back(*cell * edges_[Canvas::X].stride);
    }
    for (int y = 0; y < image.height(); ++y) {
        const auto cell = cellAt(Canvas::Y, canvas.toPosition(Canvas::Y, area.top() + (y + 0.5) / ratio));
        if (!cell) continue;
        const QRgb* from = &colours_[*cell * edges_[Canvas::Y].stride];
        QRgb* to = reinterpret_cast<QRgb*>(image.scanLine(y)) + firstColumn;
        for (const std::size_t offset : offsets) *to++ = from[offset];
    }
}

} // namespace h5prism::ui
