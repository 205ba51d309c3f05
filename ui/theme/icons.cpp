#include "ui/theme/icons.hpp"

#include "ui/theme/theme.hpp"

#include <QIconEngine>
#include <QPainter>
#include <QPainterPath>

#include <functional>
#include <map>
#include <sstream>

namespace h5prism::ui {
namespace {

// On a grid of 16: M move, L line, Q curve, Z close, R rounded rectangle, O circle.
const char* outline(Icon which) {
    switch (which) {
    case Icon::File: return "M 3.5 1.5 L 9.5 1.5 L 12.5 4.5 L 12.5 14.5 L 3.5 14.5 Z M 9 2 L 9 5 L 12 5";
    case Icon::Group: return "M 1.5 3.5 L 6 3.5 L 7.5 5.5 L 14.5 5.5 L 14.5 13.5 L 1.5 13.5 Z";
    case Icon::Results: return "M 8 1.5 Q 8.8 7.2 14.5 8 Q 8.8 8.8 8 14.5 Q 7.2 8.8 1.5 8 Q 7.2 7.2 8 1.5";
    case Icon::Scalar: return "M 6.5 3 L 5.5 13 M 10.5 3 L 9.5 13 M 3.5 6.5 L 13 6.5 M 3 9.5 L 12.5 9.5";
    case Icon::Text: return "M 2.5 4.5 L 13.5 4.5 M 2.5 8.5 L 13.5 8.5 M 2.5 12.5 L 9.5 12.5";
    case Icon::Field: return "M 8 4 L 12 8 L 8 12 L 4 8 Z";
    case Icon::Type: return "R 2.5 2.5 11 11 M 5.5 5.5 L 10.5 5.5 M 8 5.5 L 8 11";
    case Icon::Link: return "M 3.5 13 Q 3.5 6.5 13 6.5 M 9.5 3 L 13 6.5 L 9.5 10";
    case Icon::Expression:
        return "M 8.5 2.5 Q 6 1.8 5.6 4.5 L 4.6 11.5 Q 4.2 14.2 1.8 13.5 M 3 6.5 L 8 6.5 M 9.5 8.5 L 14 13.5 "
               "M 14 8.5 L 9.5 13.5";
    case Icon::Table: return "R 1.5 2.5 13 11 M 1.5 6.5 L 14.5 6.5 M 1.5 10 L 14.5 10 M 6.5 2.5 L 6.5 13.5";
    case Icon::Struct:
        return "M 6 2.5 Q 4 2.5 4 5 Q 4 8 2 8 Q 4 8 4 11 Q 4 13.5 6 13.5 "
               "M 10 2.5 Q 12 2.5 12 5 Q 12 8 14 8 Q 12 8 12 11 Q 12 13.5 10 13.5";
    case Icon::Plot: return "M 1.5 9 L 4 9 L 6.5 3 L 9.5 13 L 12 7 L 14.5 7";
    case Icon::Image: return "R 1.5 2.5 13 11 M 2 12 L 6 8 L 9 11 L 11 9.5 L 14 12 O 10.8 5.8 0.8";
    case Icon::Volume:
        return "O 8 8 4.2 M 4.2 6.4 Q -0.6 9.6 2.4 11 Q 5 11.6 9 9.8 Q 13 8 14.4 6 Q 15 4 11 4.9";
    case Icon::Sums:
        return "M 8 1.5 L 14 4.5 L 14 11.5 L 8 14.5 L 2 11.5 L 2 4.5 Z M 2 4.5 L 8 7.5 L 14 4.5 M 8 7.5 L 8 "
               "14.5";
    case Icon::Sum: return "M 12.5 4 L 12.5 2.5 L 3.5 2.5 L 8.5 8 L 3.5 13.5 L 12.5 13.5 L 12.5 12";
    case Icon::Convert:
        return "M 2.5 5 L 13 5 M 10.5 2.5 L 13 5 L 10.5 7.5 M 13.5 11 L 3 11 M 5.5 8.5 L 3 11 L 5.5 13.5";
    case Icon::Contract: return "O 8 8 6 M 3.8 3.8 L 12.2 12.2 M 12.2 3.8 L 3.8 12.2";
    case Icon::Compare: return "O 5.8 8 4.4 O 10.2 8 4.4";
    case Icon::Statistics: return "M 2.5 13.5 L 2.5 10 M 6 13.5 L 6 3 M 9.5 13.5 L 9.5 6 M 13 13.5 L 13 11";
    case Icon::Device:
        return "R 3.5 3.5 9 9 M 6.5 1 L 6.5 3.5 M 9.5 1 L 9.5 3.5 M 6.5 12.5 L 6.5 15 M 9.5 12.5 L 9.5 15 "
               "M 1 6.5 L 3.5 6.5 M 1 9.5 L 3.5 9.5 M 12.5 6.5 L 15 6.5 M 12.5 9.5 L 15 9.5";
    case Icon::Terminal: return "R 1.5 2.5 13 11 M 4.5 6 L 6.5 8 L 4.5 10 M 8.5 10.5 L 11.5 10.5";
    case Icon::Open:
        return "M 12.5 7.5 L 12.5 5 L 7 5 L 5.5 3.5 L 1.5 3.5 L 1.5 13.5 L 12.5 13.5 L 15 7.5 L 4 7.5 L 1.5 "
               "13.5";
    case Icon::Save: return "M 8 2 L 8 10 M 5 7 L 8 10 L 11 7 M 2.5 10.5 L 2.5 13.5 L 13.5 13.5 L 13.5 10.5";
    case Icon::Export: return "M 8 10 L 8 2 M 5 5 L 8 2 L 11 5 M 2.5 10.5 L 2.5 13.5 L 13.5 13.5 L 13.5 10.5";
    case Icon::Copy: return "R 5.5 5.5 8 8 M 10.5 3.2 L 10.5 2.5 L 2.5 2.5 L 2.5 10.5 L 3.2 10.5";
    case Icon::Camera:
        return "M 1.5 4.5 L 4.5 4.5 L 6 2.5 L 10 2.5 L 11.5 4.5 L 14.5 4.5 L 14.5 13.5 L 1.5 13.5 Z O 8 8.7 "
               "2.4";
    case Icon::Search: return "O 7 7 4.5 M 10.5 10.5 L 14 14";
    case Icon::Reload:
        return "M 13.2 5.5 Q 11.6 2.5 8 2.5 Q 2.8 2.8 2.5 8 Q 2.8 13.2 8 13.5 Q 11.8 13.4 13.2 10 M 13.5 2 L "
               "13.5 5.5 L 10 5.5";
    case Icon::Back: return "M 13 8 L 3 8 M 7.5 3.5 L 3 8 L 7.5 12.5";
    case Icon::Forward: return "M 3 8 L 13 8 M 8.5 3.5 L 13 8 L 8.5 12.5";
    case Icon::Play: return "M 5 3 L 13 8 L 5 13 Z";
    case Icon::Pause: return "M 5.5 3.5 L 5.5 12.5 M 10.5 3.5 L 10.5 12.5";
    case Icon::Add: return "M 8 3 L 8 13 M 3 8 L 13 8";
    case Icon::Remove: return "M 3 8 L 13 8";
    case Icon::Close: return "M 4.5 4.5 L 11.5 11.5 M 11.5 4.5 L 4.5 11.5";
    case Icon::Fit:
        return "M 2.5 6 L 2.5 2.5 L 6 2.5 M 10 2.5 L 13.5 2.5 L 13.5 6 M 13.5 10 L 13.5 13.5 L 10 13.5 M 6 "
               "13.5 L 2.5 13.5 L 2.5 10";
    case Icon::Target: return "O 8 8 4.5 M 8 1 L 8 5.5 M 8 10.5 L 8 15 M 1 8 L 5.5 8 M 10.5 8 L 15 8";
    case Icon::Region: return "M 4.5 1.5 L 4.5 11.5 L 14.5 11.5 M 1.5 4.5 L 11.5 4.5 L 11.5 14.5";
    case Icon::Keyboard: return "R 1.5 3.5 13 9 M 5 10 L 11 10 O 4.6 6.6 0.2 O 8 6.6 0.2 O 11.4 6.6 0.2";
    case Icon::Split: return "R 1.5 2.5 13 11 M 8 2.5 L 8 13.5";
    case Icon::Check: return "M 3.5 8.5 L 6.5 11.5 L 12.5 4.5";
    case Icon::Dot: return "O 8 8 0.6 O 8 8 1.6 O 8 8 2.6";
    case Icon::Info: return "O 8 8 6.2 M 8 7.5 L 8 11 O 8 5 0.2";
    case Icon::Warning: return "M 8 2 L 14.5 13.5 L 1.5 13.5 Z M 8 6.5 L 8 9.2 O 8 11.4 0.15";
    case Icon::Lock: return "R 3.5 7.5 9 6 M 5.5 7.5 L 5.5 5 Q 5.5 2.5 8 2.5 Q 10.5 2.5 10.5 5 L 10.5 7.5";
    case Icon::Up: return "M 3.5 10.5 L 8 6 L 12.5 10.5";
    case Icon::Down: return "M 3.5 6 L 8 10.5 L 12.5 6";
    case Icon::Right: return "M 6 3.5 L 10.5 8 L 6 12.5";
    }
    return "";
}

QPainterPath parseOutline(const char* text) {
    QPainterPath path;
    std::istringstream words(text);
    const auto point = [&] {
        QPointF read;
        words >> read.rx() >> read.ry();
        return read;
    };
    for (char command = 0; words >> command;) {
        const QPointF at = command == 'Z' ? QPointF() : point();
        if (command == 'Z') path.closeSubpath();
        else if (command == 'M') path.moveTo(at);
        else if (command == 'L') path.lineTo(at);
        else if (command == 'Q') path.quadTo(at, point());
        else if (command == 'R') path.addRoundedRect(QRectF(at, at + point()), 1.5, 1.5);
        else if (double radius = 0; words >> radius) path.addEllipse(at, radius, radius);
    }
    return path;
}

QColor tint(Icon which) {
    const Colours& c = colours();
    if (which == Icon::Warning) return c.warning;
    const bool data =
        (which >= Icon::Results && which <= Icon::Field) || (which >= Icon::Table && which <= Icon::Sums);
    return data ? c.accent : c.muted;
}

class PaintedIcon : public QIconEngine {
public:
    using Paint = std::function<void(QPainter&, const QRectF&)>;
    explicit PaintedIcon(Paint paint) : paint_(std::move(paint)) {}

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode, QIcon::State /*state*/) override {
        painter->save();
        if (mode == QIcon::Disabled) painter->setOpacity(0.35);
        paint_(*painter, rect);
        painter->restore();
    }
    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        QPixmap result(size);
        result.fill(Qt::transparent);
        QPainter painter(&result);
        paint(&painter, result.rect(), mode, state);
        return result;
    }
    [[nodiscard]] QIconEngine* clone() const override { return new PaintedIcon(paint_); }

private:
    Paint paint_;
};

// A cube whose three faces are its three projections. resources/h5prism.svg shows the same.
void paintLogo(QPainter& painter, const QRectF& rect) {
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(rect.topLeft());
    painter.scale(rect.width() / 64, rect.height() / 64);
    const auto face = [&](const QPolygonF& corners, QRgb from, QRgb to) {
        QLinearGradient shade(corners[0], corners[2]);
        shade.setStops({{0, QColor(from)}, {1, QColor(to)}});
        painter.setPen(QPen(shade, 3, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
        painter.setBrush(shade);
        painter.drawPolygon(corners);
    };
    face(QList<QPointF>{{9, 16}, {32, 4}, {55, 16}, {32, 28}}, 0xfdd13c, 0xf5793a);
    face(QList<QPointF>{{6.5, 20.5}, {29.5, 32.5}, {29.5, 60}, {6.5, 48}}, 0x22c3a6, 0x2f6fe0);
    face(QList<QPointF>{{57.5, 20.5}, {34.5, 32.5}, {34.5, 60}, {57.5, 48}}, 0xe2478d, 0x6143d6);
}

} // namespace

void paintIcon(QPainter& painter, Icon which, const QRectF& rect, const QColor& colour) {
    static std::map<Icon, QPainterPath> paths;
    QPainterPath& path = paths[which];
    if (path.isEmpty()) path = parseOutline(outline(which));
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.translate(rect.topLeft());
    painter.scale(rect.width() / 16, rect.height() / 16);
    const double width = rect.width() < 15 ? 1.8 : 1.2; // Small marks would fade away.
    painter.strokePath(path, QPen(colour, width, Qt::SolidLine, Qt::RoundCap, Qt::RoundJoin));
    painter.restore();
}

QIcon icon(Icon which) {
    return QIcon(new PaintedIcon(
        [which](QPainter& painter, const QRectF& rect) { paintIcon(painter, which, rect, tint(which)); }));
}

QIcon logo() { return QIcon(new PaintedIcon(paintLogo)); }

} // namespace h5prism::ui
