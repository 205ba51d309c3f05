#pragma once

#include "ui/session/session.hpp"
#include "ui/shell/workspace.hpp"

#include <QTimer>

class QSettings;

namespace h5prism::ui {

class Banner;
class OpenFiles;
class Panes;
class Results;

/// Saves and restores what the window shows: in a state file on request, and in the settings by itself.
class StateKeeper : public QObject {
public:
    /// `settings` may be null. What goes wrong is said in `banner`.
    StateKeeper(Session& session, OpenFiles& files, Panes& panes, Results& results, Banner& banner,
                QSettings* settings);

    /// A state that names remote files is shown only once the user agrees to connect, unless this is set.
    bool connectsUnasked = false;

    /// Throws, and changes nothing, if the file is no state that this release reads.
    void open(const std::string& file);
    /// False if it could not be written.
    bool save(const std::string& file);
    /// The state file that was last opened or saved; may be empty.
    [[nodiscard]] const std::string& file() const { return file_; }

    /// The figure's settings live here, because they are saved with the state.
    [[nodiscard]] FigureSettings& figureSettings() { return figure_; }

    /// Shows what the last window showed.
    void reopen();
    /// Notes in the settings what is shown now.
    void remember();
    void report(const Error& error);

private:
    struct LeftOut {
        std::uint64_t panes = 0;
        std::uint64_t expressions = 0;
    };

    /// Gives results the names that they were saved under. False if it still reads a scratch file.
    [[nodiscard]] bool outlastsWindow(Source& source) const;
    /// What lies only in scratch files is left out, and counted.
    [[nodiscard]] Workspace capture(LeftOut& leftOut) const;
    [[nodiscard]] QByteArray snapshot() const;
    void applyOrAsk(const Workspace& workspace);
    void apply(const Workspace& workspace);
    void nameMissingFiles(const Workspace& workspace);
    void warn(const std::string& message, Status status);

    Session& session_;
    OpenFiles& files_;
    Panes& panes_;
    Results& results_;
    Banner& banner_;
    QSettings* settings_;
    std::string file_;
    FigureSettings figure_;
    QTimer autosave_;
    QByteArray seen_;
    QByteArray remembered_;
    /// A state waits for an answer. If none comes, the last window's state stays in the settings.
    bool isAsking_ = false;
    Ticket checking_;
};

} // namespace h5prism::ui
