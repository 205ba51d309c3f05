#pragma once

#include "ui/views/canvas/curve_canvas.hpp"

namespace h5prism::ui {

/// One curve whose values are all at hand, such as a profile. NaN is a missing value.
class ShapeCurve : public CurveCanvas {
public:
    /// The axis of a ruler of distances, which is none of the source's.
    static constexpr std::size_t kDistanceAxis = 2 * kMaxRank;

    /// The first value belongs to index `first` of the X ruler.
    void setValues(std::vector<double> values, std::uint64_t first = 0);
    [[nodiscard]] const std::vector<double>& values() const { return values_; }
    /// Draws what is in sight now. Call it after a zoom or a resize.
    void refit();

    [[nodiscard]] std::optional<Lead> leadAt(QPointF /*pixel*/) const override { return {}; }
    [[nodiscard]] QString describe(QPointF pixel) const override;

private:
    std::vector<double> values_;
    std::uint64_t first_ = 0;
};

} // namespace h5prism::ui
