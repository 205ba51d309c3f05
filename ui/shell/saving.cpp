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
#include "ui/widgets/questions.hpp"
#include "ui/widgets/text.hpp"

#include <QMessageBox>

namespace h5prism::ui {
namespace {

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
        protocol::ExportRequest request{.source = shown.rows ? shown.rows->source
                                                             : session.subject()->sliced(shown.selection),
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

} // namespace h5prism::ui
