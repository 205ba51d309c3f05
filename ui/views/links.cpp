#include "ui/views/links.hpp"

#include "ui/views/canvas/image_canvas.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

using AxisMatch = std::vector<std::optional<std::size_t>>;

bool areLikeViews(const ViewState& a, const ViewState& b) {
    return a.view == b.view && a.dimensions.size() == b.dimensions.size() &&
           a.drawnAxes().size() == b.drawnAxes().size() && a.plot.constellation == b.plot.constellation;
}

void takeRoles(ViewState& follower, const ViewState& leader) {
    // An image of complex values has no colour axis.
    const bool refusesColours =
        follower.view == ViewId::Image && follower.complex && leader.axisOf(Role::Each);
    if (!areLikeViews(follower, leader) || refusesColours) return;
    const Axes before = follower.drawnAxes();
    for (std::size_t axis = 0; axis < follower.dimensions.size(); ++axis) {
        follower.dimensions[axis].role = leader.dimensions[axis].role;
        follower.dimensions[axis].flipped = leader.dimensions[axis].flipped;
    }
    if (follower.drawnAxes() != before) follower.forgetSight();
}

void takePart(ViewState& follower, const ViewState& leader) {
    if (!follower.complex || !leader.complex || follower.plot.constellation || leader.plot.constellation)
        return;
    follower.colours.choosePart(leader.colours.complexPart);
    follower.partFirst = leader.partFirst;
}

void takeSlice(ViewState& follower, const ViewState& leader, const AxisMatch& match) {
    for (std::size_t axis = 0; axis < match.size(); ++axis) {
        if (!match[axis]) continue;
        Dimension& own = follower.dimensions[axis];
        const Dimension& led = leader.dimensions[*match[axis]];
        const auto hasRange = [](const ViewState& state, Role role) {
            return role != Role::Index &&
                   (!isDrawnAxis(role) || state.view == ViewId::Sums || state.view == ViewId::Volume);
        };
        if (own.role == Role::Index && led.role == Role::Index) own.index = led.index;
        if (!hasRange(follower, own.role) || !hasRange(leader, led.role)) continue;
        own.first = led.first;
        own.count = led.count == led.extent ? own.extent : led.count;
    }
    if (follower.view == ViewId::Sums && leader.view == ViewId::Sums) follower.op = leader.op;
    if (sharesRoles(follower, leader)) {
        follower.volume.rendering = leader.volume.rendering;
        follower.shape = leader.shape;
        follower.stackAxis = leader.stackAxis;
        // A volume's slices go through its mark.
        if (follower.view == ViewId::Volume) follower.mark = leader.mark;
    }
    if (follower.source == leader.source && sharesRoles(follower, leader) &&
        std::exchange(follower.rows, leader.rows) != leader.rows)
        follower.table = leader.table;
    takePart(follower, leader);
}

void takeCursor(ViewState& follower, const ViewState& leader, const AxisMatch& match) {
    for (std::size_t axis = 0; axis < match.size(); ++axis) {
        if (!match[axis]) continue;
        Dimension& own = follower.dimensions[axis];
        const Dimension& led = leader.dimensions[*match[axis]];
        const auto mark = leader.mark.find(*match[axis]);
        const bool marked = isDrawnAxis(led.role) && mark != leader.mark.end();
        if (marked && own.role == Role::Index) own.index = mark->second;
        if (isDrawnAxis(own.role) && (marked || led.role == Role::Index))
            follower.mark[axis] = marked ? mark->second : led.index;
    }
    if (follower.view == ViewId::Sums && sharesRoles(follower, leader)) follower.lineAxis = leader.lineAxis;
}

std::optional<Sight> sightIn(const ViewState& state, std::size_t canvas, std::size_t side) {
    const auto found = state.zooms.find(canvas);
    return found == state.zooms.end() ? std::nullopt : found->second.at(side);
}

/// Copies the leader's zoom if it is of the kind that is linked: along values if `ofValues`, else along an
/// axis.
void takeSight(ViewState& follower, std::size_t canvas, std::size_t side, std::optional<Sight> led,
               bool ofValues) {
    const auto isMeant = [=](const std::optional<Sight>& sight) { return sight && !sight->axis == ofValues; };
    if (isMeant(led)) follower.zooms[canvas].at(side) = led;
    else if (isMeant(sightIn(follower, canvas, side))) follower.zooms[canvas].at(side).reset();
}

/// Copies the zoom of each canvas. The views must share their roles.
void takeSights(ViewState& follower, const ViewState& leader, bool ofValues) {
    auto canvases = leader.zooms;
    canvases.insert(follower.zooms.begin(), follower.zooms.end());
    for (const auto& each : canvases) {
        for (const std::size_t side : Viewport::kSides)
            takeSight(follower, each.first, side, sightIn(leader, each.first, side), ofValues);
    }
}

void takeZoom(ViewState& follower, const ViewState& leader, const AxisMatch& match) {
    if (sharesRoles(follower, leader)) {
        follower.squarePixels = leader.squarePixels;
        follower.plot.logX = leader.plot.logX;
        // Filtered and sorted rows lie at the same places only in the same table.
        const bool haveSameRows =
            follower.rows == leader.rows && (leader.rows.empty() || follower.source == leader.source);
        if (follower.view == ViewId::Table && haveSameRows) follower.table.corner = leader.table.corner;
        if (follower.view == ViewId::Volume) {
            follower.volume.orbit = leader.volume.orbit;
            takeSights(follower, leader, true);
        }
        return takeSights(follower, leader, false);
    }
    // The first canvas of these two has X across and Y down, so they can follow each other axis by axis.
    const auto hasMainCanvas = [](const ViewState& state) {
        return state.view == ViewId::Image || state.view == ViewId::Plot;
    };
    if (!hasMainCanvas(follower) || !hasMainCanvas(leader)) return;
    const Axes own = follower.drawnAxes();
    const Axes led = leader.drawnAxes();
    for (std::size_t side = 0; side < own.size(); ++side) {
        const auto found = match[own[side]] ? std::ranges::find(led, *match[own[side]]) : led.end();
        if (found == led.end()) continue;
        std::optional<Sight> sight = sightIn(leader, 0, static_cast<std::size_t>(found - led.begin()));
        if (sight && sight->axis) sight->axis = own[side];
        takeSight(follower, 0, side, sight, false);
    }
}

void takeRange(ViewState& follower, const ViewState& leader) {
    if (follower.view != leader.view || follower.plot.constellation != leader.plot.constellation) return;
    if (follower.view != ViewId::Plot || follower.complex == leader.complex)
        follower.colours = leader.colours;
    follower.volume.opacity = leader.volume.opacity;
    if (follower.view != ViewId::Plot) return;
    follower.plot.logY = leader.plot.logY;
    takeSights(follower, leader, true);
}

} // namespace

AxisMatch matchAxes(const Extents& follower, const Extents& leader) {
    const std::size_t common = std::min(follower.size(), leader.size());
    const auto length = static_cast<std::ptrdiff_t>(common);
    const bool atEnds = follower.size() == leader.size() ||
                        std::equal(follower.end() - length, follower.end(), leader.end() - length);
    AxisMatch match(follower.size());
    if (!atEnds && !std::equal(follower.begin(), follower.begin() + length, leader.begin())) return match;
    for (std::size_t i = 0; i < common; ++i)
        match[atEnds ? follower.size() - common + i : i] = atEnds ? leader.size() - common + i : i;
    return match;
}

bool sharesRoles(const ViewState& a, const ViewState& b) {
    return areLikeViews(a, b) &&
           std::ranges::equal(a.dimensions, b.dimensions, {}, &Dimension::role, &Dimension::role);
}

ViewState following(ViewState follower, const ViewState& leader, Links links, bool roles) {
    const AxisMatch match = matchAxes(follower.extents(), leader.extents());
    if (links.slice && roles) takeRoles(follower, leader);
    if (links.slice) takeSlice(follower, leader, match);
    if (links.zoom) takeZoom(follower, leader, match);
    if (links.cursor) takeCursor(follower, leader, match);
    if (links.range) takeRange(follower, leader);
    follower.fitTo(follower.extents());
    return follower;
}

Spot matchingSpot(const ViewState& follower, const ViewState& leader, const Spot& spot) {
    const AxisMatch match = matchAxes(follower.extents(), leader.extents());
    Spot found;
    for (const std::size_t axis : follower.drawnAxes()) {
        const auto at = match[axis] ? spot.find(*match[axis]) : spot.end();
        if (at != spot.end() && at->second < follower.dimensions[axis].extent) found[axis] = at->second;
    }
    return found;
}

void shareRange(const std::vector<ImageCanvas*>& images) {
    std::optional<CommonRange> common;
    for (const ImageCanvas* image : images) {
        const std::optional<CommonRange>& own = image->ownRange();
        if (!own) continue;
        const CommonRange soFar = common.value_or(*own);
        common = {
            {std::min(soFar.values.low, own->values.low), std::max(soFar.values.high, own->values.high)},
            std::max(soFar.knee, own->knee)};
    }
    for (ImageCanvas* image : images) image->setCommonRange(images.size() > 1 ? common : std::nullopt);
}

} // namespace h5prism::ui
