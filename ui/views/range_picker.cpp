#include "ui/views/range_picker.hpp"

#include "ui/widgets/bar_chart.hpp"
#include "ui/widgets/controls.hpp"

#include <QBoxLayout>
#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr int kBins = 100;
constexpr int kBinWidth = 3;
constexpr int kOutlierWidth = 10 * kBinWidth;
constexpr int kMargin = 6;
constexpr int kStripHeight = 10;
constexpr QMargins kPickerMargins(kMargin, kMargin, kMargin, kStripHeight + 2);

/// The interval that gets most of the histogram's width. It starts as the middle 90% of the values that are
/// not outliers, and grows to include the values and handles that lie near that.
Interval bulkOf(const Shading& shading, Interval whole) {
    constexpr double kFarSpans = 2;
    std::vector<double> sorted = shading.positions();
    std::erase_if(sorted, [kept = shading.bulk()](double at) { return at < kept.low || at > kept.high; });
    if (sorted.empty()) return whole;
    std::ranges::sort(sorted);
    const std::size_t skipped = sorted.size() / 20;
    Interval bulk{sorted[skipped], sorted[sorted.size() - 1 - skipped]};
    if (bulk.span() == 0) bulk = shading.bulk();
    const Interval near{bulk.at(-kFarSpans), bulk.at(1 + kFarSpans)};
    sorted.insert(sorted.end(), {shading.range().low, shading.range().high});
    for (const double position : sorted) {
        if (position >= near.low && position <= near.high)
            bulk = {std::min(bulk.low, position), std::max(bulk.high, position)};
    }
    return bulk;
}

double interpolate(double at, std::span<const double> from, std::span<const double> to) {
    for (std::size_t knot = 1; knot < from.size(); ++knot) {
        if (at >= from[knot]) continue;
        if (at <= from[knot - 1]) return to[knot - 1];
        return Interval{to[knot - 1], to[knot]}.at(Interval{from[knot - 1], from[knot]}.shareOf(at));
    }
    return to.back();
}

} // namespace

RangePicker::RangePicker(std::function<void(Interval)> onDragged)
    : onDragged_(std::move(onDragged)),
      chart_(new BarChart(&Colours::border, &Colours::muted,
                          [this](QPainter& painter) { paintOver(painter); })) {
    chart_->setMargins(kPickerMargins);
    column(this)->addWidget(chart_);
    setObjectName("Range picker");
    setFixedSize(kBins * kBinWidth + 2 * kMargin, 110);
    setCursor(Qt::SizeHorCursor);
}

void RangePicker::setShading(const Shading& shading) {
    shading_ = shading;
    if (!fixedEnd_) fitScale();
    if (isVisible()) showCounts();
}

void RangePicker::showEvent(QShowEvent* /*event*/) { showCounts(); }

void RangePicker::fitScale() {
    const Interval whole{std::min(shading_.reach().low, shading_.range().low),
                         std::max(shading_.reach().high, shading_.range().high)};
    Interval bulk = bulkOf(shading_, whole);
    bulk = {std::max(bulk.low, whole.low), std::min(bulk.high, whole.high)};
    positions_ = {whole.low, bulk.low, bulk.high, whole.high};
    xs_ = {area().left(), area().left() + (whole.low < bulk.low ? kOutlierWidth : 0),
           area().right() - (bulk.high < whole.high ? kOutlierWidth : 0), area().right()};
}

QRectF RangePicker::area() const { return rect().marginsRemoved(kPickerMargins); }

double RangePicker::positionAt(double x) const { return interpolate(x, xs_, positions_); }

double RangePicker::xOf(double position) const { return interpolate(position, positions_, xs_); }

double RangePicker::shareOf(int bin) const {
    return shading_.range().shareOf(positionAt(area().left() + (bin + 0.5) * kBinWidth));
}

void RangePicker::showCounts() {
    std::array<std::uint64_t, kBins> counts{};
    for (const double position : shading_.positions())
        ++counts[static_cast<std::size_t>(
            std::clamp((xOf(position) - area().left()) / kBinWidth, 0.0, kBins - 1.0))];
    chart_->setCounts(counts, true, false);
    QList<int> within;
    for (int bin = 0; bin < kBins; ++bin) {
        if (shareOf(bin) >= 0 && shareOf(bin) <= 1) within.append(bin);
    }
    chart_->mark(within);
}

void RangePicker::paintOver(QPainter& painter) const {
    const QRectF plot = area();
    for (int bin = 0; bin < kBins; ++bin) {
        painter.fillRect(
            QRectF(plot.left() + bin * kBinWidth, plot.bottom() + 2, kBinWidth, kStripHeight),
            shading_.palette()[static_cast<std::size_t>(std::clamp(shareOf(bin), 0.0, 1.0) * 255)]);
    }
    painter.setPen(QPen(colours().muted, 1, Qt::DashLine));
    for (const double x : xs_) {
        if (x > plot.left() && x < plot.right()) painter.drawLine(QLineF(x, plot.top(), x, plot.bottom()));
    }
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colours().accent, 2));
    painter.setBrush(colours().accent);
    for (const double end : {shading_.range().low, shading_.range().high}) {
        const double x = std::round(xOf(end));
        painter.drawLine(QPointF(x, plot.top()), QPointF(x, height()));
        painter.drawEllipse(QPointF(x, plot.top()), 4, 4);
    }
}

void RangePicker::mousePressEvent(QMouseEvent* event) {
    const Interval range = shading_.range();
    fixedEnd_ = event->position().x() < (xOf(range.low) + xOf(range.high)) / 2 ? range.high : range.low;
    mouseMoveEvent(event);
}

void RangePicker::mouseMoveEvent(QMouseEvent* event) {
    const double moved = positionAt(event->position().x());
    if (fixedEnd_ && moved != *fixedEnd_)
        onDragged_({std::min(moved, *fixedEnd_), std::max(moved, *fixedEnd_)});
}

void RangePicker::mouseReleaseEvent(QMouseEvent* /*event*/) { fixedEnd_.reset(); }

} // namespace h5prism::ui
