#pragma once

#include "ui/session/axis_order.hpp"
#include "ui/views/canvas/chart.hpp"
#include "ui/views/canvas/image_canvas.hpp"

namespace h5prism::ui {

/// Values against values: as points while they are few, and otherwise as a density.
class ScatterCanvas : public ImageCanvas {
public:
    ScatterCanvas();

    /// For the indices that `describe` gives.
    void setAxisOrder(AxisOrder order) { order_ = order; }
    /// Asks for a density with this many bins along each side. With 0 the cells follow the pixels.
    void setBins(std::uint64_t bins);
    /// What to ask the engine for along one ruler.
    [[nodiscard]] ScatterAxis request(Side side, const Cut& cut) const;
    /// `framed` says that the engine chose the range. That range then becomes the limits of the zoom.
    void showScatter(Scatter scatter, bool framed);
    void exhibit(Layer layer, std::vector<Exhibit> exhibits) override;
    [[nodiscard]] std::optional<Lead> leadAt(QPointF /*pixel*/) const override { return {}; }
    /// The nearest point, or how many lie on a pixel.
    [[nodiscard]] QString describe(QPointF pixel) const override;

protected:
    void paintData(QPainter& painter) override;
    [[nodiscard]] std::optional<Interval> naturalRange() const override;
    [[nodiscard]] bool hasGrid() const override { return true; }

private:
    [[nodiscard]] QList<QPointF> dots() const;

    AxisOrder order_;
    Scatter scatter_;
    std::uint64_t bins_ = 0;
    bool hasFrame_ = false; ///< Until the extent of the values is known, a zoom means nothing.
    Chart chart_;
};

} // namespace h5prism::ui
