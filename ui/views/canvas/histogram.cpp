#include "ui/views/canvas/histogram.hpp"

#include "ui/theme/theme.hpp"

#include <QMouseEvent>
#include <QPainter>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr int kBins = 100;
constexpr int kBinWidth = 3;
constexpr int kMargin = 6;
constexpr double kStripHeight = 10;

} // namespace

Histogram::Histogram(std::function<void(Interval)> onDragged) : onDragged_(std::move(onDragged)) {
    setObjectName("Histogram");
    setFixedSize(kBins * kBinWidth + 2 * kMargin, 110);
    setCursor(Qt::SizeHorCursor);
}

void Histogram::setShading(const Shading& shading) {
    shading_ = shading;
    if (!fixedEnd_) {
        shown_ = {std::min(shading.reach().low, shading.range().low),
                  std::max(shading.reach().high, shading.range().high)};
    }
    update();
}

QRectF Histogram::area() const {
    return QRectF(rect()).adjusted(kMargin, kMargin, -kMargin, -kStripHeight - 2);
}

double Histogram::positionAt(double x) const {
    return shown_.at(std::clamp((x - area().left()) / area().width(), 0.0, 1.0));
}

void Histogram::paintEvent(QPaintEvent* /*event*/) {
    std::array<double, kBins> counts{};
    for (const double position : shading_.positions())
        ++counts[static_cast<std::size_t>(std::clamp(shown_.shareOf(position) * kBins, 0.0, kBins - 1.0))];
    const double tallest = std::log1p(std::max(std::ranges::max(counts), 1.0));
    const QRectF plot = area();
    QPainter painter(this);
    painter.fillRect(plot, colours().surface);
    for (std::size_t bin = 0; bin < counts.size(); ++bin) {
        const double x = plot.left() + static_cast<double>(bin * kBinWidth);
        const double share = shading_.range().shareOf(positionAt(x + kBinWidth / 2.0));
        // Counts go by their logarithm, so that a few outliers show beside the bulk.
        const double bar = plot.height() * std::log1p(counts[bin]) / tallest;
        painter.fillRect(QRectF(x, plot.bottom() - bar, kBinWidth, bar),
                         share >= 0 && share <= 1 ? colours().muted : colours().border);
        painter.fillRect(QRectF(x, plot.bottom() + 2, kBinWidth, kStripHeight),
                         shading_.palette()[static_cast<std::size_t>(std::clamp(share, 0.0, 1.0) * 255)]);
    }
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(QPen(colours().accent, 2));
    painter.setBrush(colours().accent);
    for (const double end : {shading_.range().low, shading_.range().high}) {
        const double x = std::round(plot.left() + shown_.shareOf(end) * plot.width());
        painter.drawLine(QPointF(x, plot.top()), QPointF(x, height()));
        painter.drawEllipse(QPointF(x, plot.top()), 4, 4);
    }
}

void Histogram::mousePressEvent(QMouseEvent* event) {
    const Interval range = shading_.range();
    fixedEnd_ = positionAt(event->position().x()) < range.at(0.5) ? range.high : range.low;
    mouseMoveEvent(event);
}

void Histogram::mouseMoveEvent(QMouseEvent* event) {
    const double moved = positionAt(event->position().x());
    if (fixedEnd_ && moved != *fixedEnd_)
        onDragged_({std::min(moved, *fixedEnd_), std::max(moved, *fixedEnd_)});
}

void Histogram::mouseReleaseEvent(QMouseEvent* /*event*/) { fixedEnd_.reset(); }

} // namespace h5prism::ui
