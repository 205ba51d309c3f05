#include "ui/views/canvas/legend.hpp"

#include "ui/theme/theme.hpp"

#include <QPainter>

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr double kSwatchSize = 9;
constexpr double kSampleLength = 20;
constexpr double kItemGap = 10;

/// The room before a key's text.
double indentOf(const LegendKey& key) {
    if (key.pen) return kSampleLength + 4;
    return key.brush.style() == Qt::NoBrush ? 0 : kSwatchSize + 4;
}

} // namespace

QFont titleFont(QFont font) {
    font.setPointSizeF(font.pointSizeF() * 1.08);
    font.setWeight(QFont::DemiBold);
    return font;
}

Legend::Legend(const QString& title, const QString& remark, const std::vector<LegendKey>& keys,
               const QFont& font, double width, int mostLines)
    : font_(font) {
    const double lineHeight = QFontMetrics(font).height() + 1;
    const auto add = [&](LegendKey key, bool isTitle = false) {
        if (key.text.isEmpty() && indentOf(key) == 0) return true;
        const QFontMetrics metrics(isTitle ? titleFont(font) : font);
        key.text = metrics.elidedText(key.text, Qt::ElideRight, static_cast<int>(width - indentOf(key)));
        QRectF place(0, 0, indentOf(key) + metrics.horizontalAdvance(key.text), lineHeight);
        if (!items_.empty()) {
            const QRectF last = items_.back().place;
            place.moveTopLeft(last.topRight() + QPointF(kItemGap, 0));
            if (place.right() > width) place.moveTopLeft({0, last.bottom()});
        }
        if (place.top() >= mostLines * lineHeight) return false;
        items_.push_back({std::move(key), place, isTitle});
        return true;
    };
    add({.text = title}, true);
    add({.text = remark});
    std::size_t shown = 0;
    while (shown < keys.size() && add(keys[shown])) ++shown;
    while (shown < keys.size() && !add({.text = QString("+%1 more").arg(keys.size() - shown)}) && shown > 0) {
        items_.pop_back();
        --shown;
    }
    for (const Item& item : items_) size_ = size_.expandedTo({item.place.right(), item.place.bottom()});
}

void Legend::paint(QPainter& painter, QPointF corner) const {
    painter.save();
    for (const auto& [key, place, isTitle] : items_) {
        const QRectF room = place.translated(corner);
        const QPointF start(room.left(), room.center().y());
        if (key.pen) {
            painter.setPen(*key.pen);
            painter.drawLine(start, start + QPointF(kSampleLength, 0));
        } else {
            painter.fillRect(QRectF(start.x(), start.y() - kSwatchSize / 2, kSwatchSize, kSwatchSize),
                             key.brush);
        }
        painter.setFont(isTitle ? titleFont(font_) : font_);
        painter.setPen(isTitle ? colours().text : colours().muted);
        painter.drawText(room.adjusted(indentOf(key), 0, 0, 0),
                         Qt::AlignVCenter | Qt::TextSingleLine | Qt::TextDontClip, key.text);
    }
    painter.restore();
}

} // namespace h5prism::ui
