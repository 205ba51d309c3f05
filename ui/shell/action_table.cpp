#include "ui/panels/operations_panel.hpp"
#include "ui/session/edits.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/shell/command_palette.hpp"
#include "ui/shell/editing.hpp"
#include "ui/shell/figure.hpp"
#include "ui/shell/figure_dialog.hpp"
#include "ui/shell/main_window.hpp"
#include "ui/shell/open_files.hpp"
#include "ui/shell/path_bar.hpp"
#include "ui/shell/results.hpp"
#include "ui/shell/saving.hpp"
#include "ui/shell/state_keeper.hpp"
#include "ui/shell/view_area.hpp"
#include "ui/theme/theme.hpp"
#include "ui/tree/tree_panel.hpp"
#include "ui/widgets/file_dialogs.hpp"
#include "ui/widgets/text.hpp"
#include "ui/widgets/text_pane.hpp"

#include <QApplication>
#include <QClipboard>
#include <QMessageBox>
#include <QSettings>
#include <QTabWidget>

namespace h5prism::ui {
namespace {

// Text that cannot be edited leaves Ctrl+C to the menu.
bool copySelectedText() {
    QString text;
    if (const auto* label = qobject_cast<QLabel*>(QApplication::focusWidget())) text = label->selectedText();
    if (const auto* pane = dynamic_cast<TextPane*>(QApplication::focusWidget())) text = pane->selectedText();
    if (!text.isEmpty()) QApplication::clipboard()->setText(text);
    return !text.isEmpty();
}

void showAbout(QWidget* parent) {
    auto* box = new QMessageBox(QMessageBox::NoIcon, "About h5prism",
                                "<h3>h5prism " + QApplication::applicationVersion() +
                                    "</h3>An inspector for HDF5 files that computes on the GPU or the CPU."
                                    "<p>This window uses Qt " QT_VERSION_STR
                                    " and Qt Charts, under the GPL, version 3.",
                                QMessageBox::Close, parent);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setIconPixmap(logo().pixmap({64, 64}, parent->devicePixelRatio()));
    box->open();
}

} // namespace

Menu MainWindow::panesMenu() {
    using Key = QKeySequence;
    const auto isSplit = [this] { return panes().isSplit(); };
    const auto canSplit = [this] { return navigator().place() && panes().all().size() < kMostPanes; };
    Menu menu{
        "Panes",
        {{"Split", Key("Ctrl+T"), [this] { panes().split(); }, Icon::Split, canSplit},
         {"Close pane", Key("Ctrl+Shift+W"), [this] { panes().closePane(panes().active()); }, {}, isSplit},
         {"Compare side by side", Key("Alt+6"), [this] { compareSideBySide(); }, Icon::Compare},
         {},
         {"Next pane", Key("F7"), [this] { panes().activateNeighbour(1); }, {}, isSplit},
         {"Previous pane", Key("Shift+F7"), [this] { panes().activateNeighbour(-1); }, {}, isSplit},
         {}}};
    for (const LinkName& name : kLinkNames) {
        menu.actions.push_back({.text = name.deed,
                                .run = [=, this] { panes().toggleLink(name.link); },
                                .enabled = isSplit,
                                .checked = [=, this] { return panes().links().*name.link; }});
    }
    const auto arranged = [this](const char* name, Arrangement arrangement) {
        return Action{.text = name,
                      .run = [=, this] { panes().setArrangement(arrangement); },
                      .checked = [=, this] { return panes().arrangement() == arrangement; }};
    };
    const auto arrangements = [=] {
        return std::vector{arranged("Automatically", Arrangement::Automatic),
                           arranged("In a row", Arrangement::Row),
                           arranged("In a column", Arrangement::Column)};
    };
    menu.actions.insert(menu.actions.end(), {Action{}, Action{.text = "Arrange", .entries = arrangements}});
    return menu;
}

std::vector<Action> MainWindow::withEditing(const std::vector<Action>& copying) {
    std::vector<Action> actions = editing_->historyActions();
    for (const std::vector<Action>& group : {copying, editing_->objectActions(), editing_->fileActions()}) {
        actions.emplace_back();
        actions.insert(actions.end(), group.begin(), group.end());
    }
    return actions;
}

std::vector<Menu> MainWindow::menus() {
    using Key = QKeySequence;
    const auto somewhere = [this] { return navigator().place() != nullptr; };
    const auto viewing = [this] { return viewArea_->current() && session_->subject()->hasValues(); };
    const auto drawing = [this] {
        return std::ranges::any_of(panes().all(), [](const Pane* pane) { return canMakeFigure(*pane); });
    };
    const auto onView = [=, this](const char* text, const char* key, const std::function<void(View&)>& act,
                                  std::optional<Icon> glyph = {}) {
        return Action{text, Key(key), [=, this] { act(*viewArea_->current()); }, glyph, viewing};
    };
    const auto tableField = [this](const QString& name, const char* key) {
        const auto field = [=, this]() -> QLineEdit* {
            const QList<QLineEdit*> all = findChildren<QLineEdit*>(name);
            const auto found = std::ranges::find_if(all, &QWidget::isVisible);
            return found == all.end() ? nullptr : *found;
        };
        return Action{name + "…",
                      Key(key),
                      [=] { field()->setFocus(Qt::ShortcutFocusReason); },
                      {},
                      [=] { return field() != nullptr; }};
    };
    const auto view = [this](ViewId id, const char* key, Icon glyph) {
        const auto choose = [=, this] {
            panes().active().choose(id);
            viewArea_->current()->setFocus();
        };
        return Action{viewName(id), Key(key), choose, glyph, [=, this] { return viewArea_->offers(id); }};
    };
    const auto panel = [this](Panel id, const char* name, const char* key, std::optional<Icon> glyph = {}) {
        return Action{name, Key(key),
                      [=, this] { showPanel(id)->parentWidget()->parentWidget()->setFocus(); }, glyph};
    };
    const auto afterForms = [this](const std::vector<Action>& others) {
        std::vector<Action> actions;
        for (const OperationEntry& operation : kOperations) {
            const auto show = [this, id = operation.id] {
                if (auto* first = showForm(id).findChild<QLineEdit*>()) first->setFocus();
            };
            actions.push_back({operation.name + QString("…"), Key(operation.key), show, operation.glyph});
        }
        actions.insert(actions.end(), others.begin(), others.end());
        return actions;
    };
    const auto travel = [this](const char* name, const char* key, int steps, Icon glyph) {
        return Action{name, Key(key), [=, this] { navigator().travel(steps); }, glyph,
                      [=, this] { return navigator().canTravel(steps); }};
    };
    const auto toggle = [](const char* name, const char* key, const std::function<bool()>& get,
                           const std::function<void(bool)>& set) {
        return Action{.text = name, .key = Key(key), .run = [=] { set(!get()); }, .checked = get};
    };
    const auto part = [=](const char* name, const char* key, QWidget* widget) {
        return toggle(
            name, key, [=] { return !widget->isHidden(); }, [=](bool on) { widget->setVisible(on); });
    };
    const auto theme = [=, this](const char* name, Theme which) {
        return toggle(
            name, "", [=] { return chosenTheme() == which; },
            [=, this](bool) {
                applyTheme(which);
                if (settings_) settings_->setValue("theme", static_cast<int>(which));
            });
    };
    const auto recent = [this] {
        std::vector<Action> entries;
        for (const QString& file : recent_) entries.push_back({file, {}, [=, this] { openFiles({file}); }});
        entries.push_back({});
        entries.push_back({"Clear this list", {}, [this] { setRecent({}); }});
        return entries;
    };
    const auto here = [this] { return navigator().place()->source; };
    const auto reload = [=, this] {
        std::set<std::string> files;
        for (const Source& each : sourcesIn(here())) files.insert(each.file);
        for (const std::string& file : files) files_->tryAgain(file);
    };
    const auto showsExpression = [this] {
        return session_->subject() && session_->subject()->source.isExpression();
    };
    const auto saveResult = [=, this] {
        if (showsExpression()) results_->saveValues(*session_->subject());
        else results_->save(here().file);
    };
    const auto openBinary = [this] {
        askForBinaryFile(this, recentFolder(),
                         [this](const QString& file) { openAsBinary(file.toStdString()); });
    };
    const auto showsResult = [=, this] {
        return showsExpression() || (somewhere() && results_->holds(here().file));
    };
    const auto savesEdits = [=, this] {
        return somewhere() && !showsResult() && session_->edits().historyOf(here().file) != nullptr;
    };

    return {
        {"File",
         {{"Open…", Key("Ctrl+O"), [this] { askForFiles(); }, Icon::Open},
          {.text = "Open recent", .entries = recent},
          {"Connect…", Key("Ctrl+Shift+O"), [this] { askForRemoteFiles(); }, Icon::Link},
          {.text = "Disconnect", .entries = [this] { return disconnectActions(); }},
          {"Open a plain binary file…", {}, openBinary},
          {"Open the demo", {}, [this] { openDemo(); }},
          Action{"Reload", Key("F5"), reload, Icon::Reload, somewhere}.as(ActionId::Reload),
          Action{"Close file", Key("Ctrl+W"), [=, this] { closeFile(homeFileOf(here())); }, Icon::Close,
                 [=] { return somewhere() && !homeFileOf(here()).empty(); }}
              .as(ActionId::CloseFile),
          {"Close all files",
           {},
           [this] { closeAllFiles(); },
           {},
           [this] { return !session_->files().empty(); }},
          {},
          {"Save state…", Key("Ctrl+Alt+S"), [this] { askToSaveState(); }, {}, somewhere},
          {"Save…", Key("Ctrl+S"),
           [=, this] { savesEdits() ? editing_->askToSave(here().file) : saveResult(); }, Icon::Save,
           [=, this] { return savesEdits() || showsResult(); }},
          Action{"Save result…", {}, saveResult, {}, showsResult}.as(ActionId::SaveResult),
          onView(
              "Export…", "Ctrl+E", [this](View& shown) { exportValues(*session_, shown); }, Icon::Export)
              .as(ActionId::Export),
          onView(
              "Save picture…", "Ctrl+Shift+S", [this](View& shown) { savePicture(*session_, shown); },
              Icon::Camera)
              .as(ActionId::SavePicture),
          {"Save figure…",
           Key("Ctrl+Shift+E"),
           [this] { showFigureDialog(*session_, panes(), keeper_->figureSettings()); },
           {},
           drawing},
          {},
          {"Quit", Key("Ctrl+Q"), [this] { close(); }}}},
        {"Edit", withEditing({{"Copy", Key("Ctrl+C"),
                               [=, this] {
                                   if (!copySelectedText() && viewing()) viewArea_->current()->copy();
                               },
                               Icon::Copy},
                              onView("Copy picture", "Ctrl+Shift+C", [](View& shown) { shown.View::copy(); }),
                              Action{"Copy path",
                                     Key("Ctrl+Shift+L"),
                                     [this] {
                                         QApplication::clipboard()->setText(
                                             toText(navigator().place()->shown().text()));
                                     },
                                     {},
                                     somewhere}
                                  .as(ActionId::CopyPath)})},
        {"Go",
         {travel("Back", "Alt+Left", -1, Icon::Back),
          travel("Forward", "Alt+Right", 1, Icon::Forward),
          {"Up", Key("Alt+Up"), [this] { navigator().goUp(); }, Icon::Up, somewhere},
          {},
          {"Search…", Key("Ctrl+F"), [this] { treePanel_->startSearch(); }, Icon::Search, somewhere},
          {"Go to path…", Key("Ctrl+L"), [this] { pathBar_->edit(); }, {}, somewhere},
          onView(
              "Go to index…", "Ctrl+G", [this](View&) { viewArea_->askForElement(); }, Icon::Target),
          tableField("Filter rows", "Ctrl+F3"),
          tableField("Find a value", "F3"),
          {},
          onView("Next slice", "Ctrl+.", [](View& shown) { shown.dimensions().step(1); }),
          onView("Previous slice", "Ctrl+,", [](View& shown) { shown.dimensions().step(-1); }),
          onView(
              "Play or pause", "Ctrl+P", [](View& shown) { shown.dimensions().togglePlay(); }, Icon::Play)}},
        {"View",
         {view(ViewId::Table, "Ctrl+1", Icon::Table),
          view(ViewId::Struct, "Ctrl+2", Icon::Struct),
          view(ViewId::Plot, "Ctrl+3", Icon::Plot),
          view(ViewId::Image, "Ctrl+4", Icon::Image),
          view(ViewId::Sums, "Ctrl+5", Icon::Sums),
          view(ViewId::Volume, "Ctrl+6", Icon::Volume),
          {},
          onView(
              "Zoom in", "Ctrl+=", [](View& shown) { shown.zoom(1); }, Icon::Add),
          onView(
              "Zoom out", "Ctrl+-", [](View& shown) { shown.zoom(-1); }, Icon::Remove),
          onView(
              "Zoom to fit", "Ctrl+0", [](View& shown) { shown.zoom(0); }, Icon::Fit),
          {},
          toggle(
              "Carry the view to the next dataset", "Ctrl+Shift+K", [this] { return panes().isCarrying(); },
              [this](bool on) { panes().setCarrying(on); }),
          toggle(
              "Raw values", "Ctrl+R", [this] { return session_->raw(); },
              [this](bool on) { session_->setRaw(on); }),
          toggle(
              "MATLAB/cuPHY axis order", "Ctrl+M", [this] { return session_->reversedAxes(); },
              [this](bool on) { session_->setReversedAxes(on); }),
          {.text = "Theme",
           .entries =
               [=] {
                   return std::vector{theme("As the desktop", Theme::Desktop), theme("Light", Theme::Light),
                                      theme("Dark", Theme::Dark),
                                      theme("High contrast", Theme::HighContrast)};
               }}}},
        panesMenu(),
        deriveMenu(),
        {"Compute", afterForms({panel(Panel::Statistics, "Statistics", "Alt+5", Icon::Statistics),
                                {},
                                {"Run", Key("Ctrl+Return"), [this] { operations_->current()->run(); },
                                 Icon::Play, [this] { return operations_->current() != nullptr; }},
                                {"Cancel all jobs",
                                 Key("Ctrl+Shift+X"),
                                 [this] { session_->jobs().cancelAll(); },
                                 {},
                                 [this] { return session_->jobs().running() > 0; }},
                                {"Reset the engine", {}, [this] { session_->engine().restart(); }}})},
        {"Window",
         {panel(Panel::Inspector, "Inspector", "Ctrl+I", Icon::Info),
          panel(Panel::Devices, "Devices", "Ctrl+D", Icon::Device),
          panel(Panel::Jobs, "Jobs", "Ctrl+J"),
          panel(Panel::Log, "Log", "Ctrl+Shift+J"),
          {},
          {"Next area", Key("F6"), [this] { focusArea(1); }},
          {"Previous area", Key("Shift+F6"), [this] { focusArea(-1); }},
          {},
          part("Show the tree", "F9", treePanel_),
          part("Show the side panel", "Shift+F9", side_),
          part("Show jobs and log", "Ctrl+F9", bottom_)}},
        {"Help",
         {{"Find a command…", Key("Ctrl+K"), [this] { togglePalette(*this, menus()); }, Icon::Search},
          {"Keyboard shortcuts", Key("F1"), [this] { showShortcuts(this, menus()); }, Icon::Keyboard},
          {"About h5prism", {}, [this] { showAbout(this); }}}},
    };
}

} // namespace h5prism::ui
