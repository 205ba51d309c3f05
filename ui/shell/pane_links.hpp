#pragma once

// Keeps the views of several panes in step.

#include "ui/views/links.hpp"

namespace h5prism::ui {

class Pane;
class View;

using PaneList = std::vector<Pane*>;

/// The other panes follow `leader`. Those that had the roles of its state `before` take its new ones too.
void leadPanes(const PaneList& panes, const Pane& leader, const ViewState& before, Links links);
/// A pane that has begun on other values, or is late, follows `active`, or else the first that has a view.
void joinPanes(const PaneList& panes, Pane& newcomer, const Pane& active, Links links);
/// The other panes show the element that the pointer is on in `leader`.
void echoInPanes(const PaneList& panes, const Pane& leader, const Spot& spot);

struct RangeSharer {
    View* view;
    /// A difference never shares its range.
    bool linked;
};
/// Gives the like images of linked views of one kind one range of colours, and all others their own.
void shareRanges(const std::vector<RangeSharer>& views);

} // namespace h5prism::ui
