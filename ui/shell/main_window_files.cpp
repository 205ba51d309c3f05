// The part of MainWindow that opens and closes files and states, and keeps the list of recent ones.

#include "engine/protocol/demo.hpp"
#include "engine/protocol/scratch.hpp"
#include "ui/session/edits.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/session/job_list.hpp"
#include "ui/shell/editing.hpp"
#include "ui/shell/main_window.hpp"
#include "ui/shell/open_files.hpp"
#include "ui/shell/results.hpp"
#include "ui/shell/state_file.hpp"
#include "ui/shell/state_keeper.hpp"
#include "ui/shell/view_area.hpp"
#include "ui/shell/welcome_page.hpp"
#include "ui/tree/tree_panel.hpp"
#include "ui/widgets/file_dialogs.hpp"
#include "ui/widgets/text.hpp"

#include <QDragEnterEvent>
#include <QFileInfo>
#include <QMimeData>
#include <QSettings>
#include <QSplitter>
#include <QStackedLayout>

namespace h5prism::ui {
namespace {

constexpr qsizetype kRecentFiles = 10;

QStringList droppedFiles(const QMimeData& data) {
    QStringList files;
    for (const QUrl& url : data.urls()) {
        if (url.isLocalFile()) files.append(url.toLocalFile());
        // Only a web address spells its name with percent signs.
        const bool isWeb = url.scheme().startsWith("http");
        const QString name =
            isWeb ? url.toString(QUrl::FullyEncoded) : QUrl::fromPercentEncoding(url.toEncoded());
        if (isRemote(name.toStdString())) files.append(name);
    }
    return files;
}

} // namespace

void MainWindow::setRecent(const QStringList& files) {
    if (files == recent_) return;
    recent_ = files;
    welcome_->setRecent(files);
    if (settings_) settings_->setValue("recent", files);
}

void MainWindow::noteRecent(const std::string& file) {
    QStringList files = recent_;
    files.removeAll(toText(file));
    files.prepend(toText(file));
    setRecent(files.mid(0, kRecentFiles));
}

void MainWindow::noteSubject() {
    const Subject* subject = session_->subject();
    const std::string file = subject ? homeFileOf(subject->source) : std::string();
    if (!file.empty() && !protocol::isScratchFile(file)) noteRecent(file);
}

void MainWindow::open(const std::vector<Source>& sources) {
    if (sources.empty()) return;
    const auto state = std::ranges::find_if(sources, isStateFile, &Source::file);
    if (state != sources.end()) openState(state->file);
    else navigator().open(sources[0]);
    for (const Source& source : sources) {
        if (!isStateFile(source.file)) files_->add(source);
    }
    emit panes().moved(); // The later files may share the name of the first.
    treePanel_->setFocus();
}

void MainWindow::reopen() { keeper_->reopen(); }

void MainWindow::openState(const std::string& file) try {
    keeper_->open(file);
    noteRecent(keeper_->file());
} catch (const Error& error) {
    keeper_->report(error);
}

void MainWindow::askToSaveState() {
    // If the state is saved beside the data, its relative names still work when the folder is moved.
    const std::string beside = session_->files().empty() ? std::string() : session_->files()[0];
    const bool hasFolder = !beside.empty() && !isRemote(beside) && !protocol::isScratchFile(beside);
    QString proposal = hasFolder ? QFileInfo(toText(beside)).path() + "/work" : "work";
    if (isStateFile(keeper_->file())) proposal = toText(keeper_->file()).section('.', 0, -2);
    askWhereToSave(this, "Save the state of the window", proposal, {"h5prism state (*.h5prism)"}, true,
                   [this](const QString& chosen) {
                       if (keeper_->save(chosen.toStdString())) noteRecent(keeper_->file());
                   });
}

void MainWindow::openFiles(const QStringList& files) {
    std::vector<Source> sources;
    for (const QString& file : files) sources.push_back({file.toStdString()});
    open(sources);
}

QString MainWindow::recentFolder() const {
    const auto local =
        std::ranges::find_if(recent_, [](const QString& file) { return !isRemote(file.toStdString()); });
    return local == recent_.end() ? QString() : QFileInfo(*local).path();
}

void MainWindow::askForFiles() {
    askForFilesToOpen(this, recentFolder(), [this](const QStringList& files) { openFiles(files); });
}

void MainWindow::openDemo() {
    viewArea_->prefer(ViewId::Sums);
    if (!demo_.file.empty()) return open({demo_});
    const protocol::DemoRequest request{session_->engine().newScratchFile("demo")};
    pages_->setCurrentWidget(columns_);
    Pane& pane = panes().active();
    pane.expect("Generating the demo…");
    session_->jobs().start("Generate the demo", {}, request, &pane,
                           [this, &pane, file = request.file](const Outcome<protocol::DemoReply>& outcome) {
                               panes().activate(pane);
                               if (!outcome) return pane.showFailure(outcome.failure, {file});
                               demo_ = outcome.reply->showpiece;
                               open({demo_});
                           });
}

void MainWindow::forgetFile(const std::string& file) {
    panes().forget(file);
    files_->remove(file);
    results_->discard(file);
    emit panes().moved();
}

void MainWindow::closeFile(const std::string& file) {
    editing_->askBeforeLosing(file, [=, this] {
        session_->edits().stop(file);
        results_->askBeforeLosing(file, [=, this] { forgetFile(file); });
    });
}

void MainWindow::closeAllFiles() {
    for (const std::string& file : std::vector(session_->files())) closeFile(file);
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    if (droppedFiles(*event->mimeData()).isEmpty()) return;
    event->setDropAction(Qt::CopyAction); // After a move, a file manager would delete the file.
    event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
    openFiles(droppedFiles(*event->mimeData()));
    event->setDropAction(Qt::CopyAction);
    event->accept();
}

} // namespace h5prism::ui
