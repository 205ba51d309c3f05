#pragma once

#include "ui/panels/panels.hpp"

#include <functional>

class QWidget;

namespace h5prism::ui {

class Panes;

/// Beside the bottom tabs: whether the engine is at work, the newest problem, and the chosen device.
/// A problem leaves it when the user moves on or starts a job; the Log keeps it.
[[nodiscard]] QWidget* makeStatusCorner(Session& session, const Panes& panes,
                                        std::function<void(Panel)> showPanel);

} // namespace h5prism::ui
