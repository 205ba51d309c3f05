#pragma once

#include "ui/views/canvas/viewport.hpp"
#include "ui/views/volume_choices.hpp"

namespace h5prism::ui {

/// The picture's directions in the world, as seen from an orbit.
struct Bearings {
    Vector3 right;
    Vector3 up;
    Vector3 toEye;

    explicit Bearings(Orbit orbit);

    /// Where a point of the world lies in the picture, whose Y runs upwards.
    [[nodiscard]] QPointF project(const Vector3& point) const;
    /// The point that lies `depth` behind a place in the picture.
    [[nodiscard]] Vector3 pointAt(QPointF place, double depth) const;
};

/// A cropped volume as a box in the world. Its middle is the origin, its diagonal is 1 long, and its sides
/// X, Y and Z are the world's axes 0, 1 and 2. Each runs the way that its ruler does in the slices.
class Stage {
public:
    struct Side {
        Ruler ruler;
        Range range;
        Spacing spacing; ///< In the world's lengths.
        double sign = 1; ///< -1 if the indices run against the world's axis.
        double length = 0;
    };

    /// Sides whose coordinates share a unit are true to scale.
    Stage(const std::array<Ruler, 3>& rulers, const Selection& selection);

    [[nodiscard]] const Side& side(std::size_t which) const { return sides_.at(which); }
    [[nodiscard]] double placeOf(std::size_t which, double index) const;
    /// The element of the crop that is nearest to a point.
    [[nodiscard]] Spot spotAt(const Vector3& point) const;
    /// The orbit from which the volume looks as it does in the slice across that side.
    [[nodiscard]] Orbit orbitAlong(std::size_t which) const;

    /// Sets the query's spacings and the directions of its camera, whose corner is at `corner` in the
    /// picture.
    void aim(VolumeQuery& query, Orbit orbit, QPointF corner) const;

private:
    [[nodiscard]] double middleOf(std::size_t which) const;

    std::array<Side, 3> sides_;
};

/// Keeps the azimuth between -180 and 180, and the elevation between the poles.
[[nodiscard]] Orbit turned(Orbit orbit, double azimuth, double elevation);

} // namespace h5prism::ui
