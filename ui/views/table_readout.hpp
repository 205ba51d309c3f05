#pragma once

#include "engine/protocol/browse.hpp"
#include "ui/session/session.hpp"
#include "ui/views/table_grid.hpp"
#include "ui/widgets/controls.hpp"

class QBoxLayout;
class QPushButton;

namespace h5prism::ui {

class TextPane;

/// What stands below a table: a line about the current cell, and a pane for a text that is too long for its
/// cell. It also copies cells, and follows references.
class TableReadout {
public:
    TableReadout(Session& session, TableGrid& grid);

    /// Call it once. The layout's widget then owns the line and the pane.
    void addTo(QBoxLayout& layout);

    /// Shows the grid's current cell, which must be in its page. `cell` requests that cell, in case its text
    /// was cut short. `characters` is set for MATLAB's text, which is shown whole in place of the grid.
    void describe(const QString& name, protocol::TableRequest cell, const std::optional<Cell>& characters);
    /// Why the page's unreadable cells could not be read.
    void setProblem(std::string problem) { problem_ = std::move(problem); }
    /// A warning or an error wraps, so that all of it can be read.
    void say(const QString& text, Tone tone = Tone::Muted);
    /// Puts the requested cells on the clipboard, as text for a spreadsheet.
    void copy(protocol::TableRequest cells);

    void setLineHidden(bool hidden) { line_->setHidden(hidden); }
    void clear();
    void stop() { reading_ = {}; }

private:
    void followReference();

    Session& session_;
    TableGrid& grid_;
    TextPane* text_;
    Label* line_;
    QPushButton* follow_;
    std::string problem_;
    Ticket reading_;
    Ticket copying_;
};

} // namespace h5prism::ui
