#include "ui/shell/pane_header.hpp"

#include "ui/theme/theme.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QPainter>
#include <QToolButton>

namespace h5prism::ui {

PaneHeader::PaneHeader(std::function<void()> onClose)
    : close_(toolButton(Icon::Close, "Close this pane", std::move(onClose))) {
    setObjectName("Pane header");
    setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    QBoxLayout* layout = row(this);
    layout->addStretch();
    layout->addWidget(close_);
}

void PaneHeader::setTitle(const QString& title) {
    if (std::exchange(title_, title) == title) return;
    setToolTip(plainTip(title));
    setAccessibleName(title);
    update();
}

void PaneHeader::setActive(bool active) {
    if (std::exchange(active_, active) != active) update();
}

void PaneHeader::paintEvent(QPaintEvent* /*event*/) {
    const Colours& c = colours();
    QPainter painter(this);
    painter.fillRect(rect(), active_ ? c.selection : c.window);
    if (active_) painter.fillRect(0, 0, 3, height(), c.accent);
    const QRect room = rect().adjusted(10, 0, -close_->width(), 0);
    painter.setPen(active_ ? c.text : c.muted);
    painter.drawText(room, Qt::AlignVCenter | Qt::TextSingleLine,
                     fontMetrics().elidedText(title_, Qt::ElideMiddle, room.width()));
}

} // namespace h5prism::ui
