#pragma once

#include "ui/shell/difference.hpp"
#include "ui/shell/workspace.hpp"

#include <deque>

namespace h5prism::ui {

class OpenFiles;
class Pane;
class TreeModel;

/// Where one pane is and has been. Turns a place into the pane's subject, and does so again when another
/// program changes its file.
class Navigator : public QObject {
    Q_OBJECT

public:
    Navigator(Session& session, TreeModel& tree, OpenFiles& files, Pane& pane);

    /// A file that was not open yet opens on its data.
    void open(const Source& source, const std::optional<Coordinates>& at = {});
    /// Goes to that very place, in that state.
    void restore(const PaneState& state);
    /// -1 is back, 1 forward.
    void travel(int steps);
    [[nodiscard]] bool canTravel(int steps) const;
    void goUp();
    /// Drops the places in a file that is being closed. With none left, goes to another open file.
    void forget(const std::string& file);
    /// The pane is being closed: drops all places, and whatever is being read.
    void stop();
    /// Whether a URL is being looked up, which may take long.
    [[nodiscard]] bool waitsForServer() const;
    /// Gives up waiting for the place to be read.
    void cancel();

    /// Null while nothing is selected.
    [[nodiscard]] const Place* place() const { return history_.empty() ? nullptr : &history_[position_]; }
    /// Whether what is shown comes from this file, be it through an external link.
    [[nodiscard]] bool reads(const std::string& file) const;
    /// What the arrays of a difference do not share. Empty for any other place.
    [[nodiscard]] QStringList unlike() const { return difference_ ? difference_->unlike() : QStringList(); }

signals:
    void moved();
    /// A place is about to be read, for the first time or again.
    void reading();

private:
    void moveTo(Place place);
    void describe(const std::optional<Coordinates>& at = {}, bool seekData = false);
    void describeSource(const Source& plain, const std::optional<Coordinates>& at, bool seekData);
    /// Starts to watch the files that it reads, and then describes it.
    void describeExpression(const std::optional<Coordinates>& at);
    void descend(const Subject& group);
    void arrive(const Subject& subject, const std::optional<Coordinates>& at);

    Session& session_;
    TreeModel& tree_;
    OpenFiles& files_;
    Pane& pane_;
    std::deque<Place> history_;
    std::size_t position_ = 0;
    Ticket describing_;
    std::optional<DifferenceCheck> difference_;
    /// The files that really hold the values, such as the target of an external link.
    std::set<std::string> linkedFiles_;
};

} // namespace h5prism::ui
