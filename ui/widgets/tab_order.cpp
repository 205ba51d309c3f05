#include "ui/widgets/tab_order.hpp"

#include <QWidget>

#include <algorithm>

namespace h5prism::ui {
namespace {

/// Lists the children in reading order: line by line, and from left to right in each line.
QWidgetList childrenAsRead(const QWidget& widget) {
    QWidgetList children = widget.findChildren<QWidget*>(Qt::FindDirectChildrenOnly);
    children.removeIf(
        [](const QWidget* each) { return each->isWindow() || !each->isVisible() || !each->isEnabled(); });
    std::stable_sort(children.begin(), children.end(),
                     [](const QWidget* a, const QWidget* b) { return a->y() < b->y(); });
    for (auto first = children.begin(); first != children.end();) {
        const int middle = (*first)->geometry().center().y();
        const auto next = std::find_if(first + 1, children.end(),
                                       [middle](const QWidget* each) { return each->y() > middle; });
        std::stable_sort(first, next, [](const QWidget* a, const QWidget* b) { return a->x() < b->x(); });
        first = next;
    }
    return children;
}

} // namespace

std::vector<QWidget*> tabStopsIn(const QWidget& widget) {
    std::vector<QWidget*> stops;
    for (QWidget* child : childrenAsRead(widget)) {
        if ((child->focusPolicy() & Qt::TabFocus) != 0 && child->focusProxy() == nullptr)
            stops.push_back(child);
        const std::vector<QWidget*> inner = tabStopsIn(*child);
        stops.insert(stops.end(), inner.begin(), inner.end());
    }
    return stops;
}

} // namespace h5prism::ui
