#include "ui/views/volume/stage.hpp"

#include "ui/views/spacings.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace h5prism::ui {
namespace {

/// A side that cannot be drawn to scale is at least this share of the longest.
constexpr double kShortestFreeSide = 0.25;

/// It is exactly 0 at right angles, so that rays then run exactly along an axis.
double sineOf(double degrees) {
    return std::fmod(degrees, 180) == 0 ? 0 : std::sin(degrees * std::numbers::pi / 180);
}

double dot(const Vector3& one, const Vector3& other) {
    return one[0] * other[0] + one[1] * other[1] + one[2] * other[2];
}

/// The length of each whole side, in any one unit.
Vector3 proportionsOf(const std::array<Stage::Side, 3>& sides) {
    std::array<bool, 3> isTrue{};
    Vector3 lengths{};
    double longestTrue = 0;
    double trueStep = 1;
    for (std::size_t i = 0; i < 3; ++i) {
        const Ruler& ruler = sides[i].ruler;
        isTrue[i] = shareUnit(ruler, sides[(i + 1) % 3].ruler) || shareUnit(ruler, sides[(i + 2) % 3].ruler);
        lengths[i] =
            isTrue[i] ? sides[i].spacing.lengthOf(0, ruler.extent) : static_cast<double>(ruler.extent);
        if (isTrue[i] && lengths[i] > longestTrue) trueStep = sides[i].spacing.step;
        if (isTrue[i]) longestTrue = std::max(longestTrue, lengths[i]);
    }
    const double longest = longestTrue > 0 ? longestTrue : std::ranges::max(lengths);
    for (std::size_t i = 0; i < 3; ++i) {
        if (!isTrue[i]) lengths[i] = std::min(lengths[i] * trueStep, longest);
        // Coordinates without a unit may be of unlike things, such as a time and a length.
        if (!isTrue[i] || sides[i].ruler.units.isEmpty())
            lengths[i] = std::max(lengths[i], longest * kShortestFreeSide);
    }
    return lengths;
}

} // namespace

Bearings::Bearings(Orbit orbit) {
    const double sine = sineOf(orbit.azimuth);
    const double cosine = sineOf(orbit.azimuth + 90);
    const double height = sineOf(orbit.elevation);
    const double level = sineOf(orbit.elevation + 90);
    right = {cosine, sine, 0};
    up = {-sine * height, cosine * height, level};
    toEye = {sine * level, -cosine * level, height};
}

QPointF Bearings::project(const Vector3& point) const { return {dot(point, right), dot(point, up)}; }

Vector3 Bearings::pointAt(QPointF place, double depth) const {
    Vector3 point{};
    for (std::size_t i = 0; i < 3; ++i)
        point[i] = place.x() * right[i] + place.y() * up[i] - depth * toEye[i];
    return point;
}

Stage::Stage(const std::array<Ruler, 3>& rulers, const Selection& selection) {
    for (std::size_t i = 0; i < 3; ++i) {
        sides_[i] = {rulers[i], selection.at(*rulers[i].axis), spacingOf(rulers[i]),
                     rulers[i].isReversed(i > 0) ? -1.0 : 1.0};
    }
    const Vector3 proportions = proportionsOf(sides_);
    for (std::size_t i = 0; i < 3; ++i) {
        Side& each = sides_[i];
        each.spacing.step *= proportions[i] / each.spacing.lengthOf(0, each.ruler.extent);
        // Coordinates that repeat can leave a crop no length.
        if (!(each.spacing.lengthOf(each.range.start, each.range.count) > 0)) each.spacing.places.clear();
        each.length = each.spacing.lengthOf(each.range.start, each.range.count);
    }
    const double diagonal = std::hypot(sides_[0].length, sides_[1].length, sides_[2].length);
    for (Side& each : sides_) {
        each.spacing.step /= diagonal;
        each.length /= diagonal;
    }
}

double Stage::middleOf(std::size_t which) const {
    const Side& own = sides_.at(which);
    return own.spacing.positionOf(static_cast<double>(own.range.start) - 0.5) + own.length / 2;
}

double Stage::placeOf(std::size_t which, double index) const {
    return sides_.at(which).sign * (sides_[which].spacing.positionOf(index) - middleOf(which));
}

Spot Stage::spotAt(const Vector3& point) const {
    Spot spot;
    for (std::size_t i = 0; i < 3; ++i) {
        const Side& own = sides_[i];
        const std::uint64_t index =
            own.ruler.nearestIndex(own.spacing.indexAt(middleOf(i) + own.sign * point[i]));
        spot[*own.ruler.axis] = std::clamp(index, own.range.start, own.range.start + own.range.count - 1);
    }
    return spot;
}

Orbit Stage::orbitAlong(std::size_t which) const {
    if (which > 0) return {0, which == 2 ? 90.0 : 0.0};
    // Y lies level in this slice, where its ruler may run the other way.
    const bool runsRight = (sides_[1].sign > 0) != sides_[1].ruler.isReversed(false);
    return {runsRight ? 90.0 : -90.0, 0};
}

void Stage::aim(VolumeQuery& query, Orbit orbit, QPointF corner) const {
    const Bearings bearings(orbit);
    const Vector3 start = bearings.pointAt(corner, 0);
    const Axes axes = query.cut.axes();
    for (std::size_t i = 0; i < 3; ++i) {
        const auto own =
            static_cast<std::size_t>(std::ranges::find(axes, *sides_[i].ruler.axis) - axes.begin());
        const double sign = sides_[i].sign;
        query.spacings.at(own) = sides_[i].spacing;
        query.camera.corner[own] = sign * start[i];
        query.camera.right[own] = sign * bearings.right[i];
        query.camera.down[own] = -sign * bearings.up[i];
        query.camera.forward[own] = -sign * bearings.toEye[i];
    }
}

Orbit turned(Orbit orbit, double azimuth, double elevation) {
    return {std::remainder(orbit.azimuth + azimuth, 360),
            std::clamp(orbit.elevation + elevation, -90.0, 90.0)};
}

} // namespace h5prism::ui
