#include "ui/tree/tree_panel.hpp"

#include "engine/protocol/browse.hpp"
#include "ui/tree/row_delegate.hpp"
#include "ui/tree/search_results.hpp"
#include "ui/tree/tree_editing.hpp"
#include "ui/tree/tree_model.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/list_view.hpp"

#include <QApplication>
#include <QKeyEvent>
#include <QLineEdit>
#include <QStackedLayout>

namespace h5prism::ui {

TreePanel::TreePanel(Session& session, TreeModel& model, std::function<void(const QPoint&)> showMenu)
    : session_(session),
      model_(model),
      search_(new QLineEdit),
      tree_(new ListView("No file is open.")),
      found_(new SearchResults(session)),
      pages_(new QStackedLayout) {
    setName(*search_, "Search");
    search_->setPlaceholderText("Search names, or use * and ?");
    search_->setClearButtonEnabled(true);
    search_->setAcceptDrops(false);
    search_->addAction(icon(Icon::Search), QLineEdit::LeadingPosition);
    search_->installEventFilter(this);
    setName(*tree_, "Tree");
    tree_->setModel(&model_);
    tree_->setRootIsDecorated(true);
    tree_->setDragEnabled(true);
    tree_->setSelectionMode(QAbstractItemView::ExtendedSelection);
    tree_->setContextMenuPolicy(Qt::CustomContextMenu);
    showDetailsBesideNames(*tree_, TreeModel::RemarkColumn, {TreeModel::ShapeColumn, TreeModel::TypeColumn});
    addTreeEditing(session_, model_, *tree_);
    QBoxLayout* top = row(nullptr, 8);
    top->addWidget(search_);
    QBoxLayout* layout = column(this);
    layout->addLayout(top);
    layout->addLayout(pages_);
    pages_->addWidget(tree_);
    pages_->addWidget(found_);
    setFocusProxy(tree_);

    tree_->onChosen([this](const QModelIndex& index) { open(index); });
    connect(tree_, &QWidget::customContextMenuRequested, this,
            [this, show = std::move(showMenu)](const QPoint& point) {
                open(tree_->currentIndex());
                show(tree_->viewport()->mapToGlobal(point));
            });
    connect(search_, &QLineEdit::textChanged, this, [this](const QString& text) {
        found_->search(text.trimmed());
        pages_->setCurrentIndex(text.trimmed().isEmpty() ? 0 : 1);
        if (text.isEmpty()) tree_->scrollTo(tree_->currentIndex());
    });
    connect(&model_, &TreeModel::listed, this, &TreePanel::reveal);
    connect(
        &model_, &TreeModel::rowsInserted, this,
        [this](const QModelIndex& parent, int first) {
            if (!parent.isValid()) tree_->expand(model_.index(first, 0));
        },
        Qt::QueuedConnection);
    connect(&session_, &Session::choicesChanged, tree_->viewport(), qOverload<>(&QWidget::update));
    connect(&session_, &Session::subjectChanged, this, [this] {
        std::optional<Source> place;
        if (const Subject* subject = session_.subject())
            place = {subject->source.file, subject->description->source.path};
        // A reload must not scroll the tree away from where the user has gone since.
        if (std::exchange(revealed_, place) != place) revealing_ = place.has_value();
        reveal();
    });
}

void TreePanel::startSearch() {
    show();
    search_->setFocus();
    search_->selectAll();
}

std::vector<Source> TreePanel::selectedSources() const {
    std::map<std::vector<int>, Source> byPlace;
    for (const QModelIndex& selected : tree_->selectionModel()->selectedRows()) {
        std::vector<int> place;
        for (QModelIndex above = selected; above.isValid(); above = above.parent())
            place.insert(place.begin(), above.row());
        if (const auto source = model_.sourceOf(selected)) byPlace.emplace(place, *source);
    }
    std::vector<Source> sources;
    sources.reserve(byPlace.size());
    for (const auto& each : byPlace) sources.push_back(each.second);
    return sources;
}

void TreePanel::open(const QModelIndex& index) {
    revealing_ = false;
    if (const auto source = model_.sourceOf(index)) session_.open(*source);
}

void TreePanel::reveal() {
    if (!revealing_) return;
    const QModelIndex index = model_.locate(*revealed_);
    if (!index.isValid() && revealed_->isExpression()) tree_->clearSelection();
    if (!index.isValid()) return;
    revealing_ = false;
    // The user may be selecting several rows.
    if (index != tree_->currentIndex() || !tree_->selectionModel()->hasSelection())
        tree_->selectionModel()->setCurrentIndex(index, QItemSelectionModel::ClearAndSelect |
                                                            QItemSelectionModel::Rows);
    tree_->scrollTo(index);
}

bool TreePanel::eventFilter(QObject* /*watched*/, QEvent* event) {
    if (event->type() != QEvent::KeyPress) return false;
    switch (static_cast<QKeyEvent*>(event)->key()) {
    case Qt::Key_Escape:
        search_->clear();
        tree_->setFocus();
        return true;
    case Qt::Key_Up:
    case Qt::Key_Down:
    case Qt::Key_Return:
    case Qt::Key_Enter:
        QApplication::sendEvent(pages_->currentIndex() == 0 ? tree_ : found_->focusProxy(), event);
        return true;
    default: return false;
    }
}

} // namespace h5prism::ui
