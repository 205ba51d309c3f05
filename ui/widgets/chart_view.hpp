#pragma once

#include <QChartView>

#include <map>

class QAbstractSeries;
class QCategoryAxis;

namespace h5prism::ui {

/// A Qt chart in the window's colours, whose axes have the ticks that it is given. It takes no input.
class ChartView : public QChartView {
public:
    /// Labels by their positions. Qt reads them as markup, so they must be no text from a file.
    using Ticks = std::map<double, QString>;

    ChartView();

    /// The room around the plot area, in which the labels stand.
    void setMargins(const QMargins& margins);
    void setAxis(Qt::Orientation orientation, double low, double high, const Ticks& ticks = {});
    /// What the labels of one axis need.
    [[nodiscard]] int labelWidth(const Ticks& ticks) const;
    [[nodiscard]] int labelHeight() const;

protected:
    /// Takes the series, and puts it on the two axes.
    void plot(QAbstractSeries* series);
    /// Follows a change of theme.
    virtual void colourSeries() = 0;

    void drawBackground(QPainter* painter, const QRectF& exposed) override;
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    void colourFrame();
    void placePlot();

    QCategoryAxis* x_;
    QCategoryAxis* y_;
    QMargins margins_;
};

} // namespace h5prism::ui
