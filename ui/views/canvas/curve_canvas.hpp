#pragma once

#include "ui/views/canvas/canvas.hpp"
#include "ui/views/canvas/chart.hpp"

namespace h5prism::ui {

/// Curves of any length along the X ruler's axis. A second axis of a cut gives one curve an index.
/// They have one layer, which is always what is in sight.
class CurveCanvas : public Canvas {
public:
    static constexpr std::uint64_t kMaxCurves = 32;

    [[nodiscard]] std::vector<Shot> shots(const Cut& cut, Layer layer) const override;
    void exhibit(Layer layer, std::vector<Exhibit> exhibits) override;
    [[nodiscard]] std::optional<Lead> leadAt(QPointF pixel) const override;

    /// The ruler of values. The curves stay.
    void setValueRuler(Ruler ruler);

protected:
    void paintData(QPainter& painter) override;
    [[nodiscard]] std::vector<Key> keys() const override;

private:
    /// One cell of a picture.
    struct Knot {
        double index; ///< Of its middle.
        double low;
        double high;
        std::uint8_t marks;
        const Picture* picture;
        std::size_t cell;
    };
    struct Curve {
        QString name;
        const Exhibit* exhibit;
        std::vector<Knot> knots{};
    };

    void addCurves(const Exhibit& exhibit);
    void fitValues();
    void paintCurve(QPainter& painter, const Curve& curve, const QColor& colour);
    [[nodiscard]] QPointF pixelAt(const Knot& knot, double value) const;

    std::vector<Exhibit> exhibits_;
    std::vector<Curve> curves_;
    Chart chart_;
};

void paintDots(QPainter& painter, const QList<QPointF>& dots, const QColor& colour, double diameter);

} // namespace h5prism::ui
