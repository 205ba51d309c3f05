#pragma once

#include "ui/views/canvas/shading.hpp"

#include <QWidget>

#include <functional>

namespace h5prism::ui {

/// How a shading's values are spread, with a handle at each end of its range.
class Histogram : public QWidget {
public:
    /// `onDragged` gets positions.
    explicit Histogram(std::function<void(Interval)> onDragged);

    void setShading(const Shading& shading);

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    [[nodiscard]] QRectF area() const;
    [[nodiscard]] double positionAt(double x) const;

    std::function<void(Interval)> onDragged_;
    Shading shading_;
    Interval shown_;
    std::optional<double> fixedEnd_; ///< While the other one is dragged.
};

} // namespace h5prism::ui
