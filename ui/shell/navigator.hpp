#pragma once

#include "engine/core/file_version.hpp"
#include "ui/session/session.hpp"

#include <QDeadlineTimer>
#include <QTimer>

#include <deque>
#include <map>

namespace h5prism::ui {

class TreeModel;
class ViewArea;

/// Where the user is and has been. Turns a place into the session's subject, and does so again when
/// another program changes its file.
class Navigator : public QObject {
    Q_OBJECT

public:
    Navigator(Session& session, TreeModel& tree, ViewArea& area);

    /// Puts a file in the tree and watches it. Returns its absolute name.
    std::string addFile(const std::string& file);
    void closeFile(const std::string& file);

    void open(Source source, const std::optional<Coordinates>& at = {});
    /// -1 is back, 1 forward.
    void travel(int steps);
    [[nodiscard]] bool canTravel(int steps) const;
    void goUp();
    /// Reads the file again, whether it has changed or not.
    void reload(const std::string& file);

    /// Null while nothing is selected.
    [[nodiscard]] const Source* place() const { return history_.empty() ? nullptr : &history_[position_]; }

signals:
    void moved();
    /// A place is about to be read, for the first time or again.
    void reading();

private:
    struct Watched {
        FileVersion version;
        /// A file that grows all the time would otherwise flood the log.
        QDeadlineTimer quiet{};
    };

    void describe(const std::optional<Coordinates>& at = {}, bool seekData = false);
    void descend(const Subject& group);
    void arrive(const Subject& subject, const std::optional<Coordinates>& at);
    void checkVersions();

    Session& session_;
    TreeModel& tree_;
    ViewArea& area_;
    std::deque<Source> history_;
    std::size_t position_ = 0;
    Ticket describing_;
    std::map<std::string, Watched> versions_;
    /// Where the subject really is, which an external link makes another file.
    std::string linkedFile_;
    Ticket checking_;
    std::vector<Ticket> closing_;
    QTimer watchTimer_;
};

} // namespace h5prism::ui
