#include "engine/protocol/browse.hpp"
#include "ui/theme/theme.hpp"
#include "ui/views/all_views.hpp"
#include "ui/views/status_line.hpp"
#include "ui/widgets/cell_text.hpp"
#include "ui/widgets/json_text.hpp"
#include "ui/widgets/text.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QHeaderView>
#include <QTreeWidget>

#include <algorithm>

namespace h5prism::ui {
namespace {

enum Column { NameColumn, TypeColumn, OffsetColumn, ValueColumn };

/// Shows a node of the reply, which the view keeps.
class Item : public QTreeWidgetItem {
public:
    const ValueNode* node = nullptr;

    [[nodiscard]] QVariant data(int column, int role) const override {
        if (!node) return {};
        if (role == Qt::FontRole && column == ValueColumn) return fixedFont();
        if (role == Qt::ForegroundRole && (column == TypeColumn || column == OffsetColumn))
            return colours().muted;
        if (role == Qt::ForegroundRole && column == ValueColumn) return cellColour(node->value);
        if (role == Qt::ToolTipRole)
            return plainTip(column == ValueColumn ? indentIfJson(toText(node->value.text)) : text(column));
        if (role != Qt::DisplayRole) return {};
        switch (column) {
        case NameColumn: return oneLine(node->name);
        case TypeColumn: return oneLine(node->type);
        case OffsetColumn: return node->offset ? QString::number(*node->offset) : QString();
        default: return cellText(node->value).left(300);
        }
    }
};

// In place, so that what is expanded stays so while the user steps through the array.
void mirror(QTreeWidgetItem& parent, const std::vector<ValueNode>& nodes) {
    while (parent.childCount() > std::ssize(nodes)) delete parent.takeChild(parent.childCount() - 1);
    for (int i = 0; i < std::ssize(nodes); ++i) {
        const bool isNew = i == parent.childCount();
        if (isNew) parent.addChild(new Item);
        auto& item = static_cast<Item&>(*parent.child(i));
        item.node = &nodes[static_cast<std::size_t>(i)];
        mirror(item, item.node->children);
        if (isNew && item.childCount() > 0) item.setExpanded(!item.node->isList);
    }
}

/// An element as text for a spreadsheet, with a line for each value.
struct ValueLines {
    QString text;
    std::uint64_t count = 0;
    bool cut = false;

    /// `path` is the node's own.
    void add(const ValueNode& node, const std::string& path) {
        for (const ValueNode& child : node.children) add(child, path + (node.isList ? "" : "/") + child.name);
        if (!node.children.empty()) return;
        text += clipboardField({path}) + '\t' + clipboardField(node.value) + '\n';
        ++count;
        cut = cut || node.value.cut;
    }
};

class StructView : public View {
public:
    explicit StructView(Session& session)
        : View(session, ViewId::Struct, Icon::Struct), tree_(new QTreeWidget) {
        tree_->setFrameShape(QFrame::NoFrame);
        tree_->setUniformRowHeights(true);
        tree_->setHeaderLabels({"Name", "Type", "Offset", "Value"});
        tree_->header()->resizeSection(NameColumn, 180);
        tree_->header()->resizeSection(TypeColumn, 120);
        tree_->header()->resizeSection(OffsetColumn, 60);
        auto* content = new QWidget;
        content->setFocusProxy(tree_);
        QBoxLayout* layout = column(content);
        layout->addWidget(tree_, 1);
        layout->addWidget(copyNote_);
        setContent(content);
        connect(tree_, &QTreeWidget::itemActivated, this, [this](const QTreeWidgetItem* item) {
            const ValueNode& node = *static_cast<const Item*>(item)->node;
            if (node.value.target && node.children.empty()) this->session().open(Source(*node.value.target));
        });
    }

    [[nodiscard]] int fit(const Subject& subject) const override {
        const std::optional<TypeNode>& type = subject.description->type;
        if (!subject.hasValues() ||
            (!type->innermost().isStruct() && type->innermost().kind != TypeClass::Sequence))
            return 0;
        return std::ranges::all_of(subject.extents(), [](std::uint64_t extent) { return extent == 1; }) ? 70
                                                                                                        : 5;
    }
    void stop() override { ticket_ = {}; }

    void copy() override {
        copyTicket_ = engine().send(request(true), [this](const Outcome<ValueNode>& outcome) {
            if (!outcome) return say(oneLine(outcome.failure.message), Tone::Warning);
            ValueLines lines;
            for (const ValueNode& member : outcome.reply->children) lines.add(member, member.name);
            QApplication::clipboard()->setText(lines.text);
            if (lines.cut)
                return say("This element is too large to copy whole. Use File > Export for all of it.",
                           Tone::Warning);
            say("Copied " + countText(lines.count) + (lines.count == 1 ? " value" : " values"), Tone::Muted);
        });
    }

protected:
    void start(ViewState& /*first*/) override {
        tree_->clear();
        members_.clear();
    }

    void refresh(bool /*axesChanged*/) override {
        copyNote_->hide();
        tree_->setAccessibleName("Fields of " + subject().name());
        ticket_ = engine().send(request(false), [this](Outcome<ValueNode> outcome) {
            if (!outcome) return showFailure(outcome.failure);
            if (outcome.reply->children.empty()) return showEmpty("This element is empty");
            const std::vector<ValueNode> old = std::exchange(members_, std::move(outcome.reply->children));
            mirror(*tree_->invisibleRootItem(), members_);
            showContent();
            tree_->viewport()->repaint();
            markDrawn();
        });
    }

private:
    [[nodiscard]] protocol::ElementRequest request(bool wholeLists) const {
        Coordinates at;
        for (const Dimension& dimension : state().dimensions) at.push_back(dimension.index);
        return {subject().source, at, wholeLists};
    }

    void say(const QString& text, Tone tone) {
        copyNote_->setLeft(text, tone);
        copyNote_->show();
    }

    QTreeWidget* tree_;
    StatusLine* copyNote_ = new StatusLine("Copy note", StatusLine::Left::Wrapped);
    std::vector<ValueNode> members_;
    Ticket ticket_;
    Ticket copyTicket_;
};

} // namespace

View* makeStructView(Session& session) { return new StructView(session); }

} // namespace h5prism::ui
