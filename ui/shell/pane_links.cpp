#include "ui/shell/pane_links.hpp"

#include "ui/shell/pane.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

bool showsValues(const Pane* pane) { return pane->current() && pane->current()->subject().hasValues(); }

void followPane(const Pane& follower, const Pane& leader, Links links, bool roles) {
    links.range = links.range && !follower.showsDifference() && !leader.showsDifference();
    follower.current()->follow(leader.current()->state(), links, roles);
}

} // namespace

void leadPanes(const PaneList& panes, const Pane& leader, const ViewState& before, Links links) {
    if (!showsValues(&leader)) return;
    for (Pane* pane : panes) {
        if (pane == &leader) continue;
        pane->noteLead(before);
        if (showsValues(pane))
            followPane(*pane, leader, links, sharesRoles(pane->current()->state(), before));
    }
}

void joinPanes(const PaneList& panes, Pane& newcomer, const Pane& active, Links links) {
    const auto canLead = [&](const Pane* pane) { return pane != &newcomer && showsValues(pane); };
    const auto first = std::ranges::find_if(panes, canLead);
    if (!showsValues(&newcomer) || first == panes.end()) return;
    const Pane& leader = canLead(&active) ? active : **first;
    const ViewState& own = newcomer.current()->state();
    const ViewState& led = leader.current()->state();
    // A second pane on the same source is there to show it another way.
    const bool roles = newcomer.missed() == Pane::Missed::Nothing
                           ? own.extents() == led.extents() && own.source != led.source
                           : newcomer.missed() == Pane::Missed::RolesToo;
    followPane(newcomer, leader, links, roles);
}

void echoInPanes(const PaneList& panes, const Pane& leader, const Spot& spot) {
    if (!showsValues(&leader)) return;
    for (const Pane* pane : panes) {
        if (pane != &leader && showsValues(pane))
            pane->current()->echo(matchingSpot(pane->current()->state(), leader.current()->state(), spot));
    }
}

void shareRanges(const std::vector<RangeSharer>& views) {
    std::map<std::pair<ViewId, std::size_t>, std::vector<ImageCanvas*>> alike;
    for (const auto& [view, linked] : views) {
        const std::vector<ImageCanvas*> images = view->images();
        for (std::size_t i = 0; i < images.size(); ++i) {
            if (linked) alike[{view->id(), i}].push_back(images[i]);
            else shareRange({images[i]});
        }
    }
    for (const auto& group : alike) shareRange(group.second);
}

} // namespace h5prism::ui
