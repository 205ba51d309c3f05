#pragma once

#include "ui/theme/theme.hpp"
#include "ui/widgets/chart_view.hpp"

#include <functional>
#include <span>

class QBarSet;

namespace h5prism::ui {

/// A histogram's bars. The tallest reaches the top, and no count above 0 is invisible.
class BarChart : public ChartView {
public:
    using Colour = QColor Colours::*;

    /// `paintOver` draws on top of the chart, in the widget's pixels.
    BarChart(Colour plain, Colour marked, std::function<void(QPainter&)> paintOver);

    /// Bar i stands between the positions i - 0.5 and i + 0.5 of `ticks`. `hasScale` gives the counts ticks
    /// too, and returns the width that those need.
    int setCounts(std::span<const std::uint64_t> counts, bool logarithmic, bool hasScale);
    void setTicks(const Ticks& ticks);
    /// These bars take the other colour.
    void mark(const QList<int>& bars);

protected:
    void colourSeries() final;
    void drawForeground(QPainter* painter, const QRectF& exposed) override;

private:
    Colour plain_;
    Colour marked_;
    std::function<void(QPainter&)> paintOver_;
    QBarSet* bars_;
};

} // namespace h5prism::ui
