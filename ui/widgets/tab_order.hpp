#pragma once

#include <vector>

class QWidget;

namespace h5prism::ui {

/// The controls in sight that Tab stops at, in the order of reading. Qt's own order is the one in which they
/// were made, and it skips some.
[[nodiscard]] std::vector<QWidget*> tabStopsIn(const QWidget& widget);

} // namespace h5prism::ui
