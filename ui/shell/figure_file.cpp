#include "ui/shell/figure_file.hpp"

#include "engine/core/error.hpp"
#include "ui/shell/figure.hpp"
#include "ui/widgets/safe_file.hpp"
#include "ui/widgets/text.hpp"

#include <QBuffer>
#include <QFileInfo>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace h5prism::ui {
namespace {

/// A device must have the screen's resolution for a font to have the size at which it was measured.
int screenResolution() { return QImage(1, 1, QImage::Format_RGB32).logicalDpiY(); }

void paintLayers(Figure& figure, QPainter& painter, double scale) {
    painter.scale(scale, scale);
    for (const FigureLayer& layer : figure.layers()) {
        painter.save();
        if (layer.clip) painter.setClipRect(*layer.clip);
        layer.paint(painter);
        painter.restore();
    }
}

QImage figureImage(Figure& figure, QSize pixels, double scale, bool smooth) {
    QImage image(pixels, QImage::Format_RGB32);
    if (image.isNull()) throw Error(Status::AllocationFailed, "There is no memory for the figure");
    image.fill(Qt::white);
    QPainter painter(&image);
    painter.setRenderHints(QPainter::SmoothPixmapTransform | QPainter::Antialiasing, smooth);
    paintLayers(figure, painter, scale);
    painter.end();
    return image;
}

void encodePng(Figure& figure, QIODevice& into) {
    const FigureSettings& settings = figure.settings();
    QImage image = figureImage(figure, settings.pixels(), settings.resolution / figure.unitsPerInch(), false);
    const int perMetre = qRound(settings.resolution / kMillimetresPerInch * 1000);
    image.setDotsPerMeterX(perMetre);
    image.setDotsPerMeterY(perMetre);
    if (!image.save(&into, "png")) throw Error(Status::WriteFailed, "Cannot encode the figure as PNG");
}

void encodePdf(Figure& figure, QIODevice& into) {
    QPdfWriter writer(&into);
    writer.setCreator("h5prism");
    writer.setResolution(screenResolution());
    const QSizeF size(figure.settings().width, figure.settings().height);
    writer.setPageSize(QPageSize(size, QPageSize::Millimeter, {}, QPageSize::ExactMatch));
    writer.setPageMargins({});
    QPainter painter(&writer);
    painter.setRenderHint(QPainter::LosslessImageRendering);
    paintLayers(figure, painter, screenResolution() / figure.unitsPerInch());
}

/// What Qt writes between a document's head and its end.
QByteArray svgElementsOf(const FigureLayer& layer, QSizeF size) {
    QBuffer document;
    QSvgGenerator generator;
    generator.setOutputDevice(&document);
    generator.setResolution(screenResolution());
    generator.setSize(size.toSize());
    QPainter painter(&generator);
    layer.paint(painter);
    painter.end();
    const QByteArray& bytes = document.data();
    return bytes.left(bytes.lastIndexOf("</svg>")).mid(bytes.indexOf("<defs>"));
}

// Qt writes no clips before 6.7, so each layer is made alone and put in a clipped group here.
void encodeSvg(Figure& figure, QIODevice& into) {
    const auto rectangle = [](const QRectF& rect) {
        return QString(R"(x="%1" y="%2" width="%3" height="%4")")
            .arg(rect.x())
            .arg(rect.y())
            .arg(rect.width())
            .arg(rect.height())
            .toUtf8();
    };
    const QSizeF size = figure.size();
    into.write(
        R"(<?xml version="1.0" encoding="UTF-8"?>)"
        "\n"
        R"(<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" version="1.1" )");
    into.write(QString(R"(xml:space="preserve" width="%1mm" height="%2mm" viewBox="0 0 %3 %4">)")
                   .arg(figure.settings().width)
                   .arg(figure.settings().height)
                   .arg(size.width())
                   .arg(size.height())
                   .toUtf8());
    into.write("\n<rect " + rectangle({{}, size}) + " fill=\"#ffffff\"/>\n");
    for (int clips = 0; const FigureLayer& layer : figure.layers()) {
        if (layer.clip) {
            const QByteArray id = "area" + QByteArray::number(++clips);
            into.write("<clipPath id=\"" + id + "\"><rect " + rectangle(*layer.clip) + "/></clipPath>\n");
            into.write("<g clip-path=\"url(#" + id + ")\">\n");
        }
        into.write(svgElementsOf(layer, size));
        if (layer.clip) into.write("</g>\n");
    }
    into.write("</svg>\n");
}

using FigureEncoder = void (*)(Figure&, QIODevice&);

FigureEncoder encoderFor(const std::string& file) {
    const QString suffix = QFileInfo(toText(file)).suffix().toLower();
    if (suffix == "png") return encodePng;
    if (suffix == "pdf") return encodePdf;
    if (suffix == "svg") return encodeSvg;
    throw Error(Status::InvalidArgument,
                "Cannot save the figure as '" + file + "': the name must end in .png, .svg or .pdf");
}

} // namespace

void checkFigureName(const std::string& file) { encoderFor(file); }

void writeFigure(Figure& figure, const std::string& file) {
    figure.check();
    QBuffer bytes;
    bytes.open(QIODevice::WriteOnly);
    encoderFor(file)(figure, bytes);
    writeSafely(file, bytes.data());
}

QImage previewOf(Figure& figure, QSize room) {
    const QSizeF fitted = figure.size().scaled(room, Qt::KeepAspectRatio);
    return figureImage(figure, fitted.toSize().expandedTo({1, 1}), fitted.width() / figure.size().width(),
                       true);
}

} // namespace h5prism::ui
