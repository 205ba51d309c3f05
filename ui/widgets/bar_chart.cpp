#include "ui/widgets/bar_chart.hpp"

#include <QBarSeries>
#include <QBarSet>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr double kLeastBarShare = 0.02;
constexpr double kRoomAboveBars = 1.06;

/// "500", "20k", "3M".
QString roundCountText(double count) {
    QString suffix;
    for (const char* larger : {"k", "M", "G", "T", "P", "E"}) {
        if (count < 1000) break;
        count /= 1000;
        suffix = larger;
    }
    return QString::number(count) + suffix;
}

/// Up to four round counts.
std::vector<double> countsToLabel(double tallest, bool logarithmic) {
    const double decades = std::floor(std::log10(tallest));
    std::vector<double> counts;
    if (logarithmic) {
        const int step = static_cast<int>(decades) / 4 + 1;
        for (int decade = 0; decade <= decades; decade += step) counts.push_back(std::pow(10.0, decade));
        return counts;
    }
    const double unit = std::pow(10.0, decades);
    const double step = std::ceil(tallest < 2 * unit ? unit / 2 : (tallest < 5 * unit ? unit : 2 * unit));
    for (int tick = 1; tick * step <= tallest; ++tick) counts.push_back(tick * step);
    return counts;
}

} // namespace

BarChart::BarChart(Colour plain, Colour marked, std::function<void(QPainter&)> paintOver)
    : plain_(plain), marked_(marked), paintOver_(std::move(paintOver)), bars_(new QBarSet({})) {
    auto* series = new QBarSeries;
    series->setBarWidth(1);
    series->append(bars_);
    plot(series);
    colourSeries();
    setViewportUpdateMode(QGraphicsView::FullViewportUpdate);
}

int BarChart::setCounts(std::span<const std::uint64_t> counts, bool logarithmic, bool hasScale) {
    const auto scaled = [logarithmic](double count) { return logarithmic ? std::log1p(count) : count; };
    const double tallest = counts.empty() ? 1 : std::max(static_cast<double>(std::ranges::max(counts)), 1.0);
    QList<double> heights;
    for (const std::uint64_t count : counts) {
        const double share = scaled(static_cast<double>(count)) / scaled(tallest);
        heights.append(count == 0 ? 0 : std::max(share, kLeastBarShare));
    }
    bars_->deselectAllBars();
    bars_->remove(0, bars_->count());
    bars_->append(heights);
    Ticks ticks;
    for (const double count : hasScale ? countsToLabel(tallest, logarithmic) : std::vector<double>())
        ticks[scaled(count) / scaled(tallest)] = roundCountText(count);
    setAxis(Qt::Vertical, 0, kRoomAboveBars, ticks);
    setTicks({});
    return labelWidth(ticks);
}

void BarChart::setTicks(const Ticks& ticks) {
    setAxis(Qt::Horizontal, -0.5, std::max(bars_->count(), 1) - 0.5, ticks);
}

void BarChart::mark(const QList<int>& bars) {
    bars_->deselectAllBars();
    bars_->selectBars(bars);
    viewport()->update();
}

void BarChart::colourSeries() {
    bars_->setBrush(colours().*plain_);
    bars_->setPen(Qt::NoPen);
    bars_->setSelectedColor(colours().*marked_);
}

void BarChart::drawForeground(QPainter* painter, const QRectF& /*exposed*/) {
    painter->save();
    painter->setWorldMatrixEnabled(false);
    paintOver_(*painter);
    painter->restore();
}

} // namespace h5prism::ui
