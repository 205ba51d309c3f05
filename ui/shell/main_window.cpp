#include "ui/shell/main_window.hpp"

#include "ui/panels/operations_panel.hpp"
#include "ui/panels/panels.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/session/host_bars.hpp"
#include "ui/session/job_list.hpp"
#include "ui/shell/derive_bar.hpp"
#include "ui/shell/editing.hpp"
#include "ui/shell/open_files.hpp"
#include "ui/shell/path_bar.hpp"
#include "ui/shell/results.hpp"
#include "ui/shell/slow_notice.hpp"
#include "ui/shell/state_keeper.hpp"
#include "ui/shell/status_corner.hpp"
#include "ui/shell/view_area.hpp"
#include "ui/shell/welcome_page.hpp"
#include "ui/theme/theme.hpp"
#include "ui/tree/tree_model.hpp"
#include "ui/tree/tree_panel.hpp"
#include "ui/widgets/banner.hpp"
#include "ui/widgets/tab_order.hpp"
#include "ui/widgets/text.hpp"

#include <QApplication>
#include <QCloseEvent>
#include <QMenuBar>
#include <QScreen>
#include <QScrollArea>
#include <QSettings>
#include <QSplitter>
#include <QStackedLayout>
#include <QTabBar>
#include <QTabWidget>
#include <QToolButton>

namespace h5prism::ui {
namespace {

/// Makes its content when it is first shown.
class LazyPage : public QWidget {
public:
    explicit LazyPage(std::function<QWidget*()> make) : make_(std::move(make)) {}

protected:
    void showEvent(QShowEvent* /*event*/) override {
        if (layout()) return;
        QWidget* content = make_();
        column(this)->addWidget(content);
        content->show();
    }

private:
    std::function<QWidget*()> make_;
};

QTabWidget* makeTabs(const char* name) {
    auto* tabs = new QTabWidget;
    setName(*tabs, name);
    tabs->tabBar()->setAccessibleName(name);
    tabs->setDocumentMode(true);
    tabs->setUsesScrollButtons(false);
    return tabs;
}

} // namespace

MainWindow::MainWindow(std::unique_ptr<QSettings> settings)
    : settings_(std::move(settings)), session_(std::make_unique<Session>()) {
    applyTheme(settings_ ? static_cast<Theme>(settings_->value("theme").toInt()) : chosenTheme());
    tree_ = std::make_unique<TreeModel>(*session_);
    files_ = std::make_unique<OpenFiles>(*session_, *tree_);
    viewArea_ = new ViewArea(*session_, *tree_, *files_);
    results_ = std::make_unique<Results>(*session_, this);
    editing_ = std::make_unique<Editing>(*session_, *files_, panes(), this);
    stateBanner_ = new Banner("State notice");
    recoveryBanner_ = new Banner("Recovered results");
    keeper_ =
        std::make_unique<StateKeeper>(*session_, *files_, panes(), *results_, *stateBanner_, settings_.get());
    setWindowIcon(logo());
    setAcceptDrops(true);
    layOut();
    installMenus(*menuBar(), menus());
    restore();

    connect(&panes(), &Panes::moved, this, &MainWindow::noteMove);
    connect(session_.get(), &Session::subjectChanged, this, &MainWindow::noteSubject);
    connect(session_.get(), &Session::binaryFileRequested, this, &MainWindow::openAsBinary,
            Qt::QueuedConnection);

    connect(&session_->jobs(), &JobList::rowsInserted, this,
            [this] { bottom_->setCurrentWidget(panels_.at(Panel::Jobs)); });
}

MainWindow::~MainWindow() {
    // The widgets refer to the members, so they go first.
    delete takeCentralWidget();
}

Panes& MainWindow::panes() const { return viewArea_->panes(); }

Navigator& MainWindow::navigator() const { return panes().active().navigator(); }

void MainWindow::noteMove() {
    const Place* place = navigator().place();
    pages_->setCurrentIndex(tree_->rowCount({}) > 0 || place ? 1 : 0);
    const std::vector<Source> sources = place ? sourcesIn(place->source) : std::vector<Source>();
    if (sources.empty()) return setWindowTitle("h5prism");
    const std::string& file = sources[0].file;
    setWindowTitle(tree_->titleOf(file) + (isRemote(file) ? " on " + oneLine(originOf(file)) : "") +
                   " — h5prism");
}

void MainWindow::layOut() {
    Session& session = *session_;
    treePanel_ = new TreePanel(session, *tree_, [this](const QPoint& where) {
        QMenu* menu = passingMenu(this);
        for (const ActionId id :
             {ActionId::CopyPath, ActionId::SaveResult, ActionId::Reload, ActionId::CloseFile})
            addToMenu(*menu, findAction(menus(), id));
        menu->addSeparator();
        addToMenu(*menu, {.text = "Derive", .entries = [this] { return deriveMenu().actions; }});
        menu->addSeparator();
        for (const Action& action : editing_->objectActions()) addToMenu(*menu, action);
        menu->popup(where);
    });
    pathBar_ = new PathBar(session, *tree_, panes());
    deriveBar_ = new DeriveBar(session, panes());
    operations_ = new OperationsPanel(session);
    side_ = makeTabs("Side panels");
    side_->tabBar()->setExpanding(true);
    side_->addTab(panels_[Panel::Inspector] = makeInspector(session), "Inspector");
    side_->addTab(panels_[Panel::Statistics] =
                      new LazyPage([&session] { return scrolling(makeStatisticsPanel(session)); }),
                  "Statistics");
    side_->addTab(panels_[Panel::Operations] = operations_, "Operations");
    side_->addTab(panels_[Panel::Devices] =
                      new LazyPage([&session] { return scrolling(makeDevicesPanel(session)); }),
                  "Devices");
    bottom_ = makeTabs("Bottom panels");
    bottom_->addTab(panels_[Panel::Jobs] = makeJobsPanel(session), "Jobs");
    bottom_->addTab(panels_[Panel::Log] = new LazyPage([&session] { return makeLogPanel(session); }), "Log");
    connect(bottom_, &QTabWidget::tabBarClicked, this, &MainWindow::makeRoomAtBottom);
    bottom_->setCornerWidget(makeStatusCorner(session, panes(), [this](Panel panel) { showPanel(panel); }));

    for (const auto& [glyph, name, id] : {std::tuple{Icon::Camera, "Save picture", ActionId::SavePicture},
                                          {Icon::Export, "Export", ActionId::Export}}) {
        const auto trigger = [this, action = id] { findAction(menus(), action).trigger(); };
        viewArea_->addTool(wordButton(glyph, name, name, trigger));
    }
    viewArea_->addTool(results_->makeSaveButton());

    auto* middle = new QWidget;
    QBoxLayout* middleColumn = column(middle);
    middleColumn->addWidget(pathBar_);
    middleColumn->addWidget(deriveBar_);
    middleColumn->addWidget(makeSlowNotice(session.engine()));
    middleColumn->addWidget(makeDifferencesPanel(session, viewArea_), 1);
    rows_ = new QSplitter(Qt::Vertical);
    rows_->addWidget(middle);
    rows_->addWidget(bottom_);
    rows_->setStretchFactor(0, 1);
    rows_->setChildrenCollapsible(false);
    bottom_->setMinimumHeight(bottom_->tabBar()->sizeHint().height());
    rows_->setSizes({698, 80});
    columns_ = new QSplitter;
    for (QWidget* part : std::initializer_list<QWidget*>{treePanel_, rows_, side_}) columns_->addWidget(part);
    columns_->setStretchFactor(1, 1);
    columns_->setChildrenCollapsible(false);
    treePanel_->setMinimumWidth(170);

    welcome_ =
        new WelcomePage([this] { askForFiles(); }, [this] { openDemo(); }, [this] { askForRemoteFiles(); },
                        [this](const QString& file) { openFiles({file}); });
    setCentralWidget(new QWidget);
    QBoxLayout* centre = column(centralWidget());
    centre->addWidget(recoveryBanner_);
    centre->addWidget(stateBanner_);
    centre->addWidget(makeHostBars(session.hosts(), HostBarsPlace::Window));
    centre->addWidget(makeEditBars(session, *editing_));
    centre->addLayout(pages_ = new QStackedLayout, 1);
    pages_->addWidget(welcome_);
    pages_->addWidget(columns_);
}

void MainWindow::restore() {
    resize(1280, 800);
    if (!settings_) return;
    const QSize room = screen()->availableSize();
    resize((room * 0.7).expandedTo(size()).boundedTo(room));
    restoreGeometry(settings_->value("geometry").toByteArray());
    columnsSized_ = columns_->restoreState(settings_->value("columns").toByteArray());
    rows_->restoreState(settings_->value("rows").toByteArray());
    session_->setReversedAxes(settings_->value("reversedAxes").toBool());
    setRecent(settings_->value("recent").toStringList());
    panes().setCarrying(settings_->value("carrying").toBool());
    side_->setCurrentIndex(settings_->value("sidePanel").toInt());
    bottom_->setCurrentIndex(settings_->value("bottomPanel").toInt());
    if (settings_->value("treeHidden").toBool()) treePanel_->hide();
    if (settings_->value("sideHidden").toBool()) side_->hide();
    if (settings_->value("bottomHidden").toBool()) bottom_->hide();
    results_->offerRecovered(*recoveryBanner_);
}

void MainWindow::remember() {
    if (!settings_) return;
    settings_->setValue("geometry", saveGeometry());
    settings_->setValue("columns", columns_->saveState());
    settings_->setValue("rows", rows_->saveState());
    settings_->setValue("reversedAxes", session_->reversedAxes());
    settings_->setValue("carrying", panes().isCarrying());
    settings_->setValue("sidePanel", side_->currentIndex());
    settings_->setValue("bottomPanel", bottom_->currentIndex());
    settings_->setValue("treeHidden", treePanel_->isHidden());
    settings_->setValue("sideHidden", side_->isHidden());
    settings_->setValue("bottomHidden", bottom_->isHidden());
    keeper_->remember();
}

// If two panes show different arrays, those are compared. Otherwise the Compare form asks for the reference.
void MainWindow::compareSideBySide() {
    std::vector<Subject> shown;
    for (const Pane* pane : panes().all()) {
        const Subject* subject = pane->subject();
        const bool isOperand = subject && subject->hasValues() && !pane->showsDifference();
        if (isOperand && (shown.empty() || shown[0].source != subject->source)) shown.push_back(*subject);
    }
    if (shown.size() > 1) return panes().compare(shown[0], shown[1]);
    showForm(Operation::Compare).findChild<QWidget*>("Reference")->setFocus();
}

QWidget* MainWindow::showPanel(Panel panel) {
    QWidget* page = panels_.at(panel);
    QTabWidget* tabs = side_->indexOf(page) >= 0 ? side_ : bottom_;
    pages_->setCurrentWidget(columns_);
    tabs->setCurrentWidget(page);
    tabs->show();
    if (tabs == bottom_) makeRoomAtBottom();
    return page;
}

void MainWindow::focusArea(int step) {
    std::vector<QWidget*> areas{treePanel_, &panes().active(), side_, bottom_};
    std::erase_if(areas, [](const QWidget* area) { return !area->isVisible(); });
    if (areas.empty()) return;
    const QWidget* focused = pathBar_->isAncestorOf(focusWidget()) || viewArea_->isAncestorOf(focusWidget())
                                 ? &panes().active()
                                 : focusWidget();
    const auto now =
        std::ranges::find_if(areas, [=](const QWidget* area) { return area->isAncestorOf(focused); });
    const std::ptrdiff_t next = now == areas.end() ? 0 : now - areas.begin() + step + std::ssize(areas);
    setAttribute(Qt::WA_KeyboardFocusChange); // Only then does the style show where the focus is.
    areas[static_cast<std::size_t>(next) % areas.size()]->setFocus(Qt::ShortcutFocusReason);
}

void MainWindow::makeRoomAtBottom() {
    constexpr int kReadableHeight = 180;
    if (bottom_->height() < kReadableHeight)
        rows_->setSizes({rows_->height() - kReadableHeight, kReadableHeight});
}

Form& MainWindow::showForm(Operation operation) {
    showPanel(Panel::Operations);
    return operations_->choose(operation);
}

bool MainWindow::settle(QDeadlineTimer deadline) {
    const auto isCalm = [this] { return !session_->engine().busy() && panes().isDrawn(); };
    // Laying out and painting what has arrived may ask for more.
    for (int calmRounds = 0; calmRounds < 3; calmRounds = isCalm() ? calmRounds + 1 : 0) {
        if (deadline.hasExpired()) return false;
        QApplication::processEvents(isCalm() ? QEventLoop::AllEvents : QEventLoop::WaitForMoreEvents);
        QApplication::sendPostedEvents(nullptr, QEvent::DeferredDelete);
        // Each round of layout requests passes a change of size up by one widget.
        constexpr int kDeepestNesting = 12;
        for (int level = 0; level < kDeepestNesting; ++level)
            QApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
    }
    return true;
}

bool MainWindow::focusNextPrevChild(bool next) {
    const std::vector<QWidget*> stops = tabStopsIn(*this);
    const auto now = std::ranges::find(stops, focusWidget());
    if (now == stops.end()) return QMainWindow::focusNextPrevChild(next);
    const auto after = static_cast<std::size_t>(now - stops.begin()) + (next ? 1 : stops.size() - 1);
    setAttribute(Qt::WA_KeyboardFocusChange);
    stops[after % stops.size()]->setFocus(next ? Qt::TabFocusReason : Qt::BacktabFocusReason);
    for (QWidget* above = focusWidget(); above != nullptr; above = above->parentWidget()) {
        if (auto* area = qobject_cast<QScrollArea*>(above)) area->ensureWidgetVisible(focusWidget());
    }
    return true;
}

// Only now is the size known. Unless the user has set them, the side columns take a share of it.
void MainWindow::showEvent(QShowEvent* /*event*/) {
    if (std::exchange(columnsSized_, true)) return;
    const int tree = std::clamp(width() * 7 / 32, 190, 440);
    const int side = std::clamp(width() / 6, 300, 440);
    columns_->setSizes({tree, width() - tree - side, side});
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (mayClose_ || !(editing_->wouldLose() || results_->wouldLose({}))) return remember();
    event->ignore();
    const auto closeNow = [this] {
        mayClose_ = true;
        close();
    };
    editing_->askBeforeLosing({}, [=, this] { results_->askBeforeLosing({}, closeNow); });
}

} // namespace h5prism::ui
