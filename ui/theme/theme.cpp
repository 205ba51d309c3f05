#include "ui/theme/theme.hpp"

#include "ui/theme/flat_style.hpp"

#include <QApplication>
#include <QFontDatabase>
#include <QIcon>
#include <QPalette>
#include <QStyleHints>
#include <QToolTip>
#if QT_VERSION >= QT_VERSION_CHECK(6, 10, 0)
#include <QAccessibilityHints>
#endif

namespace h5prism::ui {
namespace {

const Colours kLight{.dark = false,
                     .window = 0xf4f5f7,
                     .surface = 0xffffff,
                     .raised = 0xffffff,
                     .border = 0xd3d7de,
                     .grid = 0xe9ebef,
                     .text = 0x1c2128,
                     .muted = 0x626b78,
                     .accent = 0x4757d9,
                     .onAccent = 0xffffff,
                     .selection = 0xdde2fc,
                     .good = 0x187a45,
                     .warning = 0x9a6200,
                     .error = 0xc62f3b,
                     .series = {0x0072b2, 0xd55e00, 0x009e73, 0xb8569b, 0xb88400, 0x4a9fd4, 0x555555}};

const Colours kDark{.dark = true,
                    .window = 0x1d2027,
                    .surface = 0x14161b,
                    .raised = 0x2a2e38,
                    .border = 0x373c48,
                    .grid = 0x262a33,
                    .text = 0xe3e6ec,
                    .muted = 0x969eac,
                    .accent = 0x8a9bff,
                    .onAccent = 0x10131f,
                    .selection = 0x2f3764,
                    .good = 0x5ccb8c,
                    .warning = 0xe8b04f,
                    .error = 0xff7b84,
                    .series = {0x56b4e9, 0xf0a030, 0x2fc79c, 0xe08fc0, 0xf0e442, 0xf07850, 0xbbbbbb}};

const Colours kStarkLight{.dark = false,
                          .window = 0xffffff,
                          .surface = 0xffffff,
                          .raised = 0xffffff,
                          .border = 0x333333,
                          .grid = 0x949494,
                          .text = Qt::black,
                          .muted = 0x1f1f1f,
                          .accent = 0x0a22b8,
                          .onAccent = 0xffffff,
                          .selection = 0xb5cdff,
                          .good = 0x005423,
                          .warning = 0x663f00,
                          .error = 0x9c0010,
                          .series = kLight.series};

const Colours kStarkDark{.dark = true,
                         .window = Qt::black,
                         .surface = Qt::black,
                         .raised = Qt::black,
                         .border = 0xcfcfcf,
                         .grid = 0x666666,
                         .text = 0xffffff,
                         .muted = 0xe6e6e6,
                         .accent = 0x7fd6ff,
                         .onAccent = Qt::black,
                         .selection = 0x123c94,
                         .good = 0x70f0a4,
                         .warning = 0xffd75e,
                         .error = 0xffa3aa,
                         .series = kDark.series};

const Colours kPaper = [] {
    Colours paper = kLight;
    paper.text = Qt::black;
    paper.muted = 0x222222;
    paper.border = 0x8c8c8c;
    return paper;
}();

Theme chosen = Theme::Desktop;
const Colours* current = &kLight;

bool desktopIsDark() {
    // Taken before our own palette hides it. It is all that Qt 6.4 tells of the desktop.
    static const bool darkAtStart = QApplication::palette().window().color().lightness() < 128;
#if QT_VERSION >= QT_VERSION_CHECK(6, 5, 0)
    const Qt::ColorScheme scheme = QApplication::styleHints()->colorScheme();
    if (scheme != Qt::ColorScheme::Unknown) return scheme == Qt::ColorScheme::Dark;
#endif
    return darkAtStart;
}

bool desktopWantsContrast() {
    // Before 6.10, only the desktop's palette or the name of its theme tells.
    static const bool starkAtStart =
        std::abs(QApplication::palette().window().color().lightness() -
                 QApplication::palette().windowText().color().lightness()) == 255;
#if QT_VERSION >= QT_VERSION_CHECK(6, 10, 0)
    if (QApplication::styleHints()->accessibility()->contrastPreference() ==
        Qt::ContrastPreference::HighContrast)
        return true;
#endif
    return starkAtStart || (QIcon::themeName() + qEnvironmentVariable("GTK_THEME"))
                               .contains("HighContrast", Qt::CaseInsensitive);
}

QPalette paletteOf(const Colours& c) {
    QPalette palette(c.raised, c.window);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText,
                            QPalette::HighlightedText, QPalette::ToolTipText}) {
        palette.setColor(role, c.text);
        palette.setColor(QPalette::Disabled, role, c.dark ? QColor(0x6b717b) : QColor(0x93a0b4));
    }
    palette.setColor(QPalette::Base, c.surface);
    palette.setColor(QPalette::AlternateBase, c.window);
    palette.setColor(QPalette::ToolTipBase, c.raised);
    palette.setColor(QPalette::PlaceholderText, c.muted);
    palette.setColor(QPalette::Mid, c.border);
    palette.setColor(QPalette::Highlight, c.selection);
    palette.setColor(QPalette::Link, c.accent);
    return palette;
}

} // namespace

const Colours& colours() { return *current; }

PaperColours::PaperColours() : before_(std::exchange(current, &kPaper)) {}

PaperColours::~PaperColours() { current = before_; }

Theme chosenTheme() { return chosen; }

void applyTheme(Theme theme) {
    const bool desktopDark = desktopIsDark();
    const bool stark = desktopWantsContrast() || theme == Theme::HighContrast;
    static bool installed = false;
    if (!std::exchange(installed, true)) {
        QApplication::setStyle(makeFlatStyle());
#if QT_VERSION >= QT_VERSION_CHECK(6, 5, 0)
        QObject::connect(QApplication::styleHints(), &QStyleHints::colorSchemeChanged, qApp,
                         [] { applyTheme(chosen); });
#endif
#if QT_VERSION >= QT_VERSION_CHECK(6, 10, 0)
        QObject::connect(QApplication::styleHints()->accessibility(),
                         &QAccessibilityHints::contrastPreferenceChanged, qApp, [] { applyTheme(chosen); });
#endif
    }
    chosen = theme;
    const bool dark = theme == Theme::Dark || (theme != Theme::Light && desktopDark);
    if (stark) current = dark ? &kStarkDark : &kStarkLight;
    else current = dark ? &kDark : &kLight;
    const QPalette palette = paletteOf(*current);
    QApplication::setPalette(palette);
    QToolTip::setPalette(palette);
}

QFont fixedFont() {
    QFont font = QFontDatabase::systemFont(QFontDatabase::FixedFont);
    font.setPointSizeF(QApplication::font().pointSizeF());
    return font;
}

QFont scaledFont(double scale, QFont::Weight weight) {
    QFont font = QApplication::font();
    font.setPointSizeF(font.pointSizeF() * scale);
    font.setWeight(weight);
    return font;
}

} // namespace h5prism::ui
