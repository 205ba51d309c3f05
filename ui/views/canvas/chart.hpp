#pragma once

#include <QColor>
#include <QList>
#include <QPen>
#include <QRectF>

#include <memory>

class QPainter;

namespace h5prism::ui {

/// For a line through these pixels.
[[nodiscard]] QPen curvePen(const QList<QPointF>& points, const QColor& colour);

/// For a figure: a line, or a band if `lower` is another, with a pen that keeps its width at any resolution.
void paintVectorRun(QPainter& painter, const QList<QPointF>& upper, const QList<QPointF>& lower,
                    const QColor& colour);

/// Draws lines and bands, given in pixels, with Qt Charts.
class Chart {
public:
    Chart();
    ~Chart();

    void drawLine(QPainter& painter, const QRectF& area, const QList<QPointF>& points, const QColor& colour);
    /// Fills between two lines, and outlines them so that a spike of any width shows.
    void drawBand(QPainter& painter, const QRectF& area, const QList<QPointF>& upper,
                  const QList<QPointF>& lower, const QColor& colour);

private:
    struct Scene;

    /// Made on first use, as most windows open on no curve.
    Scene& scene();

    std::unique_ptr<Scene> scene_;
};

} // namespace h5prism::ui
