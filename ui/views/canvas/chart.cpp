#include "ui/views/canvas/chart.hpp"

#include <QAreaSeries>
#include <QChart>
#include <QGraphicsLayout>
#include <QGraphicsScene>
#include <QLineSeries>
#include <QPainter>
#include <QValueAxis>

namespace h5prism::ui {
namespace {

/// In pixels. A longer line is drawn one device pixel wide, which is many times quicker.
constexpr double kLongestBoldLine = 6000;

} // namespace

QPen curvePen(const QList<QPointF>& points, const QColor& colour) {
    double length = 0;
    for (qsizetype i = 1; i < points.size(); ++i) length += (points[i] - points[i - 1]).manhattanLength();
    return {colour, length < kLongestBoldLine ? 1.5 : 0, Qt::SolidLine, Qt::FlatCap, Qt::BevelJoin};
}

void paintVectorRun(QPainter& painter, const QList<QPointF>& upper, const QList<QPointF>& lower,
                    const QColor& colour) {
    // Qt and viewers of PDF take very long over one line that crosses itself often.
    constexpr qsizetype kMostPointsInPath = 500;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    const bool isBand = upper != lower;
    if (isBand) {
        painter.setPen(Qt::NoPen);
        painter.setBrush(colour);
        painter.drawPolygon(QPolygonF(upper + QList<QPointF>(lower.rbegin(), lower.rend())));
    }
    QPen pen = curvePen(upper, colour);
    if (pen.widthF() == 0) pen.setWidthF(0.6);
    painter.setPen(pen);
    const auto stroke = [&](const QList<QPointF>& points) {
        for (qsizetype first = 0; first + 1 < points.size(); first += kMostPointsInPath - 1)
            painter.drawPolyline(&points[first],
                                 static_cast<int>(std::min(kMostPointsInPath, points.size() - first)));
    };
    stroke(upper);
    if (isBand) stroke(lower);
    painter.restore();
}

struct Chart::Scene {
    QGraphicsScene graphics;
    QChart* chart = new QChart;
    QValueAxis* x = new QValueAxis;
    QValueAxis* y = new QValueAxis;
    QLineSeries* line = new QLineSeries;
    QAreaSeries* band = new QAreaSeries;

    Scene() {
        graphics.setItemIndexMethod(QGraphicsScene::NoIndex);
        graphics.addItem(chart);
        chart->setBackgroundVisible(false);
        chart->legend()->hide();
        chart->setMargins({});
        chart->layout()->setContentsMargins(0, 0, 0, 0);
        band->setUpperSeries(new QLineSeries(band));
        band->setLowerSeries(new QLineSeries(band));
        chart->addAxis(x, Qt::AlignBottom);
        chart->addAxis(y, Qt::AlignLeft);
        x->hide();
        y->hide();
        for (QAbstractSeries* series : std::initializer_list<QAbstractSeries*>{line, band}) {
            chart->addSeries(series);
            series->attachAxis(x);
            series->attachAxis(y);
        }
    }

    /// Makes a point of the chart that pixel of the area, but for y, which a chart counts upwards.
    void fit(const QRectF& area) {
        if (chart->plotArea() != area) {
            chart->setGeometry(area.adjusted(-area.left(), -area.top(), 100, 100));
            chart->setPlotArea(area);
            chart->layout()->activate();
        }
        x->setRange(area.left(), area.right());
        y->setRange(-area.bottom(), -area.top());
    }

    static void fill(QLineSeries* series, QList<QPointF> points) {
        for (QPointF& point : points) point.ry() *= -1;
        series->replace(points);
    }

    void render(QPainter& painter, const QRectF& area, const QAbstractSeries* shown) {
        line->setVisible(shown == line);
        band->setVisible(shown == band);
        painter.save();
        painter.setRenderHint(QPainter::Antialiasing);
        graphics.render(&painter, area, area, Qt::IgnoreAspectRatio);
        painter.restore();
    }
};

Chart::Chart() = default;
Chart::~Chart() = default;

Chart::Scene& Chart::scene() {
    if (!scene_) scene_ = std::make_unique<Scene>();
    return *scene_;
}

void Chart::drawLine(QPainter& painter, const QRectF& area, const QList<QPointF>& points,
                     const QColor& colour) {
    Scene& shown = scene();
    shown.line->clear();
    shown.fit(area);
    shown.line->setPen(curvePen(points, colour));
    Scene::fill(shown.line, points);
    shown.render(painter, area, shown.line);
}

void Chart::drawBand(QPainter& painter, const QRectF& area, const QList<QPointF>& upper,
                     const QList<QPointF>& lower, const QColor& colour) {
    Scene& shown = scene();
    shown.band->upperSeries()->clear();
    shown.band->lowerSeries()->clear();
    shown.fit(area);
    shown.band->setPen(curvePen(upper + lower, colour));
    shown.band->setBrush(colour);
    Scene::fill(shown.band->upperSeries(), upper);
    Scene::fill(shown.band->lowerSeries(), lower);
    shown.render(painter, area, shown.band);
}

} // namespace h5prism::ui
