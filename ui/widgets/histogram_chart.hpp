#pragma once

#include "engine/core/records/statistics.hpp"

#include <QWidget>

namespace h5prism::ui {

class BarChart;

/// A histogram's bars, with the range and count of the bin under the cursor. A marked strip at either
/// end stands for the values that were clipped there.
class HistogramChart : public QWidget {
public:
    HistogramChart();

    void setStatistics(Statistics statistics);
    /// Lets a few outliers be seen beside millions of ordinary values.
    void setLogarithmic(bool logarithmic);
    /// With enough digits to tell one bin from the next.
    [[nodiscard]] QString valueText(long double value) const;

protected:
    void resizeEvent(QResizeEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    void showCounts();
    void showTicks();
    void paintOver(QPainter& painter) const;
    void point(std::optional<double> x);
    [[nodiscard]] QRectF barArea() const { return rect().marginsRemoved(margins_); }
    [[nodiscard]] QString textAt(double x) const;
    [[nodiscard]] std::size_t barAt(double x) const;

    BarChart* chart_;
    QMargins margins_;
    /// Neighbouring bins share a bar if there are more of them than pixels.
    std::size_t binsPerBar_ = 1;
    Statistics statistics_;
    bool logarithmic_ = false;
    std::optional<double> cursorX_;
};

} // namespace h5prism::ui
