#pragma once

// Message boxes of plain text. They open once the caller has returned, so it can add buttons.

#include <QMessageBox>

#include <functional>

namespace h5prism::ui {

QMessageBox& tell(QWidget* window, const QString& text, QMessageBox::StandardButton button);
/// Offers Cancel, and a button with the text `deed`, which calls `act`.
QMessageBox& ask(QWidget* window, const QString& question, const QString& detail, const QString& deed,
                 const std::function<void()>& act);

} // namespace h5prism::ui
