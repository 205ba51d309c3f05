#pragma once

#include "ui/session/session.hpp"
#include "ui/shell/actions.hpp"

namespace h5prism::ui {

class OpenFiles;
class Panes;

/// Ties the session's edits to the window: their actions, saving, and panes that follow what moves.
class Editing : public QObject {
public:
    Editing(Session& session, OpenFiles& files, Panes& panes, QWidget* window);

    /// Undo and redo.
    [[nodiscard]] std::vector<Action> historyActions();
    /// Those that change the selected object. The tree's menu has them too.
    [[nodiscard]] std::vector<Action> objectActions();
    /// Those that save or drop the pending edits.
    [[nodiscard]] std::vector<Action> fileActions();

    /// The file of the active pane; empty if there is none.
    [[nodiscard]] std::string currentFile() const;
    /// Says what saving will cost, and saves if the user agrees. `then` follows a successful save.
    void askToSave(const std::string& file, const std::function<void()>& then = [] {});
    void askToDiscard(const std::string& file);
    /// Makes the file read-only again.
    void askToStop(const std::string& file);

    /// Whether closing the window would lose edits.
    [[nodiscard]] bool wouldLose() const;
    /// Calls `close` once the edits of `file`, or with no name those of all files, are saved or given up.
    void askBeforeLosing(const std::string& file, const std::function<void()>& close);

private:
    [[nodiscard]] Source currentObject() const;
    [[nodiscard]] Source currentValues() const;
    void follow(const std::string& file, const std::string& from, const std::string& to);
    void confirmSave(const std::string& file, const Outcome<SaveCost>& cost,
                     const std::function<void()>& then);
    void askToSaveCopy(const std::string& file, const std::function<void()>& then);
    void askForEach(std::vector<std::string> files, const std::function<void()>& close);

    Session& session_;
    Panes& panes_;
    QWidget* window_;
    Ticket costing_;
};

/// A strip for each file that may be edited, which says what is pending. It takes no room while there is
/// none.
[[nodiscard]] QWidget* makeEditBars(Session& session, Editing& editing);

/// "1 pending edit", "3 pending edits".
[[nodiscard]] QString pendingText(std::size_t count);

} // namespace h5prism::ui
