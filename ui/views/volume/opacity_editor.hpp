#pragma once

#include "ui/views/volume/opacity.hpp"

#include <QWidget>

#include <functional>

namespace h5prism::ui {

/// The opacity curve over the colours and a histogram of the values, with a handle on each of its points.
class OpacityEditor : public QWidget {
public:
    /// `onEdited` gets the new curve, or an empty one to have the automatic curve back.
    explicit OpacityEditor(std::function<void(const OpacityCurve&)> onEdited);

    void showCurve(const OpacityCurve& curve, const Shading& shading);
    void setUnits(const QString& units);
    [[nodiscard]] QPointF pixelOf(const OpacityPoint& point) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] QRectF plot() const;
    [[nodiscard]] OpacityPoint pointAt(QPointF pixel) const;
    [[nodiscard]] std::optional<std::size_t> handleAt(QPointF pixel) const;
    void paintHistogram(QPainter& painter) const;
    void choose(std::size_t point);
    void moveChosen(OpacityPoint to);
    void insert(OpacityPoint point);
    void removeChosen();

    std::function<void(const OpacityCurve&)> onEdited_;
    OpacityCurve curve_{{0, 0}, {1, 1}};
    Shading shading_;
    QString units_;
    std::size_t chosen_ = 0;
};

} // namespace h5prism::ui
