#include "ui/shell/command_palette.hpp"

#include "ui/theme/theme.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/list_view.hpp"

#include <QAbstractButton>
#include <QApplication>
#include <QBoxLayout>
#include <QComboBox>
#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QPointer>
#include <QStandardItemModel>

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr int kMostPaletteRows = 12;
constexpr const char* kPaletteName = "Command palette";

struct Command {
    QString name;
    QString where; ///< Its menu, which can be searched too.
    QString key;
    bool checked;
    std::function<void()> run;
};

void addActions(std::vector<Command>& commands, const std::vector<Action>& actions, const QString& menu,
                const QString& prefix) {
    for (const Action& action : actions) {
        if (action.text.isEmpty() || (action.enabled && !action.enabled())) continue;
        if (action.entries) addActions(commands, action.entries(), menu, action.text + ": ");
        else
            commands.push_back({prefix + action.text, menu, action.key.toString(QKeySequence::NativeText),
                                action.checked && action.checked(), [action] { action.trigger(); }});
    }
}

void addControl(std::vector<Command>& commands, QWidget& control) {
    const auto add = [&](const QString& name, bool checked, const std::function<void()>& use) {
        const auto isSame = [&](const Command& each) {
            return QString(each.name).remove(u'…') == QString(name).remove(u'…');
        };
        if (name.isEmpty() || std::ranges::any_of(commands, isSame)) return;
        commands.push_back({name, {}, {}, checked, [alive = QPointer(&control), use] {
                                if (alive && alive->isVisible()) use();
                            }});
    };
    const QString name = control.accessibleName();
    if (auto* button = qobject_cast<QAbstractButton*>(&control)) {
        add(name.isEmpty() ? button->text() : name, button->isChecked(), [button] { button->click(); });
    } else if (auto* box = qobject_cast<QComboBox*>(&control)) {
        for (int item = 0; item < box->count() && !name.isEmpty(); ++item) {
            add(name + ": " + box->itemText(item), item == box->currentIndex(), [box, item] {
                box->setCurrentIndex(item);
                emit box->activated(item);
            });
        }
    } else if (!name.isEmpty() && (control.focusPolicy() & Qt::TabFocus) != 0) {
        add("Focus: " + name, false, [&control] { control.setFocus(Qt::ShortcutFocusReason); });
    }
}

/// How well a command matches; lower is better. It is empty if the command lacks a word of the query.
std::optional<int> rankOf(const Command& command, const QString& query) {
    const QString text = ' ' + command.name + ' ' + command.where;
    int rank = command.name.startsWith(query, Qt::CaseInsensitive) ? 0 : 1;
    for (const QString& word : query.split(' ', Qt::SkipEmptyParts)) {
        if (!text.contains(word, Qt::CaseInsensitive)) return {};
        if (!text.contains(' ' + word, Qt::CaseInsensitive)) ++rank;
    }
    return QString(command.name).remove(u'…').compare(query, Qt::CaseInsensitive) == 0 ? -1 : rank;
}

class CommandPalette : public QFrame {
public:
    CommandPalette(QWidget& window, std::vector<Command> commands)
        : QFrame(&window), commands_(std::move(commands)), before_(window.focusWidget()) {
        setObjectName(kPaletteName);
        setFrameShape(QFrame::StyledPanel);
        setAutoFillBackground(true);
        setName(*query_, "Command");
        query_->setPlaceholderText("Type words of a command, a choice or a button");
        query_->installEventFilter(this);
        setName(*list_, "Commands");
        list_->setModel(model_);
        list_->setFocusPolicy(Qt::NoFocus);
        list_->setTextElideMode(Qt::ElideMiddle);
        list_->header()->setStretchLastSection(false);
        list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
        list_->header()->resizeSection(1, 120);
        QBoxLayout* layout = column(this, 8, 8);
        layout->addWidget(query_);
        layout->addWidget(list_);
        connect(query_, &QLineEdit::textChanged, this, &CommandPalette::fill);
        connect(list_, &QTreeView::clicked, this, &CommandPalette::runCurrent);
        connect(list_->selectionModel(), &QItemSelectionModel::currentChanged, this,
                [this](const QModelIndex& now) {
                    query_->setAccessibleDescription(now.siblingAtColumn(0).data().toString());
                });
        fill();
        show();
        query_->setFocus();
    }

    /// The focus goes back first, as some commands act on the widget that has it.
    void dismiss(bool restoreFocus = true) {
        query_->removeEventFilter(this);
        setObjectName("");
        if (restoreFocus && before_) before_->setFocus();
        hide();
        deleteLater();
    }

protected:
    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        if (event->type() == QEvent::FocusOut) {
            const Qt::FocusReason reason = static_cast<QFocusEvent*>(event)->reason();
            if (reason != Qt::ActiveWindowFocusReason && reason != Qt::PopupFocusReason) dismiss(false);
        }
        if (event->type() != QEvent::KeyPress) return false;
        switch (static_cast<QKeyEvent*>(event)->key()) {
        case Qt::Key_Escape: dismiss(); return true;
        case Qt::Key_Return:
        case Qt::Key_Enter: runCurrent(); return true;
        case Qt::Key_Up:
        case Qt::Key_Down:
        case Qt::Key_PageUp:
        case Qt::Key_PageDown: QApplication::sendEvent(list_, event); return true;
        default: return false;
        }
    }

private:
    void fill() {
        std::multimap<int, const Command*> ranked;
        for (const Command& command : commands_) {
            if (const auto rank = rankOf(command, query_->text().simplified()))
                ranked.emplace(*rank, &command);
        }
        listed_.clear();
        model_->setRowCount(0);
        for (const auto& [rank, command] : ranked) {
            auto* key = new QStandardItem(command->key.isEmpty() ? command->where : command->key);
            key->setForeground(colours().muted);
            key->setTextAlignment(Qt::AlignRight | Qt::AlignVCenter);
            model_->appendRow({new QStandardItem(command->name + (command->checked ? "  ✓" : "")), key});
            listed_.push_back(command);
        }
        list_->setCurrentIndex(model_->index(0, 0));
        const int rowHeight = std::max(list_->sizeHintForRow(0), 23);
        list_->setFixedHeight(rowHeight * std::clamp(model_->rowCount(), 2, kMostPaletteRows));
        layout()->activate();
        const int width = std::min(540, parentWidget()->width() - 32);
        setGeometry((parentWidget()->width() - width) / 2, 56, width, sizeHint().height());
    }

    void runCurrent() {
        if (!list_->currentIndex().isValid()) return;
        const std::function<void()> run =
            listed_.at(static_cast<std::size_t>(list_->currentIndex().row()))->run;
        dismiss();
        run();
    }

    std::vector<Command> commands_;
    std::vector<const Command*> listed_;
    QPointer<QWidget> before_;
    QLineEdit* query_ = new QLineEdit;
    ListView* list_ = new ListView("No command has these words.");
    QStandardItemModel* model_ = new QStandardItemModel(0, 2, this);
};

} // namespace

void togglePalette(QWidget& window, const std::vector<Menu>& menus) {
    if (auto* open = dynamic_cast<CommandPalette*>(window.findChild<QFrame*>(kPaletteName)))
        return open->dismiss();
    std::vector<Command> commands;
    for (const Menu& menu : menus) addActions(commands, menu.actions, menu.title, {});
    for (QWidget* control : window.findChildren<QWidget*>()) {
        if (control->isVisible() && control->isEnabled() && control->window() == &window)
            addControl(commands, *control);
    }
    new CommandPalette(window, std::move(commands));
}

} // namespace h5prism::ui
