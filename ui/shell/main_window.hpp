#pragma once

#include "ui/panels/panels.hpp"
#include "ui/session/session.hpp"
#include "ui/shell/actions.hpp"

#include <QDeadlineTimer>
#include <QMainWindow>

class QSettings;
class QSplitter;
class QStackedLayout;
class QTabWidget;

namespace h5prism::ui {

class Banner;
class DeriveBar;
class Editing;
class Form;
class Navigator;
class OpenFiles;
class OperationsPanel;
class Panes;
class PathBar;
class Results;
class StateKeeper;
class TreeModel;
class TreePanel;
class ViewArea;
class WelcomePage;

/// Lays out the parts, and ties the actions to them.
class MainWindow : public QMainWindow {
public:
    /// With no `settings` it starts plain and remembers nothing.
    explicit MainWindow(std::unique_ptr<QSettings> settings = nullptr);
    ~MainWindow() override;

    /// Opens every file, and shows the first source. A state file among them replaces the panes.
    void open(const std::vector<Source>& sources);
    void openDemo();
    /// Shows what the last window with these settings showed.
    void reopen();

    /// These bring a panel or a form to the front.
    QWidget* showPanel(Panel panel);
    Form& showForm(Operation operation);

    /// Runs the event loop until the engine has answered everything and all of it is painted. False if the
    /// deadline comes first.
    bool settle(QDeadlineTimer deadline = QDeadlineTimer::Forever);
    [[nodiscard]] Session& session() const { return *session_; }
    [[nodiscard]] ViewArea& viewArea() const { return *viewArea_; }
    [[nodiscard]] Panes& panes() const;
    [[nodiscard]] StateKeeper& keeper() const { return *keeper_; }
    [[nodiscard]] TreeModel& tree() const { return *tree_; }

protected:
    bool focusNextPrevChild(bool next) override;
    void showEvent(QShowEvent* event) override;
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    void layOut();
    void restore();
    /// Moves the keyboard focus between the tree, the view, the side panel and the bottom panel. 1 goes
    /// forward, and -1 goes back.
    void focusArea(int step);
    void makeRoomAtBottom();
    void remember();
    void setRecent(const QStringList& files);
    void noteRecent(const std::string& file);
    void noteSubject();
    void openState(const std::string& file);
    void askToSaveState();
    void openFiles(const QStringList& files);
    void askForFiles();
    void askForRemoteFiles();
    /// Closes the host's files, and then the connection. It asks first if that would lose anything.
    void disconnectFrom(const std::string& host);
    [[nodiscard]] std::vector<Action> disconnectActions();
    void openAsBinary(const std::string& file);
    [[nodiscard]] QString recentFolder() const;
    void closeFile(const std::string& file);
    void forgetFile(const std::string& file);
    void closeAllFiles();
    void noteMove();
    void compareSideBySide();
    /// The navigator of the active pane.
    [[nodiscard]] Navigator& navigator() const;
    [[nodiscard]] std::vector<Menu> menus();
    [[nodiscard]] Menu panesMenu();
    [[nodiscard]] Menu deriveMenu();
    /// The Edit menu, with these actions in its middle.
    [[nodiscard]] std::vector<Action> withEditing(const std::vector<Action>& copying);

    std::unique_ptr<QSettings> settings_;
    std::unique_ptr<Session> session_;
    std::unique_ptr<TreeModel> tree_;
    std::unique_ptr<OpenFiles> files_;
    ViewArea* viewArea_;
    std::unique_ptr<Results> results_;
    std::unique_ptr<Editing> editing_;
    Banner* stateBanner_;
    Banner* recoveryBanner_;
    std::unique_ptr<StateKeeper> keeper_;
    QStackedLayout* pages_ = nullptr;
    WelcomePage* welcome_ = nullptr;
    QSplitter* columns_ = nullptr;
    QSplitter* rows_ = nullptr;
    TreePanel* treePanel_ = nullptr;
    PathBar* pathBar_ = nullptr;
    DeriveBar* deriveBar_ = nullptr;
    QTabWidget* side_ = nullptr;
    QTabWidget* bottom_ = nullptr;
    std::map<Panel, QWidget*> panels_;
    OperationsPanel* operations_ = nullptr;
    QStringList recent_;
    Source demo_;
    bool columnsSized_ = false;
    bool mayClose_ = false;
};

} // namespace h5prism::ui
