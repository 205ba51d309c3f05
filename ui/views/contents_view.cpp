#include "engine/protocol/browse.hpp"
#include "ui/tree/tree_model.hpp"
#include "ui/views/all_views.hpp"
#include "ui/views/space_list.hpp"
#include "ui/widgets/list_view.hpp"

#include <QBoxLayout>
#include <QCheckBox>
#include <QHeaderView>
#include <QScrollBar>
#include <QStyledItemDelegate>

namespace h5prism::ui {
namespace {

/// Long names in a group often differ only at their ends, so they lose their middle.
class NameDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->textElideMode = Qt::ElideMiddle;
    }
};

class ContentsView : public View {
public:
    ContentsView(Session& session, TreeModel& tree)
        : View(session, ViewId::Contents, Icon::Group), tree_(tree), list_(new ListView) {
        list_->setModel(&tree_);
        list_->hideColumn(TreeModel::RemarkColumn);
        list_->setItemDelegateForColumn(TreeModel::NameColumn, new NameDelegate(list_));
        list_->setHeaderHidden(false);
        list_->setItemsExpandable(false);
        list_->setDragEnabled(true);
        auto* content = new QWidget;
        QBoxLayout* layout = column(content);
        layout->addWidget(list_);
        layout->addWidget(space_);
        space_->hide();
        setContent(content);
        setName(*bySize_, "By size");
        bySize_->setToolTip("List the members by the space that they take, with all that is in each group");
        toolBar().addWidget(bySize_);
        toolBar().addStretch();
        connect(bySize_, &QCheckBox::toggled, this, [this] { refresh(false); });
        const auto open = [this](const QModelIndex& index) {
            if (const auto source = tree_.sourceOf(index)) this->session().open(*source);
        };
        connect(list_, &QTreeView::clicked, this, open);
        list_->addRowAction("Open", Qt::Key_Return, [=, this](int) { open(list_->currentIndex()); });
        connect(list_->verticalScrollBar(), &QScrollBar::valueChanged, this, [this](int row) {
            if (active_ && placed_)
                record([row](ViewState& state) { state.table.corner.row = static_cast<std::uint64_t>(row); });
        });
        // Qt never ends its search for another current row when the one that goes lies outside the list's
        // root.
        connect(&tree_, &TreeModel::aboutToRemoveFile, list_, [this] { list_->selectionModel()->clear(); });
        connect(&tree_, &TreeModel::listed, this, [this] {
            if (active_) refresh(false);
        });
    }

    [[nodiscard]] int fit(const Subject& subject) const override {
        return subject.description->kind == ObjectKind::Group ? 1 : 0;
    }
    void stop() override {
        active_ = false;
        space_->stop();
    }

protected:
    // The values get what is left, which in a narrow window must not be nothing.
    void resizeEvent(QResizeEvent* /*event*/) override {
        QHeaderView& header = *list_->header();
        header.resizeSection(TreeModel::NameColumn, std::clamp(width() * 34 / 100, 110, 420));
        header.resizeSection(TreeModel::ShapeColumn, std::clamp(width() * 16 / 100, 70, 180));
        header.resizeSection(TreeModel::TypeColumn, std::clamp(width() * 15 / 100, 70, 160));
        header.resizeSection(TreeModel::AttributesColumn,
                             header.sectionSizeHint(TreeModel::AttributesColumn));
        header.resizeSection(TreeModel::ValueColumn, 1); // As the last, it stretches.
    }

    void start(ViewState& /*first*/) override { placed_ = false; }

    void refresh(bool /*axesChanged*/) override {
        active_ = true;
        list_->setVisible(!bySize_->isChecked());
        space_->setVisible(bySize_->isChecked());
        // Measuring goes through all that is below the group, so it waits to be asked for.
        if (bySize_->isChecked()) space_->measure(subject());
        else space_->stop();
        list_->setAccessibleName("Members of " + subject().name());
        const QModelIndex group = tree_.locate(subject().description->source);
        if (!group.isValid()) return showEmpty("Listing…");
        tree_.fetchMore(group);
        showContent();
        if (list_->rootIndex() != group) list_->setRootIndex(group);
        if (!placed_) scrollAsInState(group);
        list_->viewport()->update(); // The order of axes or the raw switch may have changed.
        markDrawn();
    }

private:
    void scrollAsInState(const QModelIndex& group) {
        const QModelIndex top = tree_.index(static_cast<int>(state().table.corner.row), 0, group);
        if (top.row() > 0) list_->scrollTo(top, QAbstractItemView::PositionAtTop);
        else list_->scrollToTop();
        placed_ = true;
    }

    TreeModel& tree_;
    ListView* list_;
    SpaceList* space_ = new SpaceList(session());
    QCheckBox* bySize_ = new QCheckBox("By size");
    bool active_ = false;
    bool placed_ = false; ///< The list has taken the position in the state.
};

} // namespace

View* makeContentsView(Session& session, TreeModel& tree) { return new ContentsView(session, tree); }

} // namespace h5prism::ui
