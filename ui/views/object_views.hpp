#pragma once

// The views that need no numbers.

#include "ui/views/view.hpp"

namespace h5prism::ui {

class TreeModel;

/// What a group holds.
[[nodiscard]] View* makeContentsView(Session& session, TreeModel& tree);
[[nodiscard]] View* makeTableView(Session& session);
[[nodiscard]] View* makeStructView(Session& session);

} // namespace h5prism::ui
