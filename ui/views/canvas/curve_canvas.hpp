#pragma once

#include "ui/views/canvas/canvas.hpp"
#include "ui/views/canvas/chart.hpp"

namespace h5prism::ui {

/// Curves of any length along the X ruler's axis. A second axis of a cut gives one curve an index.
/// An exhibit that `holdsErrors` gives the curves before it their error bars.
/// They have one layer, which is always what is in sight.
class CurveCanvas : public Canvas {
public:
    static constexpr std::uint64_t kMaxCurves = 32;

    [[nodiscard]] std::vector<PictureQuery> queries(const Cut& cut, Layer layer) const override;
    void exhibit(Layer layer, std::vector<Exhibit> exhibits) override;
    [[nodiscard]] std::optional<Lead> leadAt(QPointF pixel) const override;

    /// The ruler of values. The curves stay.
    void setValueRuler(Ruler values);
    /// Whether lines join the elements, which are otherwise only dots.
    void setJoined(bool joined);

    /// What the legend says after a dataset's name for the curve at an index of the second axis.
    std::function<QString(std::uint64_t index)> nameOfIndex = [](std::uint64_t index) {
        return QString("[%1]").arg(index);
    };

protected:
    void paintData(QPainter& painter) override;
    [[nodiscard]] std::vector<Key> keys() const override;

private:
    /// One cell of a picture. Its values count from the origin of their ruler.
    struct Knot {
        double index; ///< Of its middle.
        double low;
        double high;
        std::uint8_t marks;
        const Picture* picture;
        std::size_t cell;
        bool isElement;   ///< It stands for just one.
        double error = 0; ///< The largest in the cell.
    };
    struct Curve {
        QString name;
        const Exhibit* exhibit;
        std::vector<Knot> knots{};
    };

    /// An unbroken stretch of a curve, in pixels.
    struct Run {
        QList<QPointF> upper;
        QList<QPointF> lower;
    };

    void makeCurves();
    [[nodiscard]] std::vector<Curve> curvesOf(const Exhibit& exhibit) const;
    void addErrors(const Exhibit& errors, std::span<Curve> curves) const;
    [[nodiscard]] Interval reachOfValues() const;
    void countFrom(long double origin);
    void fitValues();
    /// The pixel of a position. One far outside the widget is moved closer, so that Qt can draw it safely.
    [[nodiscard]] double nearPixel(Side side, double position) const;
    [[nodiscard]] QPointF pixelAt(const Knot& knot, double value) const;

    [[nodiscard]] bool isDrawable(const Knot& knot) const;
    [[nodiscard]] bool hasCoordinate(const Knot& knot) const;
    [[nodiscard]] bool isBin(const Knot& knot) const;
    [[nodiscard]] bool isSparse(const Curve& curve) const;
    [[nodiscard]] Interval binPixels(const Knot& knot) const;
    [[nodiscard]] std::vector<Run> runsOf(const Curve& curve) const;
    void paintCurve(QPainter& painter, const Curve& curve, const QColor& colour);
    void paintFlags(QPainter& painter, const Curve& curve) const;
    void paintBins(QPainter& painter, const Curve& curve, const QColor& colour) const;
    void paintErrors(QPainter& painter, const Curve& curve, const QColor& colour) const;
    void paintLoop(QPainter& painter, const std::vector<Run>& runs, const QColor& colour) const;
    void paintLine(QPainter& painter, const std::vector<Run>& runs, const QColor& colour);

    std::vector<Exhibit> exhibits_;
    std::vector<Curve> curves_;
    int kinds_ = 0; ///< The CellMark bits of all knots.
    bool joined_ = true;
    Chart chart_;
};

void paintDots(QPainter& painter, const QList<QPointF>& dots, const QColor& colour, double diameter,
               bool inFigure);

} // namespace h5prism::ui
