#include "ui/shell/expression_line.hpp"

#include "ui/shell/path_field.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>

namespace h5prism::ui {
namespace {

/// "181 × 640, float32, 452 KiB · from 1.2 GiB in 12 files".
QString costOf(const protocol::ExpressionOutline& outline, AxisOrder order) {
    const auto size = [](double bytes) {
        return bytesText(static_cast<std::uint64_t>(std::min(bytes, 0x1p63)));
    };
    QString text = order.shapeText(outline.extents) + ", " + toText(dtypeName(outline.dtype)) + ", " +
                   size(outline.bytes);
    if (!outline.files.empty()) text += "  ·  from " + size(outline.inputBytes);
    if (outline.files.size() > 1) text += " in " + countText(outline.files.size()) + " files";
    return text;
}

} // namespace

ExpressionLine::ExpressionLine(Session& session, PathField& field, std::function<Source()> context)
    : session_(session),
      field_(field),
      context_(std::move(context)),
      status_(new Label),
      name_(new QLineEdit) {
    status_->setObjectName("Expression status");
    setName(*name_, "Expression name");
    name_->setPlaceholderText("Name, to keep it");
    name_->setToolTip(
        "A named expression stands in the tree, is saved with the state, and can be used in others");
    name_->setFixedWidth(170);
    name_->setAcceptDrops(false);
    QBoxLayout* layout = row(this);
    layout->setContentsMargins(12, 2, 8, 2);
    layout->addWidget(status_, 1);
    layout->addWidget(name_, 0, Qt::AlignTop);
    hide();

    // Queued, so that the field has looked for completions by then.
    connect(&field_, &QLineEdit::textChanged, this, &ExpressionLine::check, Qt::QueuedConnection);
    connect(&field_, &QLineEdit::textEdited, this, [this] { isSubmitted_ = isNamed_ = false; });
    connect(&session_, &Session::subjectChanged, this, &ExpressionLine::check, Qt::QueuedConnection);
    connect(&session_.expressions(), &NamedExpressions::changed, this, &ExpressionLine::showName);
    connect(name_, &QLineEdit::editingFinished, this, &ExpressionLine::takeName);
}

void ExpressionLine::submit() {
    isSubmitted_ = true;
    check();
}

void ExpressionLine::askForName() {
    name_->setFocus();
    name_->selectAll();
}

void ExpressionLine::check() {
    checking_ = {};
    field_.markFault(-1, -1);
    setVisible(field_.text().startsWith('='));
    if (isHidden()) return status_->clear();
    showName();
    if (field_.text().trimmed() == "=") {
        status_->setTone(Tone::Muted);
        return status_->setText(
            "Write as in NumPy, with each source in braces: ={/data} - mean({/dark}, axis=0)");
    }
    const TypedExpression typed(session_, field_.text(), context_());
    // What is shown may have names that are not UTF-8, which the field cannot hold.
    const bool isShown = !field_.isModified() && context_().isExpression();
    // A name that is half typed may be that of a stranger's machine.
    if (!isShown && !isSubmitted_ && session_.leadsToNewOrigin(typed.source())) {
        status_->setTone(Tone::Muted);
        return status_->setText("Press Enter to connect.");
    }
    checking_ = session_.engine().send(
        protocol::ExpressionRequest{session_.withChoices(isShown ? context_() : typed.source())},
        [this, typed](const Outcome<protocol::ExpressionOutline>& outcome) {
            const protocol::ExpressionProblem failed{outcome.failure.status, outcome.failure.message};
            present(typed, outcome.reply.value_or(protocol::ExpressionOutline{.problem = failed}));
        });
}

void ExpressionLine::present(const TypedExpression& typed, const protocol::ExpressionOutline& outline) {
    const bool isSubmitted = std::exchange(isSubmitted_, false);
    const bool isNamed = std::exchange(isNamed_, false);
    // The pane has the button that allows external storage.
    if (isSubmitted && (!outline.problem || outline.problem->status == Status::NotAllowed)) {
        if (isNamed) session_.expressions().keep(name_->text(), typed.source());
        session_.open(typed.source());
    }
    if (!outline.problem) {
        status_->setTone(Tone::Muted);
        return status_->setText(costOf(outline, session_.axisOrder()));
    }
    const protocol::ExpressionProblem& problem = *outline.problem;
    const qsizetype begin = typed.typedPosition(problem.begin);
    const qsizetype end = typed.typedPosition(problem.end);
    // A fault at the cursor is mostly just what has not been typed yet.
    const bool isUnfinished = !isSubmitted && field_.hasFocus() && field_.isModified() &&
                              (field_.isCompleting() ||
                               (problem.status == Status::InvalidExpression &&
                                field_.text().count('(') > field_.text().count(')')) ||
                               begin >= field_.text().size());
    const QString help = isUnfinished ? field_.help() : QString();
    status_->setTone(isUnfinished ? Tone::Muted : Tone::Error);
    status_->setText(help.isEmpty() ? oneLine(problem.message) : help);
    if (!isUnfinished) field_.markFault(begin, end);
    if (!isSubmitted) return;
    field_.setFocus();
    field_.setCursorPosition(static_cast<int>(begin));
}

void ExpressionLine::showName() {
    if (name_->isModified() || isNamed_) return;
    name_->setText(field_.isModified() ? QString() : session_.expressions().nameOf(context_()));
}

void ExpressionLine::takeName() {
    if (!name_->isModified()) return;
    name_->setModified(false);
    const QString name = name_->text().trimmed();
    if (field_.isModified()) {
        isNamed_ = !name.isEmpty();
        return submit();
    }
    if (name.isEmpty()) session_.expressions().remove(context_());
    else if (context_().isExpression()) session_.expressions().keep(name, context_());
    showName();
}

} // namespace h5prism::ui
