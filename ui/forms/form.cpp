#include "ui/forms/form.hpp"

#include "ui/widgets/text.hpp"

#include <QApplication>
#include <QClipboard>
#include <QFormLayout>
#include <QKeyEvent>
#include <QPushButton>
#include <QToolButton>

namespace h5prism::ui {
namespace {

/// A source field is at least this wide, so a narrow panel puts it under its label.
constexpr int kSourceWidth = 230;

} // namespace

Form::Form(Session& session, const QString& name, Icon glyph, const QString& purpose)
    : session_(session),
      glyph_(glyph),
      fields_(new QFormLayout),
      preview_(new Facts),
      problem_(new Label),
      runButton_(pushButton(name, [this] { run(); })),
      otherButtons_(row()),
      copyButton_(wordButton(Icon::Terminal, "Copy command", "Copy as a command line",
                             [this] { QApplication::clipboard()->setText(toText(command_)); })),
      earlier_(heading({})),
      report_(new Facts) {
    setObjectName(name);
    runButton_->setObjectName("Run");
    runButton_->setToolTip("Enter, or Ctrl+Enter from anywhere in the window");
    runButton_->setDefault(true);
    fields_->setHorizontalSpacing(10);
    fields_->setVerticalSpacing(6);
    fields_->setLabelAlignment(Qt::AlignLeft | Qt::AlignVCenter);
    fields_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    fields_->setRowWrapPolicy(QFormLayout::WrapLongRows);
    QBoxLayout* buttons = row();
    buttons->addWidget(runButton_, 1);
    buttons->addWidget(copyButton_);
    QBoxLayout* layout = column(this, 12, 10);
    layout->addWidget(new Label(purpose, Tone::Muted));
    layout->addLayout(fields_);
    layout->addWidget(divider());
    layout->addWidget(preview_);
    layout->addWidget(problem_);
    layout->addLayout(buttons);
    layout->addLayout(otherButtons_);
    layout->addWidget(earlier_);
    layout->addWidget(report_);
    layout->addStretch();
    refuse("Select a dataset in the tree, or drag one here.", Tone::Muted);
    connect(&session_, &Session::subjectChanged, this, &Form::follow);
}

void Form::run() {
    for (SourceField* field : findChildren<SourceField*>()) field->readText();
    runWanted_ = isWaiting();
    if (runWanted_ || !run_) return;
    keepReport();
    report_->clear();
    report_->add("Status", "Running; see Jobs", Tone::Muted);
    run_();
}

bool Form::isWaiting() const {
    return planning_ || std::ranges::any_of(findChildren<SourceField*>(), &SourceField::isLookingUp);
}

// Fields pass on the keys that they have no use for, and a line of text passes on Enter too.
void Form::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter) return QWidget::keyPressEvent(event);
    if (!event->isAutoRepeat()) run();
}

void Form::setRunText(const QString& text) { runButton_->setText(text); }

void Form::addButton(QPushButton* button) { otherButtons_->addWidget(button); }

void Form::addBelowReport(QWidget* widget) {
    auto* box = static_cast<QBoxLayout*>(layout());
    box->insertWidget(box->indexOf(report_) + 1, widget);
}

void Form::awaitPlan() { accept({}, {}, true); }

void Form::addField(const QString& label, QWidget* field, int place) {
    if (field->objectName().isEmpty()) field->setObjectName(label);
    field->setAccessibleName(label);
    field->setMinimumWidth(1); // Long choices must not widen the panel.
    if (label.isEmpty()) return fields_->insertRow(place, field);
    QLabel* name = caption(label);
    name->setMinimumHeight(std::min(field->sizeHint().height(), 26));
    fields_->insertRow(place, name, field);
}

SourceField* Form::addSourceField(const QString& label, bool follows, int place) {
    auto* field = new SourceField(session_);
    addField(label, field, place);
    field->setMinimumWidth(kSourceWidth);
    if (follows) followers_.emplace_back(field);
    return field;
}

void Form::showEvent(QShowEvent* /*event*/) { follow(); }

void Form::follow() {
    const Subject* subject = session_.subject();
    // The form's own result does not become its operand just because the user looks at it.
    if (!isVisible() || !subject || (!lastResultFile_.empty() && subject->source.file == lastResultFile_))
        return;
    if (std::exchange(followed_, subject->source) == subject->source) return;
    for (SourceField* field : followers_) {
        if (field) field->setSubject(*subject);
    }
}

void Form::accept(const std::string& command, std::function<void()> run, bool planning) {
    planning_ = planning;
    command_ = command;
    run_ = std::move(run);
    // Once the inputs have changed, the report must say that it is from an earlier run.
    earlier_->setVisible(!reportedCommand_.empty() && command != reportedCommand_);
    problem_->clear();
    problem_->hide();
    runButton_->setEnabled(canRun() || isWaiting());
    copyButton_->setEnabled(canRun());
    // Queued, as the form is in the middle of reading its inputs.
    if (!isWaiting() && std::exchange(runWanted_, false) && canRun())
        QMetaObject::invokeMethod(this, &Form::run, Qt::QueuedConnection);
}

void Form::keepReport() {
    reportedCommand_ = command_;
    earlier_->hide();
}

void Form::refuse(const QString& problem, Tone tone) {
    accept({}, {});
    problem_->setText(problem);
    problem_->setTone(tone);
    problem_->setVisible(!problem.isEmpty());
}

const Subject* Form::requireNumbers(const SourceField& field) {
    const Subject* subject = field.subject();
    if (subject && subject->dtype()) return subject;
    preview_->clear();
    if (!field.problem().isEmpty()) refuse(field.problem());
    else if (field.isLookingUp()) refuse({});
    else
        refuse(field.accessibleName() + ": select a dataset or field of numbers, or drag one from the tree.",
               Tone::Muted);
    return nullptr;
}

void Form::showElement(const Source& source, const std::optional<Coordinates>& at) {
    followed_ = session_.withChoices(source);
    session_.open(source, at);
}

void Form::reportElement(const QString& name, const Source& source, const Coordinates& at) {
    report_->add(name, session_.axisOrder().indexText(at), [=, this] { showElement(source, at); });
}

void Form::reportFailure(const protocol::Failure& failure) {
    if (failure.status == Status::Cancelled) return report_->add("Status", "Cancelled", Tone::Muted);
    report_->add("Failed", toText(failure.message), Tone::Error);
    if (session_.reversedAxes() && failure.status == Status::ValueOutOfRange)
        report_->add("Note", "Indices in this message are in HDF5's order.", Tone::Muted);
}

void Form::reportComputed(const protocol::Computed& computed, const Destination& place) {
    report_->add("Took", costText(computed));
    for (const std::string& note : computed.notes) report_->add("Note", toText(note), Tone::Warning);
    if (computed.results.empty() || !computed.results[0].writtenTo) return;
    lastResultFile_ = place.file;
    const JobList::Entry* job = session_.jobs().makerOf(place.file);
    emit session_.resultMade({place.file, place.path}, job ? job->title : oneLine(place.path.substr(1)),
                             toText(place.command));
    session_.open(*computed.results[0].writtenTo);
}

} // namespace h5prism::ui
