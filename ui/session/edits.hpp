#pragma once

#include "ui/client/engine_client.hpp"
#include "ui/session/edit_marks.hpp"

#include <deque>
#include <map>

namespace h5prism::ui {

class Session;

/// The edits that are pending in one file, and those that were undone.
struct EditHistory {
    struct Step {
        Edit edit;
        protocol::DraftReply made;
    };
    enum class State : std::uint8_t {
        Open,
        Saving,
        /// Another program has changed the file. The edits are not shown, and cannot be saved.
        Outdated,
        /// The same after a save whose outcome is not known, so the file may hold the edits already.
        PerhapsSaved,
    };

    std::vector<Step> steps;
    /// The first steps are pending, and the others can be redone.
    std::size_t pending = 0;
    State state = State::Open;
    EditMarks marks;
    /// What the last action did, or why it failed.
    QString news;
    bool isBadNews = false;
    bool wasSaveCutOff = false;
    Ticket checking;

    [[nodiscard]] std::string layer() const {
        return pending == 0 ? "" : steps[pending - 1].made.draft.layer;
    }
    [[nodiscard]] bool isOutdated() const { return state >= State::Outdated; }
};

/// The files that may be edited, with their histories. The engine makes each edit once, in a draft, and reads
/// that in place of the file. So undo and redo only choose a draft, and all views and jobs see what is
/// pending.
class Edits : public QObject {
    Q_OBJECT

public:
    /// The status is Ok if it succeeded.
    using Done = std::function<void(const protocol::Failure&)>;

    explicit Edits(Session& session);

    /// Results and expressions cannot be edited.
    [[nodiscard]] bool canAllow(const std::string& file) const;
    void allow(const std::string& file);
    /// Drops the history, and makes the file read-only again.
    void stop(const std::string& file);
    [[nodiscard]] const std::map<std::string, EditHistory>& files() const { return files_; }
    /// Null while the file is read-only.
    [[nodiscard]] const EditHistory* historyOf(const std::string& file) const;
    [[nodiscard]] const EditMarks& marksOf(const std::string& file) const;
    /// Whether any edit is pending, or is being made.
    [[nodiscard]] bool hasUnsaved(const std::string& file) const;

    /// Edits are made one at a time, in the order of these calls. The file must be allowed.
    void apply(const std::string& file, const Edit& edit, Done done = {});
    /// The file whose edit is being made; empty if none is.
    [[nodiscard]] std::string working() const { return waiting_.empty() ? "" : waiting_.front().file; }
    [[nodiscard]] Progress progress() const { return progress_; }
    void cancel() { making_.cancel(); }
    /// Calls `act` once no edit is being typed or made.
    void whenIdle(std::function<void()> act);

    /// -1 undoes, and 1 redoes.
    [[nodiscard]] bool canTravel(const std::string& file, int steps) const;
    void travel(const std::string& file, int steps);
    void discard(const std::string& file);
    /// Makes the outdated edits anew, on the file as it is now.
    void applyAgain(const std::string& file);
    /// With an `output`, writes that file in place of the edited one. Either way nothing is pending
    /// afterwards.
    void save(const std::string& file, const std::string& output, const Done& done);
    /// The command that would make the pending edits.
    [[nodiscard]] std::string commandFor(const std::string& file) const;

signals:
    void changed();
    /// The engine now reads another draft of the file, or none. `version` is all zero if it is not known.
    void redrafted(const std::string& file, const h5prism::FileVersion& version);
    /// Follows `redrafted` when an object has moved. `from` is empty for a new object, and `to` for one that
    /// is gone.
    void relocated(const std::string& file, const std::string& from, const std::string& to);
    /// An editor in which the user is typing should hand in its edit now.
    void typingEnds();

private:
    struct Waiting {
        std::string file;
        Edit edit;
        Done done;
    };

    void makeNext();
    void receive(const Outcome<protocol::DraftReply>& outcome);
    void show(const std::string& file, const FileVersion& version);
    void announce(const std::string& file, const Change& change, bool isUndone);
    void checkVersion(const std::string& file);
    void publishDrafts();

    Session& session_;
    std::map<std::string, EditHistory> files_;
    /// The first one is being made.
    std::deque<Waiting> waiting_;
    std::vector<std::function<void()>> whenIdle_;
    Ticket making_;
    Progress progress_;
};

} // namespace h5prism::ui
