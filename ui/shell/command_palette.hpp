#pragma once

#include "ui/shell/actions.hpp"

class QWidget;

namespace h5prism::ui {

/// Opens a field over the window that finds any action of the menus, and any choice, button or field in
/// sight, by words of its name. Closes it if it is open.
void togglePalette(QWidget& window, const std::vector<Menu>& menus);

} // namespace h5prism::ui
