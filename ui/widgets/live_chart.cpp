#include "ui/widgets/live_chart.hpp"

#include "ui/theme/theme.hpp"
#include "ui/widgets/chart_view.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/round_step.hpp"

#include <QBoxLayout>
#include <QGraphicsLayout>
#include <QLineSeries>

#include <algorithm>

namespace h5prism::ui {

class LiveChart::Curves : public ChartView {
public:
    Curves() {
        setRenderHint(QPainter::Antialiasing);
        setFixedHeight(112);
        QLegend* legend = chart()->legend();
        legend->detachFromChart();
        legend->setBackgroundVisible(false);
        legend->setFont(scaledFont(0.9));
        legend->setMarkerShape(QLegend::MarkerShapeCircle);
        legend->layout()->setContentsMargins(0, 0, 0, 0);
        legend->show();
        colourSeries();
    }

    /// Returns the largest value of that curve in sight.
    double add(const QString& name, const QString& key, QPointF point) {
        auto found = std::ranges::find(lines_, name, &QObject::objectName);
        if (found == lines_.end()) {
            found = lines_.insert(found, new QLineSeries);
            (*found)->setObjectName(name);
            plot(*found);
            colourSeries();
        }
        QList<QPointF> points = (*found)->points() << point;
        points.removeIf([&](const QPointF& each) { return each.x() < point.x() - kSecondsShown; });
        (*found)->replace(points);
        (*found)->setName(key);
        return std::ranges::max(points, {}, &QPointF::y).y();
    }

    void clear() {
        for (QLineSeries* line : std::exchange(lines_, {})) delete line;
    }

    void layOut(int left) {
        const int keyHeight = labelHeight() + 4;
        chart()->legend()->setGeometry(0, 0, width(), keyHeight);
        setMargins({left, keyHeight + 4, labelWidth({{0, "now"}}) / 2, labelHeight()});
    }

protected:
    void colourSeries() final {
        chart()->legend()->setLabelColor(colours().text);
        for (qsizetype i = 0; QLineSeries* line : lines_)
            line->setPen(QPen(colours().series[i++ % colours().series.size()], 1.5));
    }

private:
    std::vector<QLineSeries*> lines_;
};

LiveChart::LiveChart(const QString& title, std::function<QString(double)> textOf)
    : textOf_(std::move(textOf)), curves_(new Curves) {
    setName(*this, title);
    QBoxLayout* layout = column(this);
    layout->addWidget(heading(title));
    layout->addWidget(curves_);
}

void LiveChart::add(double seconds, const std::vector<std::pair<QString, double>>& values, double top) {
    constexpr double kLeastTop = 1e6;
    double largest = kLeastTop;
    QStringList keys;
    for (const auto& [name, value] : values) {
        keys << name + ' ' + textOf_(value);
        largest = std::max(largest, curves_->add(name, keys.last(), {seconds, value}));
    }
    setAccessibleDescription(keys.join(", "));
    if (top == 0) top = roundStep(largest);
    curves_->setAxis(Qt::Vertical, 0, top, {{0, "0"}, {top / 2, textOf_(top / 2)}, {top, textOf_(top)}});
    curves_->setAxis(Qt::Horizontal, seconds - kSecondsShown, seconds,
                     {{seconds - 40, "−40 s"}, {seconds - 20, "−20 s"}, {seconds, "now"}});
    // All charts get the same left margin, so that their time axes line up.
    curves_->layOut(curves_->labelWidth({{0, "000 MB/s"}}));
}

void LiveChart::clear() { curves_->clear(); }

} // namespace h5prism::ui
