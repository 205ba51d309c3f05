#include "app/window/options.hpp"
#include "engine/core/error.hpp"
#include "engine/core/url.hpp"
#include "ui/session/hosts.hpp"
#include "ui/session/log_model.hpp"
#include "ui/shell/figure.hpp"
#include "ui/shell/figure_file.hpp"
#include "ui/shell/main_window.hpp"
#include "ui/shell/picture_file.hpp"
#include "ui/shell/state_file.hpp"
#include "ui/shell/state_keeper.hpp"
#include "ui/shell/view_area.hpp"
#include "ui/views/all_views.hpp"
#include "ui/widgets/text.hpp"

#include <QApplication>
#include <QFile>
#include <QLoggingCategory>
#include <QSettings>

#include <iostream>

namespace {

using namespace h5prism;
using window::Options;

constexpr int kExitError = 2;

void say(const QString& problem) {
    std::cerr << "h5prism: " << ui::oneLine(withoutSecrets(problem.toStdString())).toStdString() << '\n';
}

int fail(const QString& problem) {
    say(problem);
    return kExitError;
}

/// Throws unless every pane shows its source, and the active one does so in the view that was asked for.
void checkViews(const ui::MainWindow& window, const Options& options) {
    for (const ui::Pane* pane : window.panes().all()) {
        if (pane->failure().status != Status::Ok) throw pane->failure().error();
    }
    const ui::View* view = window.viewArea().current();
    if (options.view && (view == nullptr || view->id() != options.view)) {
        throw Error(Status::InvalidArgument,
                    "The " + ui::viewName(*options.view).toLower().toStdString() +
                        " view cannot show this source; name a dataset that fits it");
    }
}

int saveScreenshot(ui::MainWindow& window, const Options& options) {
    window.settle();
    const QByteArray picture = ui::encodePicture(window.grab().toImage(), options.screenshot);
    QFile file(options.screenshot);
    if (!file.open(QIODevice::WriteOnly) || file.write(picture) != picture.size() || !file.flush())
        return fail("Cannot write '" + options.screenshot + "': " + file.errorString());
    checkViews(window, options);
    return 0;
}

/// A small dataset opens in the Table view, which makes no figure. This switches to the best view that does.
void turnToPicture(ui::Pane& pane) {
    if (pane.current() == nullptr || ui::makesFigure(pane.current()->id())) return;
    const auto fit = [&](const ui::View* view) {
        return ui::makesFigure(view->id()) ? view->fit(*pane.subject()) : 0;
    };
    pane.choose(std::ranges::max(pane.offered(), {}, fit)->id());
}

int saveFigure(ui::MainWindow& window, const Options& options) {
    const ui::FigureSettings settings = options.figure.appliedTo(window.keeper().figureSettings());
    window.settle();
    if (!options.view && !window.panes().isSplit()) turnToPicture(window.panes().active());
    checkViews(window, options);
    ui::Figure figure(window.session(), window.panes(), settings);
    const auto draw = [&] {
        do window.settle();
        while (!figure.isDrawn());
        figure.check();
    };
    draw();
    const std::vector<ui::Relabel> texts = figure.texts();
    for (const auto& [kind, text] : options.figure.texts) {
        const auto first = std::ranges::find(texts, kind, &ui::Relabel::kind);
        if (first == texts.end()) return fail("This figure has no colour bar for --bar-label");
        figure.relabel({kind, first->automatic, text});
    }
    draw();
    ui::writeFigure(figure, options.figure.file);
    // Print the warnings, which say for example why some values could not be read.
    for (const ui::LogModel::Line& line : window.session().log().lines()) {
        if (line.level >= LogLevel::Warning) say(line.message);
    }
    return 0;
}

/// With nobody to answer, a connection that would wait for the user ends.
void refuseQuestions(ui::Hosts& hosts) {
    QObject::connect(&hosts, &ui::Hosts::changed, &hosts, [&hosts](const std::string& host) {
        const ui::Hosts::Connection& connection = hosts.all().at(host);
        if (connection.prompt && connection.prompt->kind != protocol::HostPrompt::Kind::Notice)
            say(ui::toText("Nobody can answer " + host + ", which asks: " + connection.prompt->text));
        else if (hosts.isIn(host, ui::Hosts::Phase::NeedsEngine) || hosts.isIn(host, ui::Hosts::Phase::Lost))
            say(ui::toText(connection.state.message));
        else return;
        hosts.disconnectFrom(std::string(host));
    });
}

int runWindow(const Options& options, char** argv) {
    const bool interactive = options.isInteractive();
    const bool hasDisplay =
        !qEnvironmentVariableIsEmpty("DISPLAY") || !qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY");
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM") && (!hasDisplay || !options.figure.file.empty())) {
        if (interactive) return fail("There is no display. Use h5prism-cli, --figure or --screenshot.");
        qputenv("QT_QPA_PLATFORM", "offscreen");
    }
    // Qt warns of each window hint that it cannot pass on without a display.
    if (!interactive) QLoggingCategory::setFilterRules("default.warning=false");
    int argc = 1;
    const QApplication application(argc, argv);
    QApplication::setApplicationName("h5prism");
    QApplication::setApplicationVersion(H5PRISM_VERSION);
    QApplication::setDesktopFileName("h5prism");

    ui::MainWindow window(interactive ? std::make_unique<QSettings>("h5prism", "h5prism") : nullptr);
    if (options.theme) ui::applyTheme(*options.theme);
    if (options.size.isValid()) window.resize(options.size);
    window.session().engine().setDefaultSettings({.device = options.device});
    // With nobody to read the window's notice, a state that cannot be opened is the program's error.
    for (const Source& source : options.sources) {
        if (interactive || !ui::isStateFile(source.file)) continue;
        if (!ui::readWorkspace(source.file).remoteFiles().empty() && !options.connects)
            throw Error(Status::NotAllowed,
                        "'" + source.file + "' names remote files; add --connect to read them");
    }
    window.keeper().connectsUnasked = options.connects;
    if (!interactive) refuseQuestions(window.session().hosts());
    window.open(options.sources);
    if (options.sources.empty() && !options.demo && !options.empty) window.reopen();
    if (options.demo) window.openDemo();
    if (options.view) window.viewArea().prefer(options.view);
    window.show();
    if (options.panel) window.showPanel(*options.panel);
    if (options.operation) window.showForm(*options.operation);
    if (interactive) return QApplication::exec();
    return options.figure.file.empty() ? saveScreenshot(window, options) : saveFigure(window, options);
}

} // namespace

int main(int argc, char** argv) try {
    const Options options = window::parseOptions(argc, argv);
    if (options.onlyPrint.empty()) return runWindow(options, argv);
    std::cout << options.onlyPrint;
    return 0;
} catch (...) {
    return fail(currentError().what());
}
