#include "engine/core/error.hpp"
#include "ui/shell/main_window.hpp"
#include "ui/shell/picture_file.hpp"
#include "ui/shell/state_file.hpp"
#include "ui/shell/view_area.hpp"
#include "ui/theme/theme.hpp"
#include "ui/widgets/text.hpp"

#include <QApplication>
#include <QFile>
#include <QLoggingCategory>
#include <QSettings>

#include <getopt.h>

#include <array>
#include <iostream>
#include <map>

namespace {

using namespace h5prism;

constexpr int kExitError = 2;
constexpr const char* kUsage = R"(Inspect and compute on HDF5 files.

Usage: h5prism [SOURCE... | STATE.h5prism] [OPTIONS]

  SOURCE                FILE or FILE::/path, perhaps with struct fields and a NumPy slice
  STATE.h5prism         A saved state. With no source, the window reopens as it was left
  --empty               Start with no file open
  --view VIEW           table, struct, plot, image or sums (default: the most telling)
  --panel PANEL         statistics, sum, convert, contract, compare, devices or log
  --demo                Generate the demo file and show its sums
  --device DEVICE       auto, cpu, gpu or gpu:N
  --theme THEME         light or dark (default: as the desktop)
  --size WxH            The size of the window
  --screenshot OUT.png  Save the window once its view is drawn, and exit; needs no display
  --version, --help

Examples:
  h5prism run.h5
  h5prism 'run.h5::/events/pos/x[1000:2000]' --view plot
  h5prism cube.h5::/x --view sums --screenshot sums.png
)";

struct Options {
    std::vector<Source> sources;
    std::optional<ui::ViewId> view;
    std::optional<ui::Panel> panel;
    std::optional<ui::Operation> operation;
    bool demo = false;
    bool empty = false;
    DeviceChoice device;
    std::optional<ui::Theme> theme;
    QSize size;
    QString screenshot;
    const char* onlyPrint = nullptr;
};

void require(bool condition, const char* problem) {
    if (!condition) throw Error(Status::InvalidArgument, problem);
}

void readPanel(const QString& word, Options& options) {
    const std::map<QString, ui::Panel> panels{
        {"statistics", ui::Panel::Statistics}, {"devices", ui::Panel::Devices}, {"log", ui::Panel::Log}};
    const std::map<QString, ui::Operation> operations{{"sum", ui::Operation::Sum},
                                                      {"convert", ui::Operation::Convert},
                                                      {"contract", ui::Operation::Contract},
                                                      {"compare", ui::Operation::Compare}};
    require(panels.contains(word) || operations.contains(word),
            "--panel takes statistics, sum, convert, contract, compare, devices or log");
    if (panels.contains(word)) options.panel = panels.at(word);
    else options.operation = operations.at(word);
}

// Qt's parser would decode the arguments, and names are bytes.
Options parseOptions(int argc, char** argv) {
    const std::array<option, 11> known{{{"empty", no_argument, nullptr, 'e'},
                                        {"view", required_argument, nullptr, 'v'},
                                        {"panel", required_argument, nullptr, 'p'},
                                        {"demo", no_argument, nullptr, 'm'},
                                        {"device", required_argument, nullptr, 'd'},
                                        {"theme", required_argument, nullptr, 't'},
                                        {"size", required_argument, nullptr, 'z'},
                                        {"screenshot", required_argument, nullptr, 's'},
                                        {"version", no_argument, nullptr, 'V'},
                                        {"help", no_argument, nullptr, 'h'},
                                        {}}};
    Options options;
    for (int key = 0; (key = getopt_long(argc, argv, "h", known.data(), nullptr)) != -1;) {
        const QString value = optarg;
        switch (key) {
        case 'v':
            options.view = ui::viewNamed(value);
            require(options.view && options.view != ui::ViewId::Contents,
                    "--view takes table, struct, plot, image or sums");
            break;
        case 'p': readPanel(value, options); break;
        case 't':
            require(value == "light" || value == "dark", "--theme takes light or dark");
            options.theme = value == "dark" ? ui::Theme::Dark : ui::Theme::Light;
            break;
        case 'z':
            options.size = {value.section('x', 0, 0).toInt(), value.section('x', 1).toInt()};
            require(!options.size.isEmpty() && options.size.boundedTo({16384, 16384}) == options.size,
                    "--size takes a width and a height up to 16384, such as 1280x800");
            break;
        case 'e': options.empty = true; break;
        case 'm': options.demo = true; break;
        case 'd': options.device = parseDeviceChoice(optarg); break;
        case 's': options.screenshot = value; break;
        case 'V': options.onlyPrint = "h5prism " H5PRISM_VERSION "\n"; break;
        case 'h': options.onlyPrint = kUsage; break;
        default: require(false, "See h5prism --help");
        }
    }
    for (int i = optind; i < argc; ++i) options.sources.push_back(Source::parse(argv[i]));
    return options;
}

int fail(const QString& problem) {
    std::cerr << "h5prism: " << ui::oneLine(problem.toStdString()).toStdString() << '\n';
    return kExitError;
}

int saveScreenshot(ui::MainWindow& window, const Options& options) {
    window.settle();
    const QByteArray picture = ui::encodePicture(window.grab().toImage(), options.screenshot);
    QFile file(options.screenshot);
    if (!file.open(QIODevice::WriteOnly) || file.write(picture) != picture.size() || !file.flush())
        return fail("Cannot write '" + options.screenshot + "': " + file.errorString());
    const ui::ViewArea& area = window.viewArea();
    for (const ui::Pane* pane : window.panes().all()) {
        if (pane->failure().status != Status::Ok) return fail(ui::toText(pane->failure().message));
    }
    if (options.view && (!area.current() || area.current()->id() != options.view))
        return fail("The " + ui::viewName(*options.view).toLower() +
                    " view cannot show this source; name a dataset that fits it");
    return 0;
}

int runWindow(const Options& options, char** argv) {
    const bool interactive = options.screenshot.isEmpty();
    if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY") &&
        qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) {
        if (interactive) return fail("There is no display. Use h5prism-cli, or --screenshot.");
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
    window.session().engine().setSettings({.device = options.device});
    // With nobody to read the window's notice, a state that cannot be opened is the program's error.
    for (const Source& source : options.sources) {
        if (!interactive && ui::isStateFile(source.file)) std::ignore = ui::readWorkspace(source.file);
    }
    window.open(options.sources);
    if (options.sources.empty() && !options.demo && !options.empty) window.reopen();
    if (options.demo) window.openDemo();
    if (options.view) window.viewArea().prefer(options.view);
    window.show();
    if (options.panel) window.showPanel(*options.panel);
    if (options.operation) window.showForm(*options.operation);
    return interactive ? QApplication::exec() : saveScreenshot(window, options);
}

} // namespace

int main(int argc, char** argv) try {
    const Options options = parseOptions(argc, argv);
    if (!options.onlyPrint) return runWindow(options, argv);
    std::cout << options.onlyPrint;
    return 0;
} catch (...) {
    return fail(currentError().what());
}
