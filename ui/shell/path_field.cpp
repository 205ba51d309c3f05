#include "ui/shell/path_field.hpp"

#include "ui/theme/theme.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/list_view.hpp"

#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QRegularExpression>
#include <QStandardItemModel>

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr int kMostCompletionRows = 9;

} // namespace

PathField::PathField(Session& session, TreeModel& tree, std::function<Source()> context, QWidget& anchor)
    : context_(std::move(context)),
      anchor_(anchor),
      completer_(session, tree, [this] { offer(); }),
      model_(new QStandardItemModel(0, 2, this)) {
    constexpr int kLongestText = 1 << 19; // Qt would cut a long expression short.
    setMaxLength(kLongestText);
    connect(this, &QLineEdit::textEdited, this, [this] {
        wantsCompletions_ = true;
        if (list_) list_->setCurrentIndex({});
        offer();
    });
    connect(this, &QLineEdit::returnPressed, this, &PathField::stopCompleting);
    anchor_.installEventFilter(this);
}

void PathField::markFault(qsizetype begin, qsizetype end) {
    faultBegin_ = begin;
    faultEnd_ = end;
    update();
}

void PathField::stopCompleting() {
    wantsCompletions_ = false;
    offered_.clear();
    if (list_) list_->hide();
}

void PathField::offer() {
    if (!wantsCompletions_) return;
    const QString typed = head();
    const bool isWithinWord = text().mid(typed.size(), 1).contains(QRegularExpression(R"(\w)"));
    offered_ = isWithinWord ? std::vector<Completion>() : completer_.complete(typed, context_());
    if (offered_.size() == 1 && offered_[0].completed == typed) offered_.clear();
    if (!offered_.empty()) showList();
    else if (list_) list_->hide();
}

void PathField::showList() {
    if (!list_) {
        list_ = new ListView;
        list_->setParent(window());
        setName(*list_, "Completions");
        list_->setFrameShape(QFrame::StyledPanel);
        list_->setFocusPolicy(Qt::NoFocus);
        list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        list_->setModel(model_);
        connect(list_, &QTreeView::clicked, this, [this](const QModelIndex& index) { take(index.row()); });
    }
    const int chosen = list_->currentIndex().row();
    model_->setRowCount(0);
    for (const Completion& each : offered_) {
        auto* detail = new QStandardItem(each.detail);
        detail->setForeground(colours().muted);
        model_->appendRow({new QStandardItem(each.glyph, each.label), detail});
    }
    list_->setCurrentIndex(model_->index(chosen, 0));
    list_->resizeColumnToContents(0);
    list_->setColumnWidth(0, list_->columnWidth(0) + 12);
    placeList();
    list_->show();
    list_->raise();
}

void PathField::placeList() {
    const int rows = std::min(model_->rowCount(), kMostCompletionRows);
    list_->setGeometry(mapTo(window(), QPoint()).x(),
                       anchor_.mapTo(window(), QPoint(0, anchor_.height())).y(), width(),
                       rows * list_->sizeHintForRow(0) + 2 * list_->frameWidth());
}

void PathField::take(int row) {
    const QString completed = offered_.at(static_cast<std::size_t>(row)).completed;
    const bool hasItsEnd =
        QString("}(").contains(completed.back()) && text().mid(cursorPosition()).startsWith(completed.back());
    setSelection(0, cursorPosition() + (hasItsEnd ? 1 : 0));
    insert(completed);
}

bool PathField::handleListKey(int key) {
    const int chosen = list_->currentIndex().row();
    const int rows = model_->rowCount();
    if (key == Qt::Key_Down || key == Qt::Key_Up) {
        const int next = key == Qt::Key_Down ? (chosen + 1) % rows : (std::max(chosen, 0) + rows - 1) % rows;
        list_->setCurrentIndex(model_->index(next, 0));
        setAccessibleDescription(offered_.at(static_cast<std::size_t>(next)).label);
    } else if (key == Qt::Key_Tab || (chosen >= 0 && (key == Qt::Key_Return || key == Qt::Key_Enter))) {
        take(std::max(chosen, 0));
    } else {
        // What is offered holds only for this place of the cursor. Typing offers anew.
        if (key < Qt::Key_Shift || key > Qt::Key_Alt) stopCompleting();
        return key == Qt::Key_Escape;
    }
    return true;
}

bool PathField::event(QEvent* event) {
    if (event->type() == QEvent::MouseButtonPress) stopCompleting();
    if (event->type() == QEvent::KeyPress && isCompleting() &&
        handleListKey(static_cast<QKeyEvent*>(event)->key()))
        return true;
    return QLineEdit::event(event);
}

bool PathField::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() == QEvent::Resize && isCompleting()) placeList();
    return false;
}

void PathField::focusOutEvent(QFocusEvent* event) {
    stopCompleting();
    QLineEdit::focusOutEvent(event);
}

void PathField::paintEvent(QPaintEvent* event) {
    QLineEdit::paintEvent(event);
    if (faultBegin_ < 0) return;
    // Only the cursor tells how far the text has scrolled.
    const auto xOf = [this](qsizetype position) {
        return cursorRect().center().x() + 1 + fontMetrics().horizontalAdvance(text().left(position)) -
               fontMetrics().horizontalAdvance(head());
    };
    constexpr int kLeastWidth = 7;
    const int left = xOf(faultBegin_);
    const QRect line(left, cursorRect().bottom() - 1, std::max(xOf(faultEnd_) - left, kLeastWidth), 2);
    QPainter(this).fillRect(line & rect().adjusted(3, 0, -3, 0), colours().error);
}

} // namespace h5prism::ui
