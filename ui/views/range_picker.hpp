#pragma once

#include "ui/views/canvas/shading.hpp"

#include <QWidget>

#include <functional>

namespace h5prism::ui {

class BarChart;

/// A histogram of a shading's values, with a handle at each end of its range. What lies far from the bulk
/// is squeezed into a margin, behind a dashed line.
class RangePicker : public QWidget {
public:
    /// `onDragged` gets positions.
    explicit RangePicker(std::function<void(Interval)> onDragged);

    void setShading(const Shading& shading);

protected:
    void showEvent(QShowEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    /// The left end, the ends of the bulk, and the right end. The scale is linear between them.
    using Knots = std::array<double, 4>;

    void fitScale();
    void showCounts();
    void paintOver(QPainter& painter) const;
    /// Where the middle of a bin lies in the range of colours, from 0 to 1.
    [[nodiscard]] double shareOf(int bin) const;
    [[nodiscard]] QRectF area() const;
    [[nodiscard]] double positionAt(double x) const;
    [[nodiscard]] double xOf(double position) const;

    std::function<void(Interval)> onDragged_;
    BarChart* chart_;
    Shading shading_;
    Knots positions_{0, 0, 1, 1};
    Knots xs_{};
    std::optional<double> fixedEnd_; ///< The end that stays while the other is dragged.
};

} // namespace h5prism::ui
