#include "ui/shell/actions.hpp"

#include "ui/widgets/controls.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QDialog>
#include <QGridLayout>
#include <QKeyEvent>
#include <QMenuBar>

#include <algorithm>

namespace h5prism::ui {
namespace {

QString nameOf(const Action& action) { return QString(action.text).remove(u'…'); }

/// On X11 a text field takes these keys for editing as in Emacs, so the menus' actions would not get them.
class MenuKeyGuard : public QObject {
public:
    using QObject::QObject;

    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() != QEvent::ShortcutOverride) return false;
        const auto& press = *static_cast<QKeyEvent*>(event);
        return press.modifiers() == Qt::ControlModifier &&
               (press.key() == Qt::Key_D || press.key() == Qt::Key_E || press.key() == Qt::Key_K);
    }
};

} // namespace

void addToMenu(QMenu& menu, const Action& action) {
    if (action.text.isEmpty()) {
        menu.addSeparator();
        return;
    }
    const QString label = QString(action.text).replace('&', "&&");
    if (action.entries) {
        QMenu* submenu = menu.addMenu(label);
        submenu->setObjectName(action.text);
        QObject::connect(submenu, &QMenu::aboutToShow, submenu, [submenu, action] {
            submenu->clear();
            for (const Action& entry : action.entries()) addToMenu(*submenu, entry);
        });
        return;
    }
    QAction* made = menu.addAction(label, action.key, &menu, [action] { action.trigger(); });
    made->setObjectName(nameOf(action));
    made->setCheckable(static_cast<bool>(action.checked));
    if (action.glyph) made->setIcon(icon(*action.glyph));
    const auto update = [made, action] {
        made->setEnabled(!action.enabled || action.enabled());
        made->setChecked(action.checked && action.checked());
    };
    if (action.checked) made->setChecked(action.checked());
    QObject::connect(&menu, &QMenu::aboutToShow, made, update);
    // Its key must work as soon as the action does, with no menu opened in between.
    QObject::connect(&menu, &QMenu::aboutToHide, made, [made] { made->setEnabled(true); });
}

void installMenus(QMenuBar& bar, const std::vector<Menu>& menus) {
    for (const Menu& menu : menus) {
        QMenu& made = *bar.addMenu('&' + menu.title);
        for (const Action& action : menu.actions) addToMenu(made, action);
    }
    auto* guard = new MenuKeyGuard(&bar);
    QObject::connect(qApp, &QApplication::focusChanged, guard, [guard](QWidget* /*old*/, QWidget* focused) {
        if (focused != nullptr) focused->installEventFilter(guard);
    });
}

Action findAction(const std::vector<Menu>& menus, ActionId id) {
    for (const Menu& menu : menus) {
        const auto found = std::ranges::find(menu.actions, id, &Action::id);
        if (found != menu.actions.end()) return *found;
    }
    return {};
}

void showShortcuts(QWidget* parent, const std::vector<Menu>& menus) {
    auto* dialog = new QDialog(parent);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Keyboard shortcuts");
    dialog->setObjectName("Shortcuts");
    QBoxLayout* columns = row(dialog, 24, 36);
    constexpr int kLinesInColumn = 26;
    QGridLayout* grid = nullptr;
    for (const Menu& menu : menus) {
        const auto keys =
            std::ranges::count_if(menu.actions, [](const Action& each) { return !each.key.isEmpty(); });
        if (!grid || grid->rowCount() + keys > kLinesInColumn) {
            columns->addLayout(grid = new QGridLayout);
            grid->setAlignment(Qt::AlignTop);
            grid->setHorizontalSpacing(20);
            grid->setVerticalSpacing(6);
        } else {
            grid->setRowMinimumHeight(grid->rowCount(), 8);
        }
        grid->addWidget(heading(menu.title), grid->rowCount(), 0);
        for (const Action& action : menu.actions) {
            if (action.key.isEmpty()) continue;
            const int line = grid->rowCount();
            Label* name = caption(nameOf(action));
            name->setTone(Tone::Normal);
            grid->addWidget(name, line, 0);
            grid->addWidget(caption(action.key.toString(QKeySequence::NativeText)), line, 1, Qt::AlignRight);
        }
    }
    dialog->show();
}

} // namespace h5prism::ui
