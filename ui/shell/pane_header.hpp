#pragma once

#include <QWidget>

#include <functional>

namespace h5prism::ui {

/// A pane's title, and the button that closes it. The active pane's stands out.
class PaneHeader : public QWidget {
public:
    explicit PaneHeader(std::function<void()> onClose);

    void setTitle(const QString& title);
    void setActive(bool active);

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    QWidget* close_;
    QString title_;
    bool active_ = false;
};

} // namespace h5prism::ui
