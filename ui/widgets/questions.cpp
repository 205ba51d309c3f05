#include "ui/widgets/questions.hpp"

#include <QPushButton>

namespace h5prism::ui {

QMessageBox& tell(QWidget* window, const QString& text, QMessageBox::StandardButton button) {
    auto* box = new QMessageBox(QMessageBox::NoIcon, "h5prism", {}, button, window);
    box->setAttribute(Qt::WA_DeleteOnClose);
    box->setTextFormat(Qt::PlainText);
    box->setText(text);
    box->setDefaultButton(button);
    QMetaObject::invokeMethod(box, [box] { box->open(); }, Qt::QueuedConnection);
    return *box;
}

QMessageBox& ask(QWidget* window, const QString& question, const QString& detail, const QString& deed,
                 const std::function<void()>& act) {
    QMessageBox& box = tell(window, question + "\n\n" + detail, QMessageBox::Cancel);
    // Queued, so that the box has closed by then.
    QObject::connect(box.addButton(deed, QMessageBox::DestructiveRole), &QPushButton::clicked, window, act,
                     Qt::QueuedConnection);
    return box;
}

} // namespace h5prism::ui
