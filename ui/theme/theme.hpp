#pragma once

#include <QColor>
#include <QFont>
#include <QList>

namespace h5prism::ui {

/// The settings hold these numbers. HighContrast is light or dark as the desktop is. A desktop that asks for
/// high contrast gets it in every theme.
enum class Theme { Desktop, Light, Dark, HighContrast };

struct Colours {
    bool dark = false;
    QColor window;  ///< Behind panels and bars.
    QColor surface; ///< Behind data and in fields.
    QColor raised;  ///< Buttons.
    QColor border;
    QColor grid; ///< Lines within tables and plots.
    QColor text;
    QColor muted; ///< Captions, axes and hints.
    QColor accent;
    QColor onAccent;
    QColor selection;
    QColor good;
    QColor warning;
    QColor error;
    QList<QColor> series; ///< For curves; told apart with any colour vision.
};

/// Read these when painting. A change of theme reaches every widget as QEvent::PaletteChange.
[[nodiscard]] const Colours& colours();

/// While this lives, `colours` gives those for white paper, whatever the theme.
class PaperColours {
public:
    PaperColours();
    PaperColours(const PaperColours&) = delete;
    PaperColours& operator=(const PaperColours&) = delete;
    ~PaperColours();

private:
    const Colours* before_;
};

void applyTheme(Theme theme);
[[nodiscard]] Theme chosenTheme();

[[nodiscard]] QFont fixedFont();
/// The application's font, resized by `scale`.
[[nodiscard]] QFont scaledFont(double scale, QFont::Weight weight = QFont::Normal);

} // namespace h5prism::ui
