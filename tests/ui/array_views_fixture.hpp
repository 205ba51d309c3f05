#pragma once

#include "tests/support/h5_file.hpp"
#include "tests/ui/window_fixture.hpp"
#include "ui/views/canvas/canvas.hpp"
#include "ui/views/canvas/shading.hpp"
#include "ui/views/status_line.hpp"

#include <QApplication>
#include <QMouseEvent>

namespace h5prism::test {

/// The pointer and the eye, for Image, Plot and Sums.
class ArrayViewTest : public WindowTest {
protected:
    template <class T>
    void show(const QString& viewName, const Extents& extents, const std::vector<T>& values) {
        writeDataset(createFile(file), "/x", extents, values);
        open(file, "/x", viewName);
    }

    /// Elements made from their coordinates.
    template <class T>
    static std::vector<T> tabulate(const Extents& extents,
                                   const std::function<T(const Coordinates&)>& valueAt) {
        std::vector<T> values;
        Coordinates at(extents.size());
        do values.push_back(valueAt(at));
        while (advance(at, extents));
        return values;
    }

    [[nodiscard]] ui::Canvas& canvas(const QString& name) const { return *find<ui::Canvas>(name); }

    void mouse(QWidget& widget, QEvent::Type type, QPointF at, Qt::MouseButtons held = {}) {
        QMouseEvent event(type, at, widget.mapToGlobal(at),
                          type == QEvent::MouseMove ? Qt::NoButton : Qt::LeftButton, held, {});
        QApplication::sendEvent(&widget, &event);
        settle();
    }

    void drag(QWidget& widget, QPointF from, QPointF to) {
        mouse(widget, QEvent::MouseButtonPress, from, Qt::LeftButton);
        mouse(widget, QEvent::MouseMove, to, Qt::LeftButton);
        mouse(widget, QEvent::MouseButtonRelease, to);
    }

    void scroll(ui::Canvas& target, QPointF at, int notches) {
        QWheelEvent event(at, target.mapToGlobal(at), {}, {0, 120 * notches}, {}, {}, Qt::NoScrollPhase,
                          false);
        QApplication::sendEvent(&target, &event);
        settle();
    }

    /// What the status line says while the pointer is there.
    std::string readAt(ui::Canvas& target, QPointF at) {
        mouse(target, QEvent::MouseMove, at);
        const std::string text = left("Status");
        QEvent leave(QEvent::Leave);
        QApplication::sendEvent(&target, &leave);
        return text;
    }
    std::string read(ui::Canvas& target, const ui::Spot& spot) {
        return readAt(target, target.pixelOf(spot));
    }

    [[nodiscard]] std::string left(const QString& line) const {
        return find<ui::StatusLine>(line)->left().toStdString();
    }
    [[nodiscard]] std::string remark() const { return find<ui::StatusLine>("Status")->right().toStdString(); }

    static QRgb colourAt(ui::Canvas& target, QPointF at) {
        return target.grab().toImage().pixel((at * target.devicePixelRatioF()).toPoint());
    }
    static QRgb colourOf(ui::Canvas& target, const ui::Spot& spot) {
        return colourAt(target, target.pixelOf(spot));
    }
    /// Within the plot area.
    static std::vector<QPointF> pixelsWhere(ui::Canvas& target, const std::function<bool(QRgb)>& matches) {
        const QImage image = target.grab(target.area().toRect()).toImage();
        std::vector<QPointF> found;
        for (int i = 0; i < image.width() * image.height(); ++i) {
            const QPoint at(i % image.width(), i / image.width());
            if (matches(image.pixel(at)))
                found.push_back(target.area().topLeft() +
                                (at + QPointF(0.5, 0.5)) / image.devicePixelRatio());
        }
        return found;
    }
    static QRgb viridis(std::size_t level) { return ui::paletteOf(ui::ColourMap::Viridis).at(level); }

    std::string file = folder / "data.h5";
};

} // namespace h5prism::test
