#pragma once

// Each is in a file of its own. The view area offers those that fit the subject, in this order.

#include "ui/views/view.hpp"

namespace h5prism::ui {

class TreeModel;

/// What a group holds.
[[nodiscard]] View* makeContentsView(Session& session, TreeModel& tree);
/// `onPlot` is to open a source in that state.
[[nodiscard]] View* makeTableView(Session& session, std::function<void(const ViewState&)> onPlot);
[[nodiscard]] View* makeStructView(Session& session);
[[nodiscard]] View* makePlotView(Session& session);
[[nodiscard]] View* makeImageView(Session& session);
[[nodiscard]] View* makeSumsView(Session& session);
[[nodiscard]] View* makeVolumeView(Session& session);

/// Whether the view draws on canvases, as a figure needs.
[[nodiscard]] constexpr bool makesFigure(ViewId view) {
    return view == ViewId::Plot || view == ViewId::Image || view == ViewId::Sums || view == ViewId::Volume;
}
/// One of those.
[[nodiscard]] inline View* makeFigureView(Session& session, ViewId view) {
    if (view == ViewId::Plot) return makePlotView(session);
    if (view == ViewId::Volume) return makeVolumeView(session);
    return view == ViewId::Image ? makeImageView(session) : makeSumsView(session);
}

} // namespace h5prism::ui
