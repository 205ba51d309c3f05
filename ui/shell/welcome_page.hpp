#pragma once

#include <QWidget>

#include <functional>

class QBoxLayout;

namespace h5prism::ui {

/// What the window shows while no file is open.
class WelcomePage : public QWidget {
public:
    WelcomePage(std::function<void()> onOpen, std::function<void()> onDemo, std::function<void()> onConnect,
                std::function<void(const QString&)> onRecent);
    void setRecent(const QStringList& files);

private:
    std::function<void(const QString&)> onRecent_;
    QBoxLayout* recent_;
};

} // namespace h5prism::ui
