#pragma once

#include <QWidget>

class QCheckBox;
class QLineEdit;
class QToolButton;

namespace h5prism::ui {

class Navigator;
class Panes;
class Session;

/// Back, forward, the active pane's source as text that can be edited, the raw switch, and what links the
/// panes.
class PathBar : public QWidget {
public:
    PathBar(Session& session, Panes& panes);
    void edit();

private:
    [[nodiscard]] Navigator& navigator() const;
    [[nodiscard]] QWidget* makeLinkButtons();
    void refresh();

    Session& session_;
    Panes& panes_;
    QToolButton* back_;
    QToolButton* forward_;
    QLineEdit* path_;
    QCheckBox* raw_;
};

} // namespace h5prism::ui
