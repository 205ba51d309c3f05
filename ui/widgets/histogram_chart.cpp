#include "ui/widgets/histogram_chart.hpp"

#include "ui/widgets/bar_chart.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/round_step.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QMouseEvent>
#include <QPainter>

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace h5prism::ui {
namespace {

constexpr int kClippedStripWidth = 14;
/// About what the counts' labels and the clipped strips take.
constexpr int kWidthBesideBars = 64;
constexpr int kMostTicks = 64;

} // namespace

HistogramChart::HistogramChart()
    : chart_(
          new BarChart(&Colours::accent, &Colours::text, [this](QPainter& painter) { paintOver(painter); })) {
    setObjectName("Histogram");
    setFixedHeight(140);
    setMouseTracking(true);
    setFont(scaledFont(0.9));
    column(this)->addWidget(chart_);
}

void HistogramChart::setStatistics(Statistics statistics) {
    statistics_ = std::move(statistics);
    showCounts();
}

void HistogramChart::setLogarithmic(bool logarithmic) {
    logarithmic_ = logarithmic;
    showCounts();
}

QString HistogramChart::valueText(long double value) const {
    const long double bins = std::abs(value) / statistics_.histogram.width;
    if (statistics_.integers && value == std::floor(value)) return toText(formatLimit(value));
    const int digits = static_cast<int>(std::log10(std::clamp(bins, 100.0L, 1e19L))) + 2;
    return toText(fmt::format("{:.{}g}", value, digits));
}

void HistogramChart::showCounts() {
    const Histogram& histogram = statistics_.histogram;
    const std::size_t bins = histogram.counts.size();
    const auto pixels = static_cast<std::size_t>(std::max(width() - kWidthBesideBars, 1));
    binsPerBar_ = std::max<std::size_t>(divideUp(bins, pixels), 1);
    std::vector<std::uint64_t> bars(divideUp(bins, binsPerBar_));
    for (std::size_t bin = 0; bin < bins; ++bin) bars[bin / binsPerBar_] += histogram.counts[bin];
    const int scaleWidth = chart_->setCounts(bars, logarithmic_, true);
    margins_ = {scaleWidth, 4, histogram.above != 0 ? kClippedStripWidth : 0, chart_->labelHeight()};
    if (histogram.below != 0) margins_ += QMargins(kClippedStripWidth, 0, 0, 0);
    chart_->setMargins(margins_);
    if (bins != 0 && histogram.width > 0) showTicks();
    point(cursorX_);
}

void HistogramChart::showTicks() {
    const Histogram& histogram = statistics_.histogram;
    const long double binned = histogram.width * histogram.counts.size();
    const long double perBar = histogram.width * binsPerBar_;
    // The bin of the integer n runs from n to n + 1, so n's tick goes in the middle of that bin.
    const long double shift = statistics_.integers && histogram.start + binned > histogram.high ? 0.5L : 0;
    const auto positionOf = [&](long double value) {
        return static_cast<double>((value - histogram.start + shift) / perBar) - 0.5;
    };
    const QRectF area = barArea();
    const double barWidth =
        area.width() / static_cast<double>(divideUp(histogram.counts.size(), binsPerBar_));
    const int room = chart_->labelWidth({{0, valueText(histogram.low)}, {1, valueText(histogram.high)}}) + 8;
    const long double least =
        std::max(perBar * room / std::max(barWidth, 0.1), statistics_.integers ? 1 : 0.0L);
    const long double step = roundStep(least);

    ChartView::Ticks ticks;
    const long double first = std::ceil(histogram.low / step);
    for (int tick = 0; tick < kMostTicks && (first + tick) * step <= histogram.high; ++tick) {
        const long double value = (first + tick) * step + 0; // Adding 0 makes -0 plain.
        const double x = area.left() + (positionOf(value) + 0.5) * barWidth;
        const double half = chart_->labelWidth({{0, valueText(value)}}) / 2.0 - 4;
        if (x >= half && x + half <= width()) ticks[positionOf(value)] = valueText(value);
    }
    if (ticks.empty()) {
        const long double middle = histogram.low + (histogram.high - histogram.low) / 2;
        const long double value = statistics_.integers ? std::floor(middle) : middle;
        ticks[positionOf(value)] = valueText(value);
    }
    chart_->setTicks(ticks);
}

std::size_t HistogramChart::barAt(double x) const {
    const auto bars = static_cast<double>(divideUp(statistics_.histogram.counts.size(), binsPerBar_));
    const QRectF area = barArea();
    return static_cast<std::size_t>(std::clamp((x - area.left()) / area.width() * bars, 0.0, bars - 1));
}

QString HistogramChart::textAt(double x) const {
    const Histogram& histogram = statistics_.histogram;
    if (histogram.below != 0 && x < barArea().left())
        return countText(histogram.below) + " below " + valueText(histogram.low);
    if (histogram.above != 0 && x >= barArea().right())
        return countText(histogram.above) + " above " + valueText(histogram.high);
    const std::size_t first = barAt(x) * binsPerBar_;
    const std::size_t end = std::min(first + binsPerBar_, histogram.counts.size());
    const QString count = countText(
        std::accumulate(histogram.counts.begin() + first, histogram.counts.begin() + end, std::uint64_t{0}));
    const long double low = histogram.start + histogram.width * first;
    const long double high = histogram.start + histogram.width * end;
    const bool isLast = end == histogram.counts.size();
    if (statistics_.integers && std::ceil(low) == (isLast ? std::floor(histogram.high) : std::ceil(high) - 1))
        return QString("%1 equal %2").arg(count, valueText(std::ceil(low) + 0));
    return QString("%1 in [%2, %3%4")
        .arg(count, valueText(low), valueText(isLast ? histogram.high : high), isLast ? "]" : ")");
}

void HistogramChart::paintOver(QPainter& painter) const {
    const Histogram& histogram = statistics_.histogram;
    const QRectF area = barArea();
    const auto markClipped = [&](double left) {
        const QRectF strip(left, area.top(), kClippedStripWidth - 4, area.height());
        painter.fillRect(strip, colours().surface);
        painter.fillRect(strip, QBrush(colours().warning, Qt::BDiagPattern));
        painter.fillRect(strip.adjusted(0, strip.height() - 3, 0, 0), colours().warning);
    };
    if (histogram.below != 0) markClipped(0);
    if (histogram.above != 0) markClipped(area.right() + 4);
    if (!cursorX_) return;
    const QRectF line(0, area.bottom() + 1, width(), margins_.bottom());
    painter.fillRect(line, colours().window);
    painter.setPen(colours().text);
    painter.setFont(font());
    painter.drawText(line, Qt::AlignCenter, textAt(*cursorX_));
}

void HistogramChart::point(std::optional<double> x) {
    cursorX_ = statistics_.histogram.counts.empty() ? std::nullopt : x;
    const bool isOnBars = cursorX_ && *cursorX_ >= barArea().left() && *cursorX_ < barArea().right();
    chart_->mark(isOnBars ? QList{static_cast<int>(barAt(*cursorX_))} : QList<int>());
}

void HistogramChart::resizeEvent(QResizeEvent* /*event*/) { showCounts(); }

void HistogramChart::mouseMoveEvent(QMouseEvent* event) { point(event->position().x()); }

void HistogramChart::leaveEvent(QEvent* /*event*/) { point({}); }

} // namespace h5prism::ui
