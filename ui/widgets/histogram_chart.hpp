#pragma once

#include "engine/core/statistics.hpp"

#include <QWidget>

namespace h5prism::ui {

/// A histogram's bars, with the range and count of the bin under the cursor.
class HistogramChart : public QWidget {
public:
    HistogramChart();

    void setStatistics(Statistics statistics);
    /// Lets a few outliers be seen beside millions of ordinary values.
    void setLogarithmic(bool logarithmic);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;

private:
    [[nodiscard]] QRectF barArea() const;
    [[nodiscard]] QString binText(std::size_t bin) const;

    Statistics statistics_;
    bool logarithmic_ = false;
    std::optional<std::size_t> hovered_;
};

} // namespace h5prism::ui
