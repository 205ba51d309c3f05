#pragma once

#include "engine/core/file_version.hpp"
#include "ui/session/file_names.hpp"
#include "ui/session/session.hpp"

#include <QDeadlineTimer>
#include <QTimer>

#include <map>

namespace h5prism::ui {

class TreeModel;

/// Keeps the session's files in the tree, and has them read again when another program changes them.
class OpenFiles : public QObject {
public:
    OpenFiles(Session& session, TreeModel& tree);

    /// Adds its file, or those that an expression names. Returns the source with absolute names.
    Source add(const Source& source);
    /// Much quicker than adding them one by one.
    void addAll(const std::vector<Source>& sources);
    void remove(const std::string& file);
    /// Reads the file again, whether it has changed or not.
    void reload(const std::string& file);
    /// The same for the user, who also wants a connection that has failed tried again.
    void tryAgain(const std::string& file);
    /// The same after an edit gave it that version, which is all zero if it is not known.
    void reloadAs(const std::string& file, const FileVersion& version);
    /// Notes the version of the file in which a subject really is. An external link makes that another one.
    void noteVersion(const Subject& subject);
    void noteVersion(const std::string& file, const FileVersion& version);

    /// Files are not checked while this is false, as one that grows all the time would never be drawn.
    std::function<bool()> isDrawn = [] { return true; };
    /// Whether a file that is not open holds something in sight.
    std::function<bool(const std::string& file)> isInSight = [](const std::string&) { return false; };

private:
    struct Watched {
        FileVersion version;
        /// A file that grows all the time would otherwise flood the log.
        QDeadlineTimer quiet{};
    };

    /// The files of each origin are asked about apart, so that a slow one holds up no other.
    struct Check {
        Ticket ticket{};
        /// A web server is asked seldom.
        QDeadlineTimer pause{};
    };

    void checkVersions();
    void checkVersionsOf(const std::vector<std::string>& files);
    [[nodiscard]] std::vector<std::string> watchedFiles() const;
    /// Jobs on large data will want a GPU, which takes a while to start.
    void startGpuIfLarge(const Subject& subject);

    Session& session_;
    TreeModel& tree_;
    std::map<std::string, Watched> versions_;
    std::map<std::string, Check> checks_;
    std::map<std::string, Ticket> releasing_;
    Ticket startingGpu_;
    std::set<std::string> hostsWithGpuStarted_;
    QTimer watchTimer_;
};

} // namespace h5prism::ui
