#pragma once

#include "ui/client/engine_client.hpp"
#include "ui/session/axis_order.hpp"
#include "ui/session/named_expressions.hpp"
#include "ui/session/shown.hpp"

#include <map>
#include <memory>
#include <set>

namespace h5prism::ui {

class Edits;
class Hosts;
class JobList;
class LogModel;
class Notice;
struct DifferenceList;

/// What the parts of one window share, and how they reach each other.
class Session : public QObject {
    Q_OBJECT

public:
    Session();
    ~Session() override;

    [[nodiscard]] EngineClient& engine() { return engine_; }
    [[nodiscard]] JobList& jobs() const { return *jobs_; }
    [[nodiscard]] Edits& edits() const { return *edits_; }
    [[nodiscard]] Hosts& hosts() const { return *hosts_; }
    [[nodiscard]] LogModel& log() const { return *log_; }
    [[nodiscard]] NamedExpressions& expressions() { return expressions_; }
    [[nodiscard]] const NamedExpressions& expressions() const { return expressions_; }

    /// The object in the active pane; null while there is none.
    [[nodiscard]] const Subject* subject() const { return subject_ ? &*subject_ : nullptr; }
    /// What the current view shows of the subject.
    [[nodiscard]] const std::optional<Shown>& shown() const { return shown_; }
    [[nodiscard]] const std::optional<Selection>& region() const { return region_; }
    /// Axes are listed fastest first, as in MATLAB and cuPHY.
    [[nodiscard]] bool reversedAxes() const { return reversedAxes_; }
    [[nodiscard]] AxisOrder axisOrder() const { return {reversedAxes_}; }
    [[nodiscard]] bool raw() const { return raw_; }
    /// The open files, without the scratch files of results.
    [[nodiscard]] const std::vector<std::string>& files() const { return files_; }
    /// The open files, and the files that jobs wrote.
    [[nodiscard]] std::vector<std::string> knownFiles() const;

    /// Selects an object, opening its file if need be, and goes to one of its elements.
    void open(const Source& source, const std::optional<Coordinates>& at = {}) {
        emit openRequested(source, at);
    }

    /// `source` with the raw switch, and the user's permission to read external storage.
    [[nodiscard]] Source withChoices(Source source) const;
    /// The subject that the engine has described, with the name that it has if it is a named expression.
    [[nodiscard]] Subject subjectOf(const Source& source, protocol::Description description) const;
    /// "run.h5::/x": with only as many folders as tell the file from the other open ones.
    [[nodiscard]] QString shortText(const Source& source) const;
    /// Whether reading it would reach a host or a server that no open file is on.
    [[nodiscard]] bool leadsToNewOrigin(const Source& source) const;
    /// Parses a typed source. It may be what `shortText` gives, a full source, a path in the subject's file,
    /// or an expression.
    [[nodiscard]] Source resolve(const QString& text) const;
    /// The known file whose name ends in `typed`. If there are several, only `current` is accepted. Without a
    /// match, this is `typed` itself.
    [[nodiscard]] std::string resolveFile(const std::string& typed, const std::string& current) const;
    /// Shows a failure in a notice, with a button if one click can mend it.
    void explain(Notice& notice, const protocol::Failure& failure, const Source& source);
    /// Logs why some values of a view are holes. A reason is logged once for each subject.
    void reportUnreadable(Status status, const std::string& reason);

    // For the shell.
    void setSubject(std::optional<Subject> subject);
    void setShown(const std::optional<Shown>& shown, const std::optional<Selection>& region);
    void setReversedAxes(bool reversed);
    void setRaw(bool raw);
    void setFiles(std::vector<std::string> files);

signals:
    /// Another object was selected, or the same one was read again.
    void subjectChanged();
    void shownChanged();
    void regionChanged();
    /// The order of axes has changed, or something that `withChoices` applies.
    void choicesChanged();
    void filesChanged();
    /// A file was changed by another program or by an edit, and whatever was read of it is stale.
    void fileChanged(const std::string& file);
    /// The user wants a remote file tried again.
    void reloadRequested(const std::string& file);
    void openRequested(const h5prism::Source& source, const std::optional<h5prism::Coordinates>& at);
    /// A comparison asks for its findings to be shown.
    void differencesFound(const h5prism::ui::DifferenceList& list);
    /// A job of this title and command line wrote this object into a scratch file.
    void resultMade(const h5prism::Source& result, const QString& title, const QString& command);
    /// The user wants a file that is not HDF5 read as plain numbers.
    void binaryFileRequested(const std::string& file);
    void sideBySideRequested(const h5prism::ui::Subject& data, const h5prism::ui::Subject& reference);

private:
    EngineClient engine_;
    std::unique_ptr<LogModel> log_;
    std::unique_ptr<Hosts> hosts_;
    std::unique_ptr<JobList> jobs_;
    NamedExpressions expressions_;
    std::unique_ptr<Edits> edits_;
    std::optional<Subject> subject_;
    std::optional<Shown> shown_;
    std::optional<Selection> region_;
    std::vector<std::string> files_;
    std::set<std::string> externalAllowed_;

    bool reversedAxes_ = false;
    bool raw_ = false;
};

} // namespace h5prism::ui
