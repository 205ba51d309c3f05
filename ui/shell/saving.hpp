#pragma once

// The ways by which something leaves the window.

#include "ui/session/session.hpp"

#include <map>

class QWidget;

namespace h5prism::ui {

class View;

/// Asks for a name, and writes what the view shows in the format that the name says.
void exportValues(Session& session, View& view);
void savePicture(Session& session, View& view);

/// The results in scratch files, which are lost unless they are saved.
class Results : public QObject {
public:
    Results(Session& session, QWidget* window);

    [[nodiscard]] bool holds(const std::string& file) const { return results_.contains(file); }
    /// Asks for a name, and copies the result there.
    void save(const std::string& file);
    /// Shows itself while a result is selected.
    [[nodiscard]] QWidget* makeSaveButton();
    /// Deletes the file, if it is a result's.
    void discard(const std::string& file);

    /// Closing `file`, or with no name the window, would lose a result or a running job.
    [[nodiscard]] bool wouldLose(const std::string& file) const;
    /// Calls `close` at once if nothing would be lost, and otherwise once the user agrees.
    void askBeforeLosing(const std::string& file, const std::function<void()>& close);

private:
    struct Result {
        std::string path;
        QString title;
        bool saved = false;
    };

    [[nodiscard]] std::vector<std::string> unsaved(const std::string& file) const;
    void write(const Source& result, const Destination& destination);

    Session& session_;
    QWidget* window_;
    std::map<std::string, Result> results_;
};

} // namespace h5prism::ui
