#include "ui/shell/derive_bar.hpp"

#include "engine/core/error.hpp"
#include "ui/forms/source_field.hpp"
#include "ui/shell/panes.hpp"
#include "ui/theme/theme.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"
#include "ui/widgets/wrapping_row.hpp"

#include <QComboBox>
#include <QKeyEvent>
#include <QToolButton>

namespace h5prism::ui {
namespace {

/// A result of the shape that is shown opens on the same slice, unless it asks for a view of its own.
Derived inSamePlace(Derived derived, const Extents& extents, const std::optional<ViewState>& shown) {
    if (derived.view || !shown || shown->extents() != extents || shown->plot.constellation ||
        !shown->rows.empty())
        return derived;
    derived.view = shown->view;
    derived.look = [before = *shown](ViewState& state) {
        if (state.view != before.view || state.complex != before.complex) return;
        state.dimensions = before.dimensions;
        state.table = before.table;
    };
    return derived;
}

} // namespace

DeriveBar::DeriveBar(Session& session, Panes& panes)
    : session_(session), panes_(panes), line_(row()), problem_(new Label({}, Tone::Error)) {
    setObjectName("Derive bar");
    line_->addWidget(toolButton(Icon::Close, "Close these choices", [this] { end(); }), 0, Qt::AlignTop);
    QBoxLayout* layout = column(this, 0, 2);
    layout->setContentsMargins(12, 4, 8, 4);
    layout->addLayout(line_);
    layout->addWidget(problem_);
    hide();
    connect(&panes_, &Panes::moved, this, [this] {
        if (make_ && shownSource() != expected_) end();
    });
}

Source DeriveBar::shownSource() const {
    const Place* place = panes_.active().navigator().place();
    return place != nullptr ? place->shown() : Source();
}

void DeriveBar::end() {
    make_ = {};
    checking_ = {};
    awaited_ = {};
    kept_.reset();
    if (isAncestorOf(focusWidget())) panes_.active().setFocus();
    hide();
}

void DeriveBar::begin(const QString& title) {
    end();
    if (fields_ != nullptr) {
        fields_->hide();
        fields_->deleteLater();
    }
    fields_ = new QWidget;
    auto* layout = new WrappingRow(fields_);
    layout->setContentsMargins(0, 0, 0, 0);
    layout->setSpacing(10);
    Label* name = caption(title);
    name->setTone(Tone::Normal);
    name->setFont(scaledFont(1, QFont::DemiBold));
    layout->addWidget(name);
    line_->insertWidget(0, fields_, 1);
    expected_ = shownSource();
}

void DeriveBar::addField(const QString& name, QWidget* field) {
    setName(*field, name);
    auto* pair = new QWidget;
    QBoxLayout* layout = row(pair, 0, 5);
    layout->addWidget(caption(name));
    layout->addWidget(field);
    fields_->layout()->addWidget(pair);
}

QLineEdit* DeriveBar::addText(const QString& name, const QString& value, const QString& hint) {
    auto* field = new QLineEdit(value);
    field->setPlaceholderText(hint);
    field->setFixedWidth(96);
    field->setAcceptDrops(false);
    connect(field, &QLineEdit::editingFinished, this, &DeriveBar::refresh);
    addField(name, field);
    return field;
}

QComboBox* DeriveBar::addChoice(const QString& name, const QStringList& choices, int chosen) {
    QComboBox* box = choiceBox(name, choices, [this] { refresh(); });
    box->setCurrentIndex(chosen);
    addField(name, box);
    return box;
}

SourceField* DeriveBar::addSource(const QString& name, const QString& hint) {
    auto* field = new SourceField(session_);
    if (!hint.isEmpty()) field->setPlaceholderText(hint);
    field->setFixedWidth(200);
    connect(field, &SourceField::changed, this, &DeriveBar::refresh);
    addField(name, field);
    return field;
}

void DeriveBar::showField(const QString& name, bool isShown) {
    if (const QWidget* field = findField(name)) field->parentWidget()->setVisible(isShown);
}

void DeriveBar::run(Make make, QWidget* first) {
    static_cast<QBoxLayout*>(fields_->layout())->addStretch();
    make_ = std::move(make);
    show();
    if (first != nullptr) first->setFocus();
    refresh();
}

void DeriveBar::refresh() try {
    if (!make_) return;
    checking_ = {};
    complain({});
    for (const SourceField* field : fields_->findChildren<SourceField*>()) {
        if (field->isLookingUp() || !field->problem().isEmpty()) return complain(field->problem());
    }
    const std::optional<Derived> derived = make_();
    if (!derived || derived->text == expected_.path) return;
    checking_ = session_.engine().send(
        protocol::ExpressionRequest{session_.withChoices({{}, derived->text})},
        [this, derived = *derived](const Outcome<protocol::ExpressionOutline>& outcome) {
            if (!outcome) complain(oneLine(outcome.failure.message));
            else if (outcome.reply->problem) complain(oneLine(outcome.reply->problem->message));
            else adopt(inSamePlace(derived, outcome.reply->extents, panes_.active().viewState()));
        });
} catch (const Error& error) {
    complain(oneLine(error.what()));
}

void DeriveBar::adopt(const Derived& derived) {
    NamedExpressions& names = session_.expressions();
    expected_ = {{}, derived.text};
    // One that the user has renamed, or that was there before, is not this row's to replace.
    if (kept_ && names.nameOf(kept_->source) == kept_->name) names.remove(kept_->source);
    kept_.reset();
    if (names.nameOf(expected_).isEmpty()) {
        names.keep(derived.name, expected_);
        kept_ = {names.nameOf(expected_), expected_};
    }
    panes_.active().suggest(expected_, derived.view, derived.look);
    session_.open(expected_);
}

void DeriveBar::complain(const QString& problem) {
    problem_->setText(problem);
    problem_->setVisible(!problem.isEmpty());
}

void DeriveBar::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Escape) end();
    else QWidget::keyPressEvent(event);
}

} // namespace h5prism::ui
