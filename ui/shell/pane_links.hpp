#pragma once

// Keeps the views of several panes in step.

#include "ui/views/links.hpp"

namespace h5prism::ui {

class Pane;
class View;

using PaneList = std::vector<Pane*>;

/// The other panes follow `leader`. Those that had the roles of its state `before` take its new ones too.
void leadPanes(const PaneList& panes, const Pane& leader, const ViewState& before, Links links);
/// Makes a pane that has just opened its values catch up with the others. It follows `active`, or else the
/// first pane that shows values.
void joinPanes(const PaneList& panes, Pane& newcomer, const Pane& active, Links links);
/// The other panes show the element that the pointer is on in `leader`.
void echoInPanes(const PaneList& panes, const Pane& leader, const Spot& spot);

struct RangeSharer {
    View* view;
    /// A difference never shares its range.
    bool linked;
};
/// Among linked views of the same kind, gives corresponding images one colour range. Every other image gets
/// its own.
void shareRanges(const std::vector<RangeSharer>& views);

} // namespace h5prism::ui
