#pragma once

#include "engine/protocol/scratch.hpp"
#include "ui/session/session.hpp"

#include <map>

class QWidget;

namespace h5prism::ui {

class Banner;

/// The results in scratch files, which are lost unless they are saved. Each unsaved one has a note beside
/// it, which keeps it for the next window if this one never gets to close.
class Results : public QObject {
public:
    Results(Session& session, QWidget* window);
    ~Results() override;

    /// Offers the results that windows left behind by crashing, if there are any. No other window is offered
    /// them while this one runs.
    void offerRecovered(Banner& banner);
    /// The file that a result was last saved in, under the same path.
    [[nodiscard]] std::optional<std::string> savedAs(const std::string& file) const;

    [[nodiscard]] bool holds(const std::string& file) const { return results_.contains(file); }
    [[nodiscard]] std::vector<std::string> files() const;
    /// Asks for a name, and copies the result there.
    void save(const std::string& file);
    /// Asks for a name, and writes all values of an expression there.
    void saveValues(const Subject& expression);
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
        std::optional<std::string> savedAs{};
    };

    [[nodiscard]] std::vector<std::string> unsaved(const std::string& file) const;
    void askAndWrite(const Source& source, const std::string& path);
    void write(const Source& result, const Destination& destination);

    Session& session_;
    QWidget* window_;
    std::map<std::string, Result> results_;
    std::vector<std::unique_ptr<protocol::ScratchFolder>> claimed_;
};

} // namespace h5prism::ui
