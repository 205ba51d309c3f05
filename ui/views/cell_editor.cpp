#include "ui/views/cell_editor.hpp"

#include "ui/session/edit_prompts.hpp"
#include "ui/session/edits.hpp"
#include "ui/widgets/cell_text.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/index_controls.hpp"
#include "ui/widgets/text.hpp"

#include <QKeyEvent>
#include <QLineEdit>
#include <QPointer>

namespace h5prism::ui {

CellEditor::CellEditor(Session& session, const Subject& subject, TableGrid& grid, ElementAt elementAt)
    : QObject(&grid),
      session_(session),
      subject_(subject),
      grid_(grid),
      elementAt_(std::move(elementAt)),
      line_(new QLineEdit(grid.viewport())) {
    setName(*line_, "Cell editor");
    line_->setFont(grid_.font());
    line_->setMaxLength(std::numeric_limits<int>::max());
    line_->hide();
    line_->installEventFilter(this);
    grid_.installEventFilter(this);
    grid_.isPending = [this](GridPlace place) { return isPending(place); };
    connect(&grid_, &TableGrid::activated, this, [this] {
        const Cell* cell = grid_.at(grid_.current());
        if (cell && !cell->target && isAllowed()) begin();
    });
    // What was typed belongs to the value that it was typed over, whatever the cell shows by now. An earlier
    // edit may sort the rows anew in the middle of a number, so that alone does not end the typing.
    connect(&grid_, &TableGrid::sightChanged, this, [this] {
        if (!target_) return;
        const bool showsOther = sourceAt(place_).value_or(*target_) != *target_;
        if ((showsOther && !line_->hasFocus()) || !grid_.inSight().contains(place_)) return finish(true);
        line_->move(grid_.boxOf(place_).topLeft());
    });
    connect(&session_.edits(), &Edits::typingEnds, this, [this] { finish(true); });
    connect(&session_.edits(), &Edits::changed, grid_.viewport(), qOverload<>(&QWidget::update));
}

bool CellEditor::isAllowed() const { return session_.edits().historyOf(subject_.source.file) != nullptr; }

std::optional<CellEditor::Value> CellEditor::valueAt(GridPlace place) const {
    const std::optional<Coordinates> element = subject_.description ? elementAt_(place) : std::nullopt;
    if (!element || element->size() != subject_.extents().size()) return {};
    const ObjectInfo& info = *subject_.description;
    if (subject_.source.isExpression() || !info.type) return {};
    Value value{{}, placeIn(info.selection, *element)};
    const ColumnField* column = grid_.field(place.column);
    if (column == nullptr) return info.type->isStruct() ? std::nullopt : std::optional(value);

    // A column is named by the way to it through the struct, as in "hits[2]/energy".
    const TypeNode* type = &*info.type;
    for (std::string_view rest = column->name; !rest.empty();) {
        if (const TypeNode* member = type->leadingField(rest)) {
            value.field += '/' + member->name;
            rest.remove_prefix(member->name.size());
            type = member;
        } else if (type->kind == TypeClass::Array && rest.starts_with('[')) {
            for (const Range& index : parseSlice(rest.substr(1, rest.find(']') - 1), type->extents))
                value.at.push_back(index.start);
            rest.remove_prefix(rest.find(']') + 1);
            type = &type->children.front();
        } else {
            return {};
        }
        if (rest.starts_with('/')) rest.remove_prefix(1);
    }
    value.isArray = type->kind == TypeClass::Array;
    return value;
}

std::optional<Source> CellEditor::sourceAt(GridPlace place) const {
    const std::optional<Value> value = valueAt(place);
    if (!value) return {};
    Source source = subject_.source;
    // Without the slash, an element of "x" could be taken for a dataset named "x[0]".
    source.path = subject_.description->source.path + value->field +
                  (value->at.empty() ? "" : '/' + formatCoordinates(value->at));
    return source;
}

bool CellEditor::isPending(GridPlace place) const {
    if (!subject_.description) return false;
    const Source& location = subject_.description->location;
    const std::optional<Value> value =
        session_.edits().hasUnsaved(location.file) ? valueAt(place) : std::nullopt;
    return value && session_.edits()
                        .marksOf(location.file)
                        .hasValue(location.path + fieldsOf(subject_) + value->field, value->at);
}

bool CellEditor::eventFilter(QObject* watched, QEvent* event) {
    if (watched == line_ && event->type() == QEvent::FocusOut) {
        const Qt::FocusReason reason = static_cast<QFocusEvent*>(event)->reason();
        if (reason != Qt::ActiveWindowFocusReason && reason != Qt::PopupFocusReason) finish(true);
    }
    if (event->type() != QEvent::KeyPress) return false;
    const auto& key = *static_cast<QKeyEvent*>(event);
    return watched == line_ ? handleLineKey(key) : target_ || handleGridKey(key);
}

bool CellEditor::handleGridKey(const QKeyEvent& key) {
    if (key.key() == Qt::Key_F2) {
        whenEditable(session_, grid_.window(), subject_.source.file, [alive = QPointer(this)] {
            if (alive) alive->begin();
        });
        return true;
    }
    const bool isTyped = !key.text().isEmpty() && key.text().front().isPrint() &&
                         key.key() != Qt::Key_Space &&
                         !key.modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier);
    if (!isTyped || !isAllowed()) return false;
    begin(key.text());
    return true;
}

bool CellEditor::handleLineKey(const QKeyEvent& key) {
    std::int64_t down = 0;
    std::int64_t right = 0;
    switch (key.key()) {
    case Qt::Key_Escape: finish(false); return true;
    case Qt::Key_Return:
    case Qt::Key_Enter:
    case Qt::Key_Down: down = 1; break;
    case Qt::Key_Up: down = -1; break;
    case Qt::Key_Tab: right = 1; break;
    case Qt::Key_Backtab: right = -1; break;
    default: return false;
    }
    finish(true);
    grid_.setCurrent(
        {stepIndex(place_.row, down, grid_.rows()), stepIndex(place_.column, right, grid_.columns())});
    return true;
}

void CellEditor::begin(const std::optional<QString>& typed) {
    const std::optional<Source> source = sourceAt(grid_.current());
    const Cell* cell = grid_.at(grid_.current());
    if (!source || target_) return;
    if (!typed && (!cell || cell->cut || cell->text.find('\n') != std::string::npos || grid_.isHidden()))
        return beginLong(*source, valueAt(grid_.current())->isArray);
    line_->setText(typed ? *typed : cell->kind == CellKind::Missing ? cellText(*cell) : toText(cell->text));
    line_->setModified(typed.has_value());
    if (!typed) line_->selectAll();
    place_ = grid_.current();
    grid_.setCurrent(place_); // It may have been scrolled out of sight.
    target_ = source;
    constexpr int kLeastWidth = 120;
    const QRect box = grid_.boxOf(place_);
    line_->setGeometry({box.topLeft(), box.size().expandedTo({kLeastWidth, 0})});
    line_->show();
    line_->setFocus();
}

// A cell holds only the start of a long value, and saving that would lose the rest.
void CellEditor::beginLong(const Source& source, bool isArray) {
    if (isArray) return askToSetValues(session_, grid_.window(), source);
    constexpr std::uint64_t kLongestEdited = 1 << 20;
    const protocol::TableRequest request{source, {.rows = 1, .columns = 1, .textBytes = kLongestEdited}};
    reading_ = session_.engine().send(request, [this, source](const Outcome<TablePage>& outcome) {
        const bool isWhole = outcome && outcome.reply->cells.size() == 1 && !outcome.reply->cells[0].cut;
        askToSetValues(session_, grid_.window(), source, isWhole ? outcome.reply->cells[0].text : "");
    });
}

void CellEditor::finish(bool keepsText) {
    const std::optional<Source> target = std::exchange(target_, {});
    if (!target) return;
    if (line_->hasFocus()) grid_.setFocus();
    line_->hide();
    if (!keepsText || !line_->isModified()) return;
    const QString text = line_->text();
    const auto offerAgain = [alive = QPointer(this), place = place_, target,
                             text](const protocol::Failure& failure) {
        if (failure.status == Status::Ok || failure.status == Status::Cancelled || !alive) return;
        if (!alive->grid_.hasFocus() || alive->sourceAt(place) != target) return;
        alive->grid_.setCurrent(place);
        alive->begin(text);
        alive->line_->selectAll();
    };
    session_.edits().apply(target->file, {EditKind::Set, target->path, text.toStdString(), {}, target->raw},
                           offerAgain);
}

} // namespace h5prism::ui
