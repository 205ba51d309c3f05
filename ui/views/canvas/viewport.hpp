#pragma once

#include "engine/core/records/picture.hpp"
#include "ui/views/canvas/ruler.hpp"

#include <QRectF>

#include <array>
#include <map>

namespace h5prism::ui {

/// An index on some of the source's axes.
using Spot = std::map<std::size_t, std::uint64_t>;
/// A range on some of the source's axes.
using Region = std::map<std::size_t, Range>;
/// The positions in sight along X and Y; none where all that is there fits.
using Zoom = std::array<std::optional<Interval>, 2>;

/// Where things are in a plot area: its two rulers, its zoom, and the way from indices to pixels and back.
/// A copy stays as it is while the canvas moves on.
class Viewport {
public:
    enum Side { X, Y };
    static constexpr std::array kSides{X, Y};

    [[nodiscard]] static double along(Side side, QPointF pixel) { return side == X ? pixel.x() : pixel.y(); }

    [[nodiscard]] const Ruler& ruler(Side side) const { return rulers_[side]; }
    [[nodiscard]] QRectF area() const { return area_; }
    [[nodiscard]] Interval visible(Side side) const { return visible_[side]; }
    [[nodiscard]] const Zoom& zoomed() const { return zoom_; }
    [[nodiscard]] bool isZoomed(Side side) const { return zoom_[side].has_value(); }
    [[nodiscard]] bool isSquare() const { return square_; }
    /// Whether this is a plot of curves, whose Y ruler adapts by itself to the values in sight along X.
    [[nodiscard]] bool followsX() const { return rulers_[X].axis && !rulers_[Y].axis; }
    /// Whether positions grow rightwards or downwards, as pixels do.
    [[nodiscard]] bool runsWithPixels(Side side) const {
        return rulers_[side].isReversed(side == Y) == (side == Y);
    }

    [[nodiscard]] double toPixel(Side side, double position) const;
    [[nodiscard]] double toPosition(Side side, double pixel) const;
    /// The middle of an element.
    [[nodiscard]] QPointF pixelOf(const Spot& spot) const;
    [[nodiscard]] Spot spotAt(QPointF pixel) const;
    /// The indices in sight along a ruler, within `within`; their count may be 0.
    [[nodiscard]] Range indicesInSight(Side side, Range within) const;
    [[nodiscard]] QRectF rectOf(const Region& region) const;
    [[nodiscard]] QRectF rectOf(const Cut& cut, const Box& box) const;
    /// A region's ranges along the rulers; nothing if it leaves both whole.
    [[nodiscard]] Region partOnRulers(const Region& region) const;

    /// What a zoom holds for one side to show these positions.
    [[nodiscard]] std::optional<Interval> zoomShowing(Side side, Interval wanted) const;
    /// The zoom that is `factor` times closer on the sides that move, and leaves `anchor` where it is.
    [[nodiscard]] Zoom zoomedBy(double factor, QPointF anchor, std::array<bool, 2> moves) const;

protected:
    /// Forgets the zoom if it no longer means the same.
    void assignRuler(Side side, Ruler ruler);
    /// Works out what is in sight, before a square area narrows it.
    void applyZoom();
    /// Lays the area out in `room`, on whole pixels of a screen of this density.
    void placeIn(QRectF room, bool atTop, double ratio);

    std::array<Interval, 2> limits_;
    Zoom zoom_;
    bool square_ = false;
    double aspect_ = 1; ///< How much longer a step along Y is than one along X, if the area is square.

private:
    std::array<Ruler, 2> rulers_;
    std::array<Interval, 2> visible_;
    QRectF area_;
    QRectF room_;
    bool atTop_ = false;
    double ratio_ = 1;
};

} // namespace h5prism::ui
