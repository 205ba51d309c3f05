#pragma once

#include "ui/theme/icons.hpp"

#include <QKeySequence>

#include <functional>
#include <optional>
#include <vector>

class QMenu;
class QMenuBar;

namespace h5prism::ui {

/// A row of the one table behind the menus, the keys and the list of shortcuts.
struct Action {
    QString text; ///< Empty for a separator. Without its "…", the QAction's object name.
    QKeySequence key{};
    std::function<void()> run{};
    std::optional<Icon> glyph{};
    /// These are asked whenever the menu opens. With `checked` the action has a tick.
    std::function<bool()> enabled{};
    std::function<bool()> checked{};
    /// Makes this a submenu.
    std::function<std::vector<Action>()> entries{};
};

struct Menu {
    QString title;
    std::vector<Action> actions;
};

void installMenus(QMenuBar& bar, const std::vector<Menu>& menus);
/// Adds the action of that name to another menu.
void addToMenu(QMenu& menu, const std::vector<Menu>& menus, const QString& name);
void showShortcuts(QWidget* parent, const std::vector<Menu>& menus);

} // namespace h5prism::ui
