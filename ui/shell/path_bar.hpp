#pragma once

#include "engine/core/source.hpp"
#include "ui/client/ticket.hpp"

#include <QWidget>

class QCheckBox;
class QToolButton;

namespace h5prism::ui {

class ExpressionLine;
class Navigator;
class Panes;
class PathField;
class Session;
class TreeModel;

/// Back, forward, the active pane's source as text that can be edited, the raw switch, and what links the
/// panes.
class PathBar : public QWidget {
public:
    PathBar(Session& session, TreeModel& tree, Panes& panes);
    void edit();
    /// Puts the cursor at the end of an expression that so far is just what is shown.
    void startExpression();
    void askForName();

private:
    [[nodiscard]] Navigator& navigator() const;
    [[nodiscard]] QWidget* makeLinkButtons();
    /// Its file is empty if nothing is shown.
    [[nodiscard]] Source shown() const;
    void submit();
    /// "/data/run.h5" may be an object of the open file or a file on this machine. The object comes first.
    void openObjectOrFile(const Source& object);
    void refresh();

    Session& session_;
    Panes& panes_;
    QToolButton* back_;
    QToolButton* forward_;
    PathField* path_;
    ExpressionLine* expression_;
    QCheckBox* raw_;
    Ticket lookingUp_;
};

} // namespace h5prism::ui
