#pragma once

// What one view's state takes over from another's when their panes are linked.

#include "ui/views/canvas/viewport.hpp"
#include "ui/views/view_state.hpp"

namespace h5prism::ui {

class ImageCanvas;

struct Links {
    /// Indices, ranges, the operation of Sums, and the part of complex values.
    bool slice = false;
    bool zoom = false;
    /// The mark and the pointer. Where one view draws an axis and the other holds it at an index, the mark
    /// and that index move together.
    bool cursor = false;
    /// The colour map, scale and range, or the ruler of a plot's values.
    bool range = false;

    bool operator==(const Links&) const = default;
};

struct LinkName {
    bool Links::* link;
    const char* word;
    const char* deed;
};

inline constexpr std::array<LinkName, 4> kLinkNames{{{&Links::slice, "Slice", "Link the slice"},
                                                     {&Links::zoom, "Zoom", "Link the zoom"},
                                                     {&Links::cursor, "Cursor", "Link the cursor"},
                                                     {&Links::range, "Colours", "Link the colour range"}}};

/// For each axis of `follower`, the axis of `leader` that means the same. At equal ranks that is the one of
/// the same number. Otherwise the shapes must agree at their ends, as in NumPy, or at their starts.
[[nodiscard]] std::vector<std::optional<std::size_t>> matchAxes(const Extents& follower,
                                                                const Extents& leader);

/// Whether both are the same view of like arrays, with the same role on each axis.
[[nodiscard]] bool sharesRoles(const ViewState& a, const ViewState& b);

/// `follower`, once it has taken what is linked. With `roles`, a linked slice includes the roles of the axes.
[[nodiscard]] ViewState following(ViewState follower, const ViewState& leader, Links links, bool roles);
/// The follower's element at the leader's; without the axes that it does not have or draw.
[[nodiscard]] Spot matchingSpot(const ViewState& follower, const ViewState& leader, const Spot& spot);

/// Gives these images one range of colours, which covers the own ranges of all.
void shareRange(const std::vector<ImageCanvas*>& images);

} // namespace h5prism::ui
