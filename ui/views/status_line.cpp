#include "ui/views/status_line.hpp"

#include "ui/theme/theme.hpp"
#include "ui/widgets/text.hpp"

#include <QPainter>
#include <QResizeEvent>

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr int kEntryGap = 16;
constexpr int kLinePadding = 4;
/// The rest of a still longer text is in the tooltip.
constexpr int kMostWrappedLines = 5;

} // namespace

int StatusLine::Entry::indent() const {
    return !text.isEmpty() && tone != Tone::Normal && tone != Tone::Muted ? 19 : 0;
}

StatusLine::StatusLine(const QString& name, Left left) : wrapsLeft_(left == Left::Wrapped) {
    setObjectName(name);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    shrink();
}

void StatusLine::setLeft(const QString& text, Tone tone) { set(left_, {text, tone}); }

void StatusLine::setRight(const QString& text, Tone tone) { set(right_, {text, tone}); }

void StatusLine::set(Entry& entry, Entry wanted) {
    entry = std::move(wanted);
    const QString both = (left_.text + "\n" + right_.text).trimmed();
    setToolTip(plainTip(both));
    setAccessibleName(both);
    if (neededHeight() > height()) setFixedHeight(neededHeight());
    update();
}

void StatusLine::shrink() { setFixedHeight(neededHeight()); }

void StatusLine::setProgress(double share) {
    if (std::exchange(progress_, share) != share) update();
}

QRect StatusLine::room() const { return rect().adjusted(12, kLinePadding, -10, 0); }

int StatusLine::widthOf(const Entry& entry) const {
    return entry.indent() + fontMetrics().horizontalAdvance(entry.text) + 1;
}

int StatusLine::heightOf(const Entry& entry, bool wrapped) const {
    const int line = fontMetrics().height();
    if (!wrapped) return line;
    const QRect within(0, 0, room().width() - entry.indent(), 0);
    return std::clamp(fontMetrics().boundingRect(within, Qt::TextWordWrap, entry.text).height(), line,
                      kMostWrappedLines * fontMetrics().lineSpacing());
}

bool StatusLine::isStacked() const {
    const int leftWidth = wrapsLeft_ ? widthOf(left_) : room().width() / 4;
    return !right_.text.isEmpty() && leftWidth + kEntryGap + widthOf(right_) > room().width();
}

int StatusLine::neededHeight() const {
    return heightOf(left_, wrapsLeft_) + (isStacked() ? heightOf(right_, true) : 0) + 2 * kLinePadding + 1;
}

void StatusLine::resizeEvent(QResizeEvent* event) {
    if (event->size().width() != event->oldSize().width()) shrink();
}

void StatusLine::paintEntry(QPainter& painter, const Entry& entry, QRect where, bool wrapped) const {
    if (where.width() <= entry.indent()) return;
    if (entry.indent() != 0) {
        paintIcon(painter, entry.tone == Tone::Good ? Icon::Check : Icon::Warning,
                  QRectF(where.left(), where.top() + (fontMetrics().height() - 16) / 2.0, 16, 16),
                  toneColour(entry.tone));
    }
    where.setLeft(where.left() + entry.indent());
    where.setHeight(heightOf(entry, wrapped));
    painter.setPen(toneColour(entry.tone));
    if (wrapped) painter.drawText(where, Qt::TextWordWrap, entry.text);
    else
        painter.drawText(where, Qt::TextSingleLine,
                         fontMetrics().elidedText(entry.text, Qt::ElideRight, where.width()));
}

void StatusLine::paintEvent(QPaintEvent* /*event*/) {
    QPainter painter(this);
    painter.fillRect(QRectF(0, 0, width() * progress_, 2), colours().accent);
    QRect left = room();
    QRect right = room();
    if (isStacked()) {
        right.setTop(left.top() + heightOf(left_, wrapsLeft_));
    } else if (!right_.text.isEmpty()) {
        // A value on the left is never cut short for the text on the right, but a hint may be.
        const int taken = left_.tone == Tone::Muted ? 0 : widthOf(left_) + kEntryGap;
        right.setLeft(std::max(right.right() + 1 - widthOf(right_), left.left() + taken));
        left.setRight(std::min(left.right(), right.left() - kEntryGap));
    }
    paintEntry(painter, left_, left, wrapsLeft_);
    paintEntry(painter, right_, right, isStacked());
}

} // namespace h5prism::ui
