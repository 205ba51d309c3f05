#include "ui/shell/results.hpp"

#include "engine/protocol/convert.hpp"
#include "ui/session/host_dialogs.hpp"
#include "ui/session/job_list.hpp"
#include "ui/shell/open_files.hpp"
#include "ui/widgets/banner.hpp"
#include "ui/widgets/file_dialogs.hpp"
#include "ui/widgets/questions.hpp"
#include "ui/widgets/text.hpp"

#include <QJsonDocument>
#include <QJsonObject>
#include <QPushButton>

#include <exception>

namespace h5prism::ui {
namespace {

struct NotedResult {
    Source source;
    QString title;
    QString command;
};

std::string noteFor(const NotedResult& result) {
    const QJsonObject note{
        {"path", toText(result.source.path)}, {"title", result.title}, {"command", result.command}};
    return QJsonDocument(note).toJson().toStdString();
}

NotedResult readNote(const protocol::KeptFile& kept) {
    const QJsonObject note = QJsonDocument::fromJson(QByteArray::fromStdString(kept.note)).object();
    // A power cut may leave a note empty. The file is named after its result, as in "sum-1.h5".
    const QString name = toText(kept.file).section('/', -1).section('-', 0, -2);
    return {{kept.file, note.value("path").toString('/' + name).toStdString()},
            oneLine(note.value("title").toString(name).toStdString()),
            note.value("command").toString()};
}

} // namespace

Results::Results(Session& session, QWidget* window) : session_(session), window_(window) {
    connect(&session_, &Session::resultMade, this,
            [this](const Source& result, const QString& title, const QString& command) {
                results_[result.file] = {result.path, title};
                if (!isRemote(result.file))
                    protocol::keepAfterCrash(result.file, noteFor({result, title, command}));
            });
}

Results::~Results() {
    // An exception that ends the program is a crash too: nobody agreed to lose them.
    if (std::uncaught_exceptions() > 0) return;
    for (const auto& each : results_) protocol::stopKeeping(each.first);
}

void Results::offerRecovered(Banner& banner) {
    claimed_ = protocol::ScratchFolder::claimAbandoned();
    std::vector<NotedResult> found;
    QStringList titles;
    for (const auto& folder : claimed_) {
        for (const protocol::KeptFile& kept : folder->keptFiles())
            titles << "“" + found.emplace_back(readNote(kept)).title + "”";
    }
    if (found.empty()) return;
    const auto restore = [this, found] {
        for (const NotedResult& each : found) emit session_.resultMade(each.source, each.title, each.command);
        session_.open(found.back().source);
    };
    const auto discardAll = [this, found] {
        for (const NotedResult& each : found) protocol::stopKeeping(each.source.file);
        claimed_.clear();
    };
    const QString count =
        found.size() == 1 ? "an unsaved result" : QString("%1 unsaved results").arg(found.size());
    banner.present(
        "A window that did not close properly left " + count + ": " + titles.join(", ").left(300) + '.',
        Tone::Normal,
        {{"Restore", restore}, {"Discard", discardAll}, {"Ask next time", [this] { claimed_.clear(); }}});
}

std::optional<std::string> Results::savedAs(const std::string& file) const {
    return holds(file) ? results_.at(file).savedAs : std::nullopt;
}

std::vector<std::string> Results::files() const {
    std::vector<std::string> names;
    names.reserve(results_.size());
    for (const auto& each : results_) names.push_back(each.first);
    return names;
}

QWidget* Results::makeSaveButton() {
    QPushButton* button = pushButton("Save result…", [this] { save(session_.subject()->source.file); });
    button->hide();
    connect(&session_, &Session::subjectChanged, button,
            [=, this] { button->setVisible(session_.subject() && holds(session_.subject()->source.file)); });
    return button;
}

void Results::save(const std::string& file) {
    askAndWrite({file, results_.at(file).path}, results_.at(file).path);
}

void Results::saveValues(const Subject& expression) {
    askAndWrite(expression.source,
                '/' + (expression.givenName.isEmpty() ? "values" : expression.givenName.toStdString()));
}

void Results::askAndWrite(const Source& source, const std::string& path) {
    // A file that exists is added to, never replaced.
    std::string folder;
    if (const std::string host = hostOfSource(source); !host.empty()) {
        const auto beside = std::ranges::find(session_.files(), host, protocol::hostOf);
        folder = beside == session_.files().end() ? protocol::nameOn(host, protocol::kHomeOnHost)
                                                  : folderOf(*beside);
    }
    const WriteQuestion question{"Save the result in a new file, or add it to one",
                                 folder + fileStem(toText(path.substr(1))).toStdString(), "h5"};
    askWhereToWrite(session_, window_, question,
                    [=, this](const std::string& chosen) { write(source, {chosen, path}); });
}

void Results::write(const Source& result, const Destination& destination) {
    const protocol::SaveRequest request{result, destination};
    session_.jobs().start("Save " + oneLine(destination.file).section('/', -1), {}, request, this,
                          [=, this](const auto& outcome) {
                              if (outcome && holds(result.file)) {
                                  results_[result.file].savedAs = absoluteName(destination.file);
                                  protocol::stopKeeping(result.file);
                              }
                              if (outcome.failure.status != Status::AlreadyExists || destination.replace)
                                  return;
                              ask(window_, "Replace " + oneLine(destination.path) + "?",
                                  oneLine(destination.file) +
                                      " has an object of that name already. Its other objects are kept.",
                                  "Replace",
                                  [=, this] { write(result, {destination.file, destination.path, true}); });
                          });
}

void Results::discard(const std::string& file) {
    if (results_.erase(file) == 0) return;
    protocol::stopKeeping(file);
    session_.engine().removeScratchFile(file);
}

std::vector<std::string> Results::unsaved(const std::string& file) const {
    std::vector<std::string> found;
    for (const auto& [name, result] : results_) {
        if (!result.savedAs && (file.empty() || file == name)) found.push_back(name);
    }
    return found;
}

bool Results::wouldLose(const std::string& file) const {
    return !unsaved(file).empty() || (file.empty() && session_.jobs().running() > 0);
}

void Results::askBeforeLosing(const std::string& file, const std::function<void()>& close) {
    if (!wouldLose(file)) return close();
    const std::vector<std::string> files = unsaved(file);
    if (files.empty()) {
        ask(window_, "A job is still running.", "Closing the window stops it.", "Stop and close", close);
        return;
    }
    QStringList names;
    for (const std::string& each : files) names.append("“" + results_[each].title + "”");
    QMessageBox& box = ask(window_,
                           files.size() == 1 ? "A result is not saved."
                                             : QString("%1 results are not saved.").arg(files.size()),
                           "Closing discards " + names.join(", ").left(300) + '.', "Discard", close);
    connect(box.addButton("Save…", QMessageBox::AcceptRole), &QPushButton::clicked, this,
            [this, first = files[0]] { save(first); });
}

} // namespace h5prism::ui
