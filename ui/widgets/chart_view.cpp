#include "ui/widgets/chart_view.hpp"

#include "ui/theme/theme.hpp"

#include <QCategoryAxis>
#include <QGraphicsLayout>

#include <cmath>

namespace h5prism::ui {
namespace {

constexpr double kChartTextScale = 0.85;
/// What Qt leaves between an axis and its labels.
constexpr int kChartLabelGap = 8;

} // namespace

ChartView::ChartView() : x_(new QCategoryAxis), y_(new QCategoryAxis) {
    setAttribute(Qt::WA_TransparentForMouseEvents);
    setFocusPolicy(Qt::NoFocus);
    setFrameShape(QFrame::NoFrame);
    setMinimumSize(1, 1);
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Preferred); // Or it would stretch its panel's rows.
    chart()->legend()->hide();
    chart()->setMargins({});
    chart()->layout()->setContentsMargins(0, 0, 0, 0);
    chart()->setBackgroundVisible(false);
    chart()->addAxis(x_, Qt::AlignBottom);
    chart()->addAxis(y_, Qt::AlignLeft);
    for (QCategoryAxis* axis : {x_, y_}) {
        axis->setLabelsPosition(QCategoryAxis::AxisLabelsPositionOnValue);
        axis->setLabelsFont(scaledFont(kChartTextScale));
        axis->setTruncateLabels(false);
        axis->setLineVisible(false);
    }
    colourFrame();
}

void ChartView::setMargins(const QMargins& margins) {
    margins_ = margins;
    placePlot();
}

void ChartView::setAxis(Qt::Orientation orientation, double low, double high, const Ticks& ticks) {
    QCategoryAxis* axis = orientation == Qt::Horizontal ? x_ : y_;
    for (const QString& label : axis->categoriesLabels()) axis->remove(label);
    axis->setRange(low, high);
    axis->setStartValue(low - (high - low)); // A label at the very start of the first category is not drawn.
    for (const auto& [position, label] : ticks) axis->append(label, position);
}

int ChartView::labelWidth(const Ticks& ticks) const {
    const QFontMetrics metrics(y_->labelsFont());
    int widest = 0;
    for (const auto& tick : ticks) widest = std::max(widest, metrics.horizontalAdvance(tick.second));
    return widest + kChartLabelGap;
}

int ChartView::labelHeight() const { return QFontMetrics(x_->labelsFont()).height() + kChartLabelGap; }

void ChartView::plot(QAbstractSeries* series) {
    chart()->addSeries(series);
    series->attachAxis(x_);
    series->attachAxis(y_);
}

void ChartView::colourFrame() {
    for (QCategoryAxis* axis : {x_, y_}) {
        axis->setLabelsColor(colours().muted);
        axis->setGridLineColor(colours().grid);
    }
}

void ChartView::placePlot() {
    const QRect area = rect().marginsRemoved(margins_);
    if (area.isValid()) chart()->setPlotArea(area);
    // The axes follow the plot area only when the chart is laid out again.
    chart()->layout()->invalidate();
    chart()->layout()->activate();
    viewport()->update();
}

// The chart's own background does not follow a fixed plot area in Qt 6.4.
void ChartView::drawBackground(QPainter* painter, const QRectF& exposed) {
    painter->fillRect(exposed, colours().window);
    painter->fillRect(chart()->plotArea(), colours().surface);
}

void ChartView::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange) {
        colourFrame();
        colourSeries();
    }
    QChartView::changeEvent(event);
}

void ChartView::resizeEvent(QResizeEvent* event) {
    QChartView::resizeEvent(event);
    placePlot();
}

} // namespace h5prism::ui
