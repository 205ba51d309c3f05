#include "ui/widgets/wrapping_row.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr int kGapBetweenLines = 4;
constexpr int kNarrowestField = 120;

} // namespace

int WrappingRow::widthOf(int item) const {
    if (itemAt(item)->isEmpty()) return 0;
    const int wanted = itemAt(item)->sizeHint().width();
    return (stretch(item) > 0 ? std::min(wanted, kNarrowestField) : wanted) + spacing();
}

std::vector<std::vector<int>> WrappingRow::linesFor(int width) const {
    const int room = width - contentsMargins().left() - contentsMargins().right() + spacing();
    std::vector<std::vector<int>> lines(1);
    int taken = 0;
    for (int i = 0; i < count(); ++i) {
        const bool isSpacer = itemAt(i)->spacerItem() != nullptr;
        if (itemAt(i)->isEmpty() && !isSpacer) continue;
        int needed = widthOf(i);
        for (int later = i + 1; isSpacer && later < count(); ++later) needed += widthOf(later);
        if (taken > 0 && taken + needed > room) {
            lines.emplace_back();
            taken = 0;
        }
        lines.back().push_back(i);
        taken += widthOf(i);
    }
    return lines;
}

int WrappingRow::lineHeight() const {
    return sizeHint().height() - contentsMargins().top() - contentsMargins().bottom();
}

QSize WrappingRow::minimumSize() const {
    int widest = 0;
    for (int i = 0; i < count(); ++i) widest = std::max(widest, itemAt(i)->sizeHint().width());
    return {widest + contentsMargins().left() + contentsMargins().right(), sizeHint().height()};
}

int WrappingRow::heightForWidth(int width) const {
    const int furtherLines = static_cast<int>(linesFor(width).size()) - 1;
    return sizeHint().height() + furtherLines * (lineHeight() + kGapBetweenLines);
}

// Fields grow first, and the spacer takes what they leave.
void WrappingRow::place(const std::vector<int>& line, QRect room) {
    int spare = room.width() + spacing();
    int fields = 0;
    for (const int item : line) {
        spare -= widthOf(item);
        fields += stretch(item) > 0 && itemAt(item)->widget() != nullptr ? 1 : 0;
    }
    spare = std::max(spare, 0);
    for (int x = room.left(); const int item : line) {
        if (itemAt(item)->spacerItem() != nullptr) {
            x += std::exchange(spare, 0);
            continue;
        }
        const int least = widthOf(item) - spacing();
        const int width = stretch(item) > 0
                              ? std::min(least + spare / fields--, itemAt(item)->maximumSize().width())
                              : least;
        itemAt(item)->setGeometry({x, room.top(), width, room.height()});
        spare -= width - least;
        x += width + spacing();
    }
}

void WrappingRow::setGeometry(const QRect& rect) {
    QLayout::setGeometry(rect); // NOLINT(bugprone-parent-virtual-call): the box would place the items too.
    QRect room = rect.marginsRemoved(contentsMargins());
    room.setHeight(lineHeight());
    for (const std::vector<int>& line : linesFor(rect.width())) {
        place(line, room);
        room.translate(0, lineHeight() + kGapBetweenLines);
    }
}

} // namespace h5prism::ui
