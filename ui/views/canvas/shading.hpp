#pragma once

#include "ui/views/canvas/colouring.hpp"
#include "ui/views/canvas/outliers.hpp"

#include <span>

namespace h5prism::ui {

/// A colouring applied to some values.
class Shading {
public:
    enum End { Low, High };

    static constexpr QRgb kPlusInfinity = 0xffff2bd6;
    static constexpr QRgb kMinusInfinity = 0xff00e5ff;

    Shading() = default;
    /// `sample` starts with the finite extremes. `natural` is the automatic range, where the values have one.
    /// `bulk` reaches from the least to the greatest value that is no outlier; without it, the sample tells.
    /// A `common` range takes the place of the one that the colouring would give.
    Shading(const Colouring& colouring, std::span<const double> sample, std::optional<Interval> natural = {},
            std::optional<Interval> bulk = {}, const std::optional<CommonRange>& common = {});

    [[nodiscard]] const Warp& warp() const { return warp_; }
    /// The positions of the first and the last colour.
    [[nodiscard]] Interval range() const { return range_; }
    /// The positions of the sample, where they are finite.
    [[nodiscard]] const std::vector<double>& positions() const { return positions_; }
    /// The interval from the least to the greatest of those positions.
    [[nodiscard]] Interval reach() const { return reach_; }
    /// The same without outliers.
    [[nodiscard]] Interval bulk() const { return bulk_; }
    /// Whether the range is automatic, and leaves out outliers at this end. They have a colour of their own.
    [[nodiscard]] bool marksOutliers(End end) const;
    /// Whether any values lie past this end of the range.
    [[nodiscard]] bool clips(End end) const;
    /// The colour of the values that lie past this end of the range.
    [[nodiscard]] QRgb clippedColour(End end) const;
    [[nodiscard]] const Palette& palette() const { return *palette_; }
    /// The colour of NaN and of missing values.
    [[nodiscard]] QRgb nanColour() const { return nan_; }

    [[nodiscard]] bool coloursLike(const Shading& other) const;
    void colour(std::span<const double> values, QRgb* into) const;

private:
    const Palette* palette_ = &paletteOf(ColourMap::Viridis);
    QRgb nan_ = 0;
    std::array<QRgb, 2> outlierColours_{};
    Warp warp_;
    Interval range_;
    Interval reach_;
    Interval extremes_{kUnfenced.high, kUnfenced.low}; ///< The reach, before it is widened.
    Interval bulk_;
    Interval marked_ = kUnfenced; ///< Positions outside it get the colours of outliers.
    std::vector<double> positions_;
};

/// An interval from `low` to `high`, widened if they are too close to tell apart.
[[nodiscard]] Interval openInterval(double low, double high);

} // namespace h5prism::ui
