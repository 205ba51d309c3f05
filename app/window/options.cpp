#include "app/window/options.hpp"

#include "engine/core/error.hpp"
#include "ui/shell/figure_file.hpp"

#include <QRegularExpression>

#include <getopt.h>

#include <array>

namespace h5prism::window {
namespace {

/// A size in pixels with no resolution looks as it would on a screen.
constexpr double kScreenResolution = 96;

constexpr const char* kUsage = R"(Inspect and compute on HDF5 files.

Usage: h5prism [SOURCE... | STATE.h5prism] [OPTIONS]

  SOURCE                FILE or FILE::/path, perhaps with struct fields and a NumPy slice; FILE.npy;
                        or = and an expression with its sources in braces
  FILE                  A local file, ssh://[user@]host[:port]/path, https://... or s3://bucket/key
  STATE.h5prism         A saved state. With no source, the window reopens as it was left
  --empty               Start with no file open
  --connect             Let a saved state read its remote files without asking
  --view VIEW           table, struct, plot, image, sums or volume (default: what suits the data)
  --panel PANEL         %1
  --demo                Generate the demo file and show its sums
  --device DEVICE       auto, cpu, gpu or gpu:N
  --theme THEME         light or dark (default: as the desktop)
  --size WxH            The size of the window
  --screenshot OUT.png  Save the window once its view is drawn, and exit; needs no display
  --figure OUT          Save the view as a figure (.png, .svg or .pdf), and exit; needs no display
  --version, --help

With --figure:
  --size WxH[mm|cm|in]  Its size, in pixels if there is no unit (default: 160x120mm)
  --dpi N               Its resolution (default: 300, or 96 for a size in pixels)
  --text-size POINTS    The size of its text (default: 9)
  --title TEXT, --x-label TEXT, --y-label TEXT, --bar-label TEXT
                        Replace its title, the labels of its axes, or that of its colour bar

Examples:
  h5prism run.h5
  h5prism ssh://gpu1/data/run.h5
  h5prism 'run.h5::/events/pos/x[1000:2000]' --view plot
  h5prism '={run.h5::/data} - mean({run.h5::/dark}, axis=0)'
  h5prism cube.h5::/x --view sums --screenshot sums.png
  h5prism cube.h5::/x --view image --figure slice.pdf --size 85x70mm
)";

void require(bool condition, const char* problem) {
    if (!condition) throw Error(Status::InvalidArgument, problem);
}

QString panelChoices() {
    QString choices = "statistics, ";
    for (const ui::OperationEntry& operation : ui::kOperations)
        choices += QString(operation.name).toLower() + ", ";
    return choices + "devices or log";
}

void readPanel(const QString& word, Options& options) {
    const std::map<QString, ui::Panel> panels{
        {"statistics", ui::Panel::Statistics}, {"devices", ui::Panel::Devices}, {"log", ui::Panel::Log}};
    std::map<QString, ui::Operation> operations;
    for (const ui::OperationEntry& operation : ui::kOperations)
        operations.emplace(QString(operation.name).toLower(), operation.id);
    require(panels.contains(word) || operations.contains(word),
            qPrintable("--panel takes " + panelChoices()));
    if (panels.contains(word)) options.panel = panels.at(word);
    else options.operation = operations.at(word);
}

double readNumber(const QString& text, ui::FigureSettings::Limits limits, const char* problem) {
    const double number = text.toDouble();
    require(number >= limits.least && number <= limits.most, problem);
    return number;
}

void readWindowSize(const QString& text, Options& options) {
    options.size = {text.section('x', 0, 0).toInt(), text.section('x', 1).toInt()};
    require(!options.size.isEmpty() && options.size.boundedTo({16384, 16384}) == options.size,
            "--size takes a width and a height up to 16384, such as 1280x800");
}

void readFigureSize(const QString& text, FigureOptions& figure) {
    const QRegularExpressionMatch found =
        QRegularExpression(R"(^([\d.]{1,9})x([\d.]{1,9})(mm|cm|in|)$)").match(text);
    const QSizeF size(found.captured(1).toDouble(), found.captured(2).toDouble());
    require(!size.isEmpty(), "A figure's --size is in pixels, mm, cm or in, such as 1600x1200 or 85x60mm");
    const std::map<QString, double> units{{"mm", 1}, {"cm", 10}, {"in", ui::kMillimetresPerInch}};
    if (units.contains(found.captured(3))) figure.millimetres = size * units.at(found.captured(3));
    else figure.pixels = size;
}

} // namespace

ui::FigureSettings FigureOptions::appliedTo(ui::FigureSettings settings) const {
    settings.resolution = resolution.value_or(pixels ? kScreenResolution : settings.resolution);
    settings.textSize = textSize.value_or(settings.textSize);
    const QSizeF size = pixels ? *pixels * (ui::kMillimetresPerInch / settings.resolution)
                               : millimetres.value_or(QSizeF(settings.width, settings.height));
    settings.width = size.width();
    settings.height = size.height();
    require(std::min(size.width(), size.height()) >= ui::FigureSettings::kSides.least &&
                std::max(size.width(), size.height()) <= ui::FigureSettings::kSides.most,
            "A figure's sides are from 10 to 5000 mm");
    return settings;
}

// Qt's parser would decode the arguments, and names are bytes.
Options parseOptions(int argc, char** argv) {
    const std::array<option, 19> known{{{"figure", required_argument, nullptr, 'f'},
                                        {"dpi", required_argument, nullptr, 'r'},
                                        {"text-size", required_argument, nullptr, 'x'},
                                        {"title", required_argument, nullptr, 'T'},
                                        {"x-label", required_argument, nullptr, 'X'},
                                        {"y-label", required_argument, nullptr, 'Y'},
                                        {"bar-label", required_argument, nullptr, 'B'},
                                        {"empty", no_argument, nullptr, 'e'},
                                        {"connect", no_argument, nullptr, 'c'},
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
    FigureOptions& figure = options.figure;
    std::optional<QString> size;
    for (int key = 0; (key = getopt_long(argc, argv, "h", known.data(), nullptr)) != -1;) {
        const QString value = optarg;
        switch (key) {
        case 'v':
            options.view = ui::viewNamed(value);
            require(options.view && options.view != ui::ViewId::Contents,
                    "--view takes table, struct, plot, image, sums or volume");
            break;
        case 'p': readPanel(value, options); break;
        case 't':
            require(value == "light" || value == "dark", "--theme takes light or dark");
            options.theme = value == "dark" ? ui::Theme::Dark : ui::Theme::Light;
            break;
        case 'z': size = value; break;
        case 'f': ui::checkFigureName(figure.file = optarg); break;
        case 'r':
            figure.resolution =
                readNumber(value, ui::FigureSettings::kResolutions, "--dpi takes a number from 30 to 2400");
            break;
        case 'x':
            figure.textSize =
                readNumber(value, ui::FigureSettings::kTextSizes, "--text-size takes a number from 4 to 72");
            break;
        case 'T': figure.texts[ui::TextKind::Title] = value; break;
        case 'X': figure.texts[ui::TextKind::XAxis] = value; break;
        case 'Y': figure.texts[ui::TextKind::YAxis] = value; break;
        case 'B': figure.texts[ui::TextKind::ColourBar] = value; break;
        case 'e': options.empty = true; break;
        case 'c': options.connects = true; break;
        case 'm': options.demo = true; break;
        case 'd': options.device = parseDeviceChoice(optarg); break;
        case 's': options.screenshot = value; break;
        case 'V': options.onlyPrint = "h5prism " H5PRISM_VERSION "\n"; break;
        case 'h': options.onlyPrint = QString(kUsage).arg(panelChoices()).toStdString(); break;
        default: require(false, "See h5prism --help");
        }
    }
    for (int i = optind; i < argc; ++i) options.sources.push_back(Source::parse(argv[i]));
    require(!figure.file.empty() || (!figure.resolution && !figure.textSize && figure.texts.empty()),
            "--dpi, --text-size, --title and the labels need --figure");
    require(figure.file.empty() || options.screenshot.isEmpty(), "Give either --figure or --screenshot");
    if (size && figure.file.empty()) readWindowSize(*size, options);
    else if (size) readFigureSize(*size, figure);
    return options;
}

} // namespace h5prism::window
