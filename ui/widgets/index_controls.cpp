#include "ui/widgets/index_controls.hpp"

#include "ui/theme/theme.hpp"
#include "ui/widgets/accessible.hpp"

#include <QKeyEvent>
#include <QLineEdit>
#include <QPainter>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr double kHandleRadius = 6;
constexpr double kMargin = kHandleRadius + 2;

} // namespace

std::uint64_t stepIndex(std::uint64_t index, std::int64_t steps, std::uint64_t extent) {
    if (extent == 0) return 0;
    const auto distance = static_cast<std::uint64_t>(steps);
    return std::min(steps < 0 ? index - std::min(index, -distance) : index + distance, extent - 1);
}

IndexBox::IndexBox(Kind kind, std::function<void(std::uint64_t)> onEdit)
    : kind_(kind), onEdit_(std::move(onEdit)) {
    setButtonSymbols(NoButtons);
    setAlignment(Qt::AlignRight);
    connect(this, &QAbstractSpinBox::editingFinished, this, [this] {
        bool isNumber = false;
        const qlonglong typed = text().toLongLong(&isNumber);
        const std::uint64_t index = isNumber ? stepped(typed < 0 ? extent_ : 0, typed) : value_;
        if (index != value_) onEdit_(index);
        lineEdit()->setText(QString::number(value_));
    });
}

void IndexBox::set(std::uint64_t value, std::uint64_t extent) {
    extent_ = extent;
    // A number that is being typed stays while other things change.
    if (std::exchange(value_, value) != value || !lineEdit()->isModified())
        lineEdit()->setText(QString::number(value));
}

void IndexBox::stepBy(int steps) { onEdit_(stepped(value_, steps)); }

std::uint64_t IndexBox::stepped(std::uint64_t from, std::int64_t steps) const {
    if (kind_ == Element) return stepIndex(from, steps, extent_);
    return std::max<std::uint64_t>(stepIndex(from, steps, extent_ + 1), 1);
}

IndexSlider::IndexSlider(std::function<void(std::uint64_t, std::uint64_t)> onEdit)
    : onEdit_(std::move(onEdit)) {
    declareRole(*this, QAccessible::Slider);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(60, 22);
}

void IndexSlider::set(std::uint64_t first, std::uint64_t last, std::uint64_t extent, bool range) {
    first_ = first;
    last_ = last;
    extent_ = extent;
    range_ = range;
    update();
}

double IndexSlider::xOf(std::uint64_t index) const {
    const double share = extent_ > 1 ? static_cast<double>(index) / static_cast<double>(extent_ - 1) : 0;
    return kMargin + share * (width() - 2 * kMargin);
}

void IndexSlider::paintEvent(QPaintEvent* /*event*/) {
    const Colours& c = colours();
    const QColor active = isEnabled() ? c.accent : c.border;
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const double y = height() / 2.0;
    painter.setPen(QPen(c.border, 4, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(QLineF(kMargin, y, width() - kMargin, y));
    painter.setPen(QPen(active, 4, Qt::SolidLine, Qt::RoundCap));
    if (range_) painter.drawLine(QLineF(xOf(first_), y, xOf(last_), y));
    painter.setPen(QPen(active, 2));
    for (const bool isFirst : {!holdingFirst_, holdingFirst_}) {
        painter.setBrush(hasFocus() && isFirst == holdingFirst_ ? active : c.raised);
        painter.drawEllipse(QPointF(xOf(isFirst ? first_ : last_), y), kHandleRadius, kHandleRadius);
    }
}

void IndexSlider::moveHandle(std::uint64_t to) {
    std::uint64_t other = to;
    if (range_) other = holdingFirst_ ? last_ : first_;
    if (to != other) holdingFirst_ = to < other;
    const auto [first, last] = std::minmax(to, other);
    if (first != first_ || last != last_) onEdit_(first, last);
}

void IndexSlider::stepHandle(std::int64_t steps) { moveHandle(stepIndex(handle(), steps, extent_)); }

void IndexSlider::mousePressEvent(QMouseEvent* event) {
    holdingFirst_ = event->position().x() < (xOf(first_) + xOf(last_)) / 2;
    mouseMoveEvent(event);
    update();
}

void IndexSlider::mouseMoveEvent(QMouseEvent* event) {
    if (extent_ == 0) return;
    const long double share =
        std::clamp((event->position().x() - kMargin) / (width() - 2 * kMargin), 0.0, 1.0);
    moveHandle(static_cast<std::uint64_t>(std::round(share * (extent_ - 1))));
}

void IndexSlider::keyPressEvent(QKeyEvent* event) {
    const auto page = static_cast<std::int64_t>(std::max<std::uint64_t>(extent_ / 10, 1));
    switch (event->key()) {
    case Qt::Key_Left: return stepHandle(-1);
    case Qt::Key_Right: return stepHandle(1);
    case Qt::Key_PageUp: return stepHandle(-page);
    case Qt::Key_PageDown: return stepHandle(page);
    case Qt::Key_Home: return moveHandle(0);
    case Qt::Key_End: return moveHandle(stepIndex(extent_, -1, extent_));
    case Qt::Key_Space: holdingFirst_ = !holdingFirst_; return update();
    default: QWidget::keyPressEvent(event);
    }
}

void IndexSlider::wheelEvent(QWheelEvent* event) {
    wheelRest_ += event->angleDelta().y();
    stepHandle(wheelRest_ / QWheelEvent::DefaultDeltasPerStep);
    wheelRest_ %= QWheelEvent::DefaultDeltasPerStep;
}

} // namespace h5prism::ui
