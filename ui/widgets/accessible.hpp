#pragma once

#include <QAccessible>

class QWidget;

namespace h5prism::ui {

/// Tells screen readers what a widget that paints itself is. Its accessible description is then its value
/// too. Call this first in the constructor, as Qt decides how to present a widget only once.
void declareRole(QWidget& widget, QAccessible::Role role);
/// Sets that value, and announces it if it is new.
void setAccessibleValue(QWidget& widget, const QString& value);

} // namespace h5prism::ui
