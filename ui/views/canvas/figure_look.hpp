#pragma once

#include <QString>

#include <functional>

namespace h5prism::ui {

/// What a text in a figure is for. A title is a pane's, and a heading a canvas's.
enum class TextKind { Title, Heading, XAxis, YAxis, ColourBar, Key };

/// How a canvas in an exported figure differs from one on the screen.
struct FigureLook {
    /// The figure's pixels to one of the widget's.
    double density = 1;
    /// Gives the user's text for one that the canvas would write.
    std::function<QString(TextKind, const QString&)> reword;
};

} // namespace h5prism::ui
