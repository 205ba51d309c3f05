#pragma once

#include "ui/theme/icons.hpp"

#include <QKeySequence>

#include <functional>
#include <optional>
#include <vector>

class QMenu;
class QMenuBar;

namespace h5prism::ui {

/// The actions that are offered outside the menu bar too.
enum class ActionId { Other, CopyPath, SaveResult, Reload, CloseFile, Export, SavePicture };

/// A row of the one table behind the menus, the keys and the list of shortcuts.
struct Action {
    QString text; ///< Empty for a separator. Without its "…" it also names the QAction.
    QKeySequence key{};
    std::function<void()> run{};
    std::optional<Icon> glyph{};
    /// These are asked whenever the menu opens. With `checked` the action has a tick.
    std::function<bool()> enabled{};
    std::function<bool()> checked{};
    /// Makes this a submenu.
    std::function<std::vector<Action>()> entries{};
    ActionId id = ActionId::Other;

    [[nodiscard]] Action as(ActionId given) && {
        id = given;
        return std::move(*this);
    }
    /// Does nothing while the action is disabled.
    void trigger() const {
        if (!enabled || enabled()) run();
    }
};

struct Menu {
    QString title;
    std::vector<Action> actions;
};

void installMenus(QMenuBar& bar, const std::vector<Menu>& menus);
[[nodiscard]] Action findAction(const std::vector<Menu>& menus, ActionId id);
void addToMenu(QMenu& menu, const Action& action);
void showShortcuts(QWidget* parent, const std::vector<Menu>& menus);

} // namespace h5prism::ui
