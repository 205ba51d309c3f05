#include "ui/views/status_line.hpp"

#include "ui/theme/theme.hpp"
#include "ui/widgets/text.hpp"

#include <QPainter>

namespace h5prism::ui {

StatusLine::StatusLine(const QString& name) {
    setObjectName(name);
    setFixedHeight(fontMetrics().height() + 9);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

void StatusLine::setLeft(const QString& text, Tone tone) { set(left_, {text, tone}); }

void StatusLine::setRight(const QString& text, Tone tone) { set(right_, {text, tone}); }

void StatusLine::set(Entry& entry, Entry wanted) {
    entry = std::move(wanted);
    const QString both = (left_.text + "\n" + right_.text).trimmed();
    setToolTip(both.isEmpty() ? both : plainTip(both));
    setAccessibleName(both);
    update();
}

void StatusLine::setProgress(double share) {
    if (std::exchange(progress_, share) != share) update();
}

void StatusLine::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(QRectF(0, 0, width() * progress_, 2), colours().accent);
    QRect room = rect().adjusted(12, 0, -10, 0);
    const auto write = [&](const Entry& entry, Qt::Alignment side) {
        const bool marked = !entry.text.isEmpty() && entry.tone != Tone::Normal && entry.tone != Tone::Muted;
        const int markWidth = marked ? 19 : 0;
        const QString text = fontMetrics().elidedText(entry.text, Qt::ElideRight, room.width() - markWidth);
        const int textWidth = fontMetrics().horizontalAdvance(text) + markWidth;
        const int x = side == Qt::AlignLeft ? room.left() : room.right() - textWidth;
        if (marked) {
            paintIcon(painter, entry.tone == Tone::Good ? Icon::Check : Icon::Warning,
                      QRectF(x, room.center().y() - 7, 16, 16), toneColour(entry.tone));
        }
        painter.setPen(toneColour(entry.tone));
        painter.drawText(QRect(x + markWidth, 0, width(), height()), Qt::AlignVCenter | Qt::TextSingleLine,
                         text);
        if (side == Qt::AlignLeft) room.setLeft(x + textWidth + 16);
        else room.setRight(x - 16);
    };
    // Values and bad news on the left get their room first.
    const bool leftFirst = left_.tone != Tone::Muted && left_.tone != Tone::Good;
    if (!leftFirst) write(right_, Qt::AlignRight);
    write(left_, Qt::AlignLeft);
    if (leftFirst) write(right_, Qt::AlignRight);
}

} // namespace h5prism::ui
