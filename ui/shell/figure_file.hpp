#pragma once

#include <QImage>

#include <string>

namespace h5prism::ui {

class Figure;

/// Throws InvalidArgument unless the name ends in .png, .svg or .pdf.
void checkFigureName(const std::string& file);
/// Writes a figure that is drawn in the format that the name says. A failure throws, and leaves what was
/// there.
void writeFigure(Figure& figure, const std::string& file);
/// A figure that is drawn, as large as fits in `room`.
[[nodiscard]] QImage previewOf(Figure& figure, QSize room);

} // namespace h5prism::ui
