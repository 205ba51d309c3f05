#pragma once

#include <QWidget>

class QCheckBox;
class QLineEdit;
class QToolButton;

namespace h5prism::ui {

class Navigator;
class Session;

/// Back, forward, the selected source as text that can be edited, and the raw switch.
class PathBar : public QWidget {
public:
    PathBar(Session& session, Navigator& navigator);
    void edit();

private:
    void refresh();

    Session& session_;
    Navigator& navigator_;
    QToolButton* back_;
    QToolButton* forward_;
    QLineEdit* path_;
    QCheckBox* raw_;
};

} // namespace h5prism::ui
