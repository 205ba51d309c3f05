#pragma once

// The dialogs that browse the folders of an ssh host. Like those in ui/widgets/file_dialogs, they never
// block.

#include "ui/session/session.hpp"

#include <QStringList>

#include <functional>

namespace h5prism::ui {

/// Asks for a URL, or for a host and files on it. `start` is a name that was used before, and may be empty.
void askToConnect(Session& session, QWidget* parent, const std::string& start,
                  std::function<void(const std::vector<Source>&)> onChosen);

struct WriteQuestion {
    QString title;
    /// The name to propose, without its suffix. If it is on a host, the user may save there or download.
    std::string proposal;
    /// As in "h5".
    QString suffix;
    /// Whether a file that exists would be replaced, which must then be confirmed.
    bool replaces = false;
};

/// Asks where an HDF5 file is to be written.
void askWhereToWrite(Session& session, QWidget* parent, const WriteQuestion& question,
                     const std::function<void(const std::string&)>& onChosen);
/// Proposes "run-edited.h5" for "run.h5" and the ending "-edited", in the same folder unless that is a URL.
[[nodiscard]] WriteQuestion questionAboutCopy(const QString& title, const std::string& file,
                                              const std::string& ending, bool replaces);

} // namespace h5prism::ui
