#pragma once

#include "ui/forms/operations.hpp"
#include "ui/forms/source_field.hpp"
#include "ui/session/job_list.hpp"
#include "ui/widgets/controls.hpp"

class QFormLayout;

namespace h5prism::ui {

/// An operation's inputs, a preview of its cost, Run, and a report of the last run.
///
/// Whenever its inputs change, a form fills `preview()` and calls either `propose` or `refuse`.
class Form : public QWidget {
public:
    /// `name` labels the form and its Run button; `purpose` is one short sentence.
    Form(Session& session, const QString& name, Icon glyph, const QString& purpose);

    [[nodiscard]] Icon glyph() const { return glyph_; }
    /// What the Run button and Enter do. While an operand or the plan is being looked up, it runs after that.
    void run();
    [[nodiscard]] bool canRun() const { return static_cast<bool>(run_); }
    /// The proposed job as a command line.
    [[nodiscard]] const std::string& command() const { return command_; }
    [[nodiscard]] QString problem() const { return problem_->text(); }
    [[nodiscard]] Facts& preview() const { return *preview_; }
    /// Cleared at each run. Add to it in `onDone`; the cost and the notes follow.
    [[nodiscard]] Facts& report() const { return *report_; }

protected:
    [[nodiscard]] Session& session() const { return session_; }
    [[nodiscard]] EngineClient& engine() const { return session_.engine(); }

    /// The inputs. A panel is about 300 pixels wide.
    [[nodiscard]] QFormLayout& fields() const { return *fields_; }
    /// With an empty label, the field takes the whole width. `place` is its row; by default the last.
    void addField(const QString& label, QWidget* field, int place = -1);
    /// One that `follows` takes each object that the user selects while the form is in sight.
    SourceField* addSourceField(const QString& label, bool follows, int place = -1);

    /// Enables Run and Copy. `makeRequest` gets the place for a result, "/`resultName`" in a new file, and
    /// may ignore it. Whatever the reply says was written there is listed under Results and opened.
    /// The request needs a `declareCommand`.
    template <class Request>
    void propose(const QString& title, const std::string& resultName,
                 const std::function<Request(const Destination&)>& makeRequest,
                 const std::function<void(const typename Request::Reply&)>& onDone = {}) {
        const Request spelled = makeRequest({resultName + ".h5", '/' + resultName});
        const std::string command = commandLine(spelled, engine().settings());
        const std::string host = hostOfRequest(spelled);
        accept(command, [=, this] {
            earlier_->setText("From an earlier run: " + title);
            const Destination place{.file = engine().newScratchFile(resultName, host),
                                    .path = '/' + resultName,
                                    .command = command,
                                    .isTemporary = true};
            session_.jobs().start(title, command, makeRequest(place), this,
                                  [=, this](const Outcome<typename Request::Reply>& outcome) {
                                      report_->clear();
                                      if (!outcome) return reportFailure(outcome.failure);
                                      const protocol::Computed* computed = computedIn(*outcome.reply);
                                      if (onDone) onDone(*outcome.reply);
                                      if (computed) reportComputed(*computed, place);
                                  });
        });
    }
    /// The report holds for what is now proposed. While anything else is, it says which run it is from.
    void keepReport();
    /// Disables Run and Copy, and says why. Use Muted for what is still to be filled in, and Error for a
    /// mistake.
    void refuse(const QString& problem, Tone tone = Tone::Error);
    /// Until the next `propose` or `refuse`, running waits, and never starts what was proposed before.
    void awaitPlan();
    /// Replaces the form's name on the Run button by a more exact text.
    void setRunText(const QString& text);
    /// Adds a button under Run.
    void addButton(QPushButton* button);
    /// Adds a widget under the report.
    void addBelowReport(QWidget* widget);
    /// The field's subject if it holds numbers. Otherwise refuses, and gives null.
    const Subject* requireNumbers(const SourceField& field);

    /// Opens a source, at an element, without making it the operand.
    void showElement(const Source& source, const std::optional<Coordinates>& at);
    /// Adds a row to the report whose click shows that element.
    void reportElement(const QString& name, const Source& source, const Coordinates& at);

    void showEvent(QShowEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    [[nodiscard]] bool isWaiting() const;
    void accept(const std::string& command, std::function<void()> run, bool planning = false);
    void follow();
    void reportFailure(const protocol::Failure& failure);
    void reportComputed(const protocol::Computed& computed, const Destination& place);

    Session& session_;
    Icon glyph_;
    QFormLayout* fields_;
    Facts* preview_;
    Label* problem_;
    QPushButton* runButton_;
    QBoxLayout* otherButtons_;
    QToolButton* copyButton_;
    Label* earlier_;
    Facts* report_;
    std::vector<QPointer<SourceField>> followers_;
    std::optional<Source> followed_;
    std::string lastResultFile_;
    std::string command_;
    std::string reportedCommand_;
    std::function<void()> run_;
    bool planning_ = false;
    bool runWanted_ = false;
};

} // namespace h5prism::ui
