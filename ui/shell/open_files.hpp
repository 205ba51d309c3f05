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
    /// This is much quicker than adding the files one by one.
    void addAll(const std::vector<Source>& sources);
    void remove(const std::string& file);
    /// Reads the file again, whether it has changed or not.
    void reload(const std::string& file);
    /// Reloads the file at the user's request. It also retries a failed connection, and fetches a URL anew.
    void tryAgain(const std::string& file);
    /// Reloads the file after an edit gave it this version, which is all zero if it is not known.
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

    /// Has the engine close a file and drop what it keeps of it. `then` follows, unless the file's host is
    /// out of reach or the file is released again meanwhile.
    void release(const std::string& file, const std::function<void()>& then);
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
