#include "ui/shell/saving.hpp"

#include "engine/core/error.hpp"
#include "engine/protocol/browse.hpp"
#include "engine/protocol/convert.hpp"
#include "engine/protocol/views.hpp"
#include "ui/session/job_list.hpp"
#include "ui/session/log_model.hpp"
#include "ui/shell/picture_file.hpp"
#include "ui/views/view.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/file_dialogs.hpp"
#include "ui/widgets/text.hpp"

#include <QFile>
#include <QMessageBox>
#include <QPushButton>
#include <QRegularExpression>

namespace h5prism::ui {
namespace {

QString fileStem(const QString& name) {
    return QString(name).replace(QRegularExpression("[^\\w-]+"), "_").left(80);
}

QMessageBox& tell(QWidget* window, const QString& text, QMessageBox::StandardButton button) {
    auto* box = new QMessageBox(QMessageBox::NoIcon, "h5prism", {}, button, window);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText(text);
    box->setDefaultButton(button);
    QMetaObject::invokeMethod(box, [box] { box->open(); }, Qt::QueuedConnection);
    return *box;
}

QMessageBox& ask(QWidget* window, const QString& question, const QString& detail, const QString& deed,
                 const std::function<void()>& act) {
    QMessageBox& box = tell(window, question + "\n\n" + detail, QMessageBox::Cancel);
    // Queued, so that the box has closed by then.
    QObject::connect(box.addButton(deed, QMessageBox::DestructiveRole), &QPushButton::clicked, window, act,
                     Qt::QueuedConnection);
    return box;
}

QString exportTitle(const std::string& file) { return "Export " + oneLine(file).section('/', -1); }

void exportDrawing(Session& session, QWidget* window, const protocol::ExportDrawingRequest& request) {
    session.jobs().start(exportTitle(request.file), {}, request, window, [=, &session](const auto& outcome) {
        if (outcome.failure.status == Status::AlreadyExists && !request.replace) {
            ask(window, "Replace what is there?", oneLine(outcome.failure.message), "Replace",
                [=, &session] { exportDrawing(session, window, {request.drawing, request.file, true}); });
        }
        if (!outcome) return;
        for (const std::string& file : outcome.reply->files)
            session.log().add(LogLevel::Info, "Wrote '" + file + "'");
        for (const std::string& note : outcome.reply->notes) session.log().add(LogLevel::Info, note);
    });
}

} // namespace

void exportValues(Session& session, View& view) {
    const Shown shown = view.shown();
    QWidget* window = view.window();
    const QString stem = fileStem(session.subject()->name());
    QStringList filters{"Comma-separated values (*.csv)", "NumPy array (*.npy)"};
    if (shown.wholeElements) {
        protocol::ExportRequest request{.source = session.subject()->sliced(shown.selection),
                                        .options = {.replace = true}};
        if (shown.cuts[0].transposed) request.options.permute = {1, 0};
        return askWhereToSave(window, "Export what is shown", stem, filters, true,
                              [=, &session](const QString& path) mutable {
                                  request.file = path.toStdString();
                                  session.jobs().start(exportTitle(request.file),
                                                       commandLine(request, session.engine().settings()),
                                                       request, &session, [](const auto&) {});
                              });
    }
    const Drawing drawing = drawingOf(shown);
    const bool oneFile = drawing.curveAxis || drawing.x || drawing.cuts.size() == 1;
    filters << "HDF5 file (*.h5)";
    askWhereToSave(window, oneFile ? "Export what is shown" : "Export each array that is shown", stem,
                   filters, oneFile, [=, &session](const QString& path) {
                       // The dialog asked only about the name that was typed.
                       exportDrawing(session, window, {drawing, path.toStdString(), oneFile});
                   });
}

void savePicture(Session& session, View& view) {
    askWhereToSave(view.window(), "Save picture", fileStem(session.subject()->name()),
                   {"PNG image (*.png)", "PDF document (*.pdf)"}, true,
                   [&session, window = view.window(), picture = view.picture()](const QString& path) {
                       try {
                           writeFile(path, encodePicture(picture, path), session.log());
                       } catch (const Error& error) {
                           session.log().add(LogLevel::Error, error.what(), error.status());
                           tell(window, oneLine(error.what()), QMessageBox::Close);
                       }
                   });
}

Results::Results(Session& session, QWidget* window) : session_(session), window_(window) {
    connect(&session_, &Session::resultMade, this, [this](const Source& result, const QString& title) {
        results_[result.file] = {result.path, title};
    });
}

QWidget* Results::makeSaveButton() {
    QPushButton* button = pushButton("Save result…", [this] { save(session_.subject()->source.file); });
    button->hide();
    connect(&session_, &Session::subjectChanged, button,
            [=, this] { button->setVisible(session_.subject() && holds(session_.subject()->source.file)); });
    return button;
}

void Results::save(const std::string& file) {
    const std::string path = results_.at(file).path;
    // A file that exists is added to, never replaced.
    askWhereToSave(window_, "Save the result in a new file, or add it to one",
                   fileStem(toText(path.substr(1))), {"HDF5 file (*.h5)"}, false,
                   [=, this](const QString& chosen) { write({file, path}, {chosen.toStdString(), path}); });
}

void Results::write(const Source& result, const Destination& destination) {
    const protocol::SaveRequest request{result, destination};
    session_.jobs().start("Save " + oneLine(destination.file).section('/', -1), {}, request, this,
                          [=, this](const auto& outcome) {
                              if (outcome && holds(result.file)) results_[result.file].saved = true;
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
    if (results_.erase(file) > 0) QFile::remove(toText(file));
}

std::vector<std::string> Results::unsaved(const std::string& file) const {
    std::vector<std::string> found;
    for (const auto& [name, result] : results_) {
        if (!result.saved && (file.empty() || file == name)) found.push_back(name);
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
