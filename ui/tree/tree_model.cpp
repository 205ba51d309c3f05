#include "ui/tree/tree_model.hpp"

#include "engine/protocol/browse.hpp"
#include "ui/session/edits.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/session/file_names.hpp"
#include "ui/theme/theme.hpp"
#include "ui/tree/entry_look.hpp"
#include "ui/tree/tree_node.hpp"
#include "ui/widgets/cell_text.hpp"
#include "ui/widgets/text.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr int kDetailPage = 64;

int rowNamed(const std::vector<Entry>& entries, std::string_view name) {
    const auto found = std::ranges::find(entries, name, &Entry::name);
    return found == entries.end() ? -1 : static_cast<int>(found - entries.begin());
}

} // namespace

TreeModel::TreeModel(Session& session) : session_(session), root_(std::make_unique<Node>()) {
    root_->asked = true;
    connect(&session_, &Session::resultMade, this, &TreeModel::addResult);
    connect(&session_.expressions(), &NamedExpressions::changed, this, &TreeModel::showExpressions);
    connect(&session_, &Session::fileChanged, this, [this](const std::string& file) {
        for (int row = 0; expressions_ && row < expressions_->size(); ++row) {
            if (namesFile(expressions_->opened.at(row)->source, file))
                outlineExpression(*expressions_->opened.at(row));
        }
    });
    // A file's title depends on the names of the others.
    connect(&session_, &Session::filesChanged, this, [this] {
        if (root_->size() > 0) announce(*root_, 0, root_->size() - 1);
    });
}

TreeModel::~TreeModel() = default;

TreeModel::Node* TreeModel::nodeAt(const QModelIndex& index) const {
    if (!index.isValid()) return root_.get();
    const auto& opened = static_cast<Node*>(index.internalPointer())->opened;
    const auto found = opened.find(index.row());
    return found == opened.end() || index.column() != 0 ? nullptr : found->second.get();
}

TreeModel::Node& TreeModel::openNode(Node& parent, int row) {
    std::unique_ptr<Node>& node = parent.opened[row];
    if (!node) node = std::make_unique<Node>(Node{&parent, row, childOf(parent.source, parent.at(row).name)});
    return *node;
}

QModelIndex TreeModel::indexOf(const Node& node) const {
    return node.parent ? createIndex(node.row, 0, node.parent) : QModelIndex();
}

TreeModel::Node* TreeModel::topNode(const std::string& file) const {
    for (Node* folder : {root_.get(), results_}) {
        const int row = folder && !file.empty() ? rowNamed(folder->entries, file) : -1;
        if (row >= 0) return folder->opened.at(row).get();
    }
    return nullptr;
}

bool TreeModel::holds(const std::string& file) const { return topNode(file) != nullptr; }

bool TreeModel::isResult(const std::string& file) const {
    return holds(file) && topNode(file)->parent == results_;
}

QString TreeModel::titleOf(const std::string& file) const {
    return isResult(file) ? topNode(file)->title : oneLine(distinctName(file, session_.files()));
}

TreeModel::Node& TreeModel::insert(Node& parent, int row, Entry entry, const Source& source,
                                   const QString& title) {
    beginInsertRows(indexOf(parent), row, row);
    parent.renumber([row](int old) { return old < row ? old : old + 1; });
    parent.entries.insert(parent.entries.begin() + row, std::move(entry));
    Node& node = openNode(parent, row);
    node.source = source;
    node.asked = source.file.empty(); // A folder or an expression has nothing to list.
    node.title = title;
    endInsertRows();
    return node;
}

void TreeModel::erase(const Node& node) {
    Node& parent = *node.parent;
    const int row = node.row;
    emit aboutToRemoveFile();
    beginRemoveRows(indexOf(parent), row, row);
    if (&node == results_) results_ = nullptr;
    if (&node == expressions_) expressions_ = nullptr;
    const auto gone = parent.renumber([row](int old) { return old == row ? -1 : old - (old > row ? 1 : 0); });
    parent.entries.erase(parent.entries.begin() + row);
    endRemoveRows();
}

void TreeModel::addFile(const std::string& file) {
    const Node* folder = expressions_ ? expressions_ : results_;
    insert(*root_, folder ? folder->row : root_->size(), {.name = file, .kind = ObjectKind::Group}, {file});
}

void TreeModel::addResult(const Source& result, const QString& title, const QString& command) {
    if (!results_) results_ = &insert(*root_, root_->size(), {.kind = ObjectKind::Group}, {}, "Results");
    Node& node = insert(*results_, results_->size(), {.name = result.file}, result);
    node.title = QString::number(++resultsMade_) + ". " + title;
    node.command = command;
    // The file may hold the result's dimension scales too.
    node.ownDetails = session_.engine().send(
        protocol::ListRequest{{result.file}}, [this, &node](const Outcome<Listing>& outcome) {
            const int row = outcome ? rowNamed(outcome.reply->entries, node.source.path.substr(1)) : -1;
            if (row < 0) return;
            results_->at(node.row) = outcome.reply->entries[static_cast<std::size_t>(row)];
            results_->at(node.row).name = node.source.file;
            announce(*results_, node.row, node.row);
        });
}

void TreeModel::remove(const std::string& file) {
    if (const Node* node = topNode(file)) erase(*node);
    if (results_ && results_->size() == 0) erase(*results_);
}

void TreeModel::reload(const std::string& file) {
    if (Node* node = topNode(file)) relist(*node);
}

void TreeModel::relist(Node& node) {
    if (node.asked) list(node);
}

void TreeModel::list(Node& node) {
    node.asked = true;
    const protocol::ListRequest request{.source = node.source, .options = {.detailed = false}};
    node.listing = session_.engine().send(request, [this, &node](Outcome<Listing> outcome) {
        node.parent->at(node.row).problem = outcome.failure.message;
        // A file that is being rewritten fails for a moment: its rows stay, and so stay expanded.
        if (outcome) replaceEntries(node, std::move(outcome.reply->entries));
        announce(*node.parent, node.row, node.row);
        emit listed();
    });
}

void TreeModel::replaceEntries(Node& node, std::vector<Entry> entries) {
    node.detailPages.clear();
    node.valuePages.clear();
    if (node.entries.empty()) {
        if (entries.empty()) return;
        beginInsertRows(indexOf(node), 0, static_cast<int>(entries.size()) - 1);
        node.entries = std::move(entries);
        return endInsertRows();
    }
    emit layoutAboutToBeChanged();
    const auto newRow = [&](int old) { return rowNamed(entries, node.at(old).name); };
    const auto gone = node.renumber(newRow);
    for (const QModelIndex& old : persistentIndexList()) {
        Node* holder = static_cast<Node*>(old.internalPointer());
        int row = holder == &node ? newRow(old.row()) : old.row();
        for (const Node* above = holder; above; above = above->parent) {
            if (above->row < 0) row = -1;
        }
        if (row != old.row())
            changePersistentIndex(old, row < 0 ? QModelIndex() : createIndex(row, old.column(), holder));
    }
    for (std::size_t i = 0; i < std::min(entries.size(), node.entries.size()); ++i) {
        if (entries[i].name == node.entries[i].name) entries[i] = std::move(node.entries[i]);
    }
    node.entries = std::move(entries);
    node.reloaded = true;
    emit layoutChanged();
    for (const auto& child : node.opened) relist(*child.second);
}

void TreeModel::askForDetails(Node& node, int row, bool withValues) {
    const int first = row - row % kDetailPage;
    const Source source = withValues ? session_.withChoices(node.source) : node.source;
    if (withValues && std::exchange(node.valuesOf, source) != source) node.valuePages.clear();
    std::map<int, Ticket>& pages = withValues ? node.valuePages : node.detailPages;
    if (pages.contains(first)) return;
    const protocol::ListRequest request{source,
                                        {static_cast<std::uint64_t>(first), kDetailPage, true, withValues}};
    pages[first] =
        session_.engine().send(request, [this, &node, first, withValues](Outcome<Listing> outcome) {
            if (!outcome) return;
            int next = first;
            for (Entry& entry : outcome.reply->entries) {
                if (next == node.size() || node.at(next).name != entry.name) break; // The file has changed.
                Entry& known = node.at(next++);
                if (!withValues) {
                    entry.attributeCount = known.attributeCount;
                    entry.value = std::move(known.value);
                }
                known = std::move(entry);
            }
            if (next > first) announce(node, first, next - 1);
        });
}

void TreeModel::announce(const Node& node, int firstRow, int lastRow) {
    emit dataChanged(createIndex(firstRow, 0, &node), createIndex(lastRow, ColumnCount - 1, &node));
}

std::optional<Source> TreeModel::sourceOf(const QModelIndex& index) const {
    if (!index.isValid()) return {};
    Node& holder = *static_cast<Node*>(index.internalPointer());
    if (!holder.listsFiles()) return childOf(holder.source, holder.at(index.row()).name);
    const Node& node = *holder.opened.at(index.row());
    return node.listsFiles() ? std::nullopt : std::optional(node.source);
}

std::vector<QModelIndex> TreeModel::membersStartingWith(const Source& group, const std::string& start,
                                                        std::size_t most) {
    const QModelIndex parent = locate(group);
    std::vector<QModelIndex> members;
    if (!parent.isValid()) return members;
    fetchMore(parent);
    Node& node = *nodeAt(parent);
    for (int row = 0; row < node.size() && members.size() < most; ++row) {
        if (node.at(row).name.starts_with(start)) members.push_back(index(row, NameColumn, parent));
    }
    return members;
}

bool TreeModel::isGroup(const QModelIndex& index) {
    return static_cast<Node*>(index.internalPointer())->at(index.row()).kind == ObjectKind::Group;
}

QString TreeModel::markOf(const QModelIndex& index) const {
    const std::optional<Source> source = session_.edits().files().empty() ? std::nullopt : sourceOf(index);
    return source ? session_.edits().marksOf(source->file).ofObject(source->path) : QString();
}

QModelIndex TreeModel::locate(const Source& source) {
    for (int row = 0; source.isExpression() && expressions_ && row < expressions_->size(); ++row) {
        if (expressions_->opened.at(row)->source.path == source.path)
            return createIndex(row, 0, expressions_);
    }
    Node* node = topNode(source.file);
    if (!node || !source.path.starts_with(node->source.path)) return {};
    for (const QByteArray& name :
         QByteArray::fromStdString(source.path.substr(node->source.path.size())).split('/')) {
        if (name.isEmpty() || name == ".") continue;
        if (!node->asked) list(*node);
        const int row = rowNamed(node->entries, name.toStdString());
        if (row < 0) return {};
        node = &openNode(*node, row);
    }
    return indexOf(*node);
}

QModelIndex TreeModel::index(int row, int column, const QModelIndex& parent) const {
    const Node* node = nodeAt(parent);
    if (!node || row < 0 || row >= node->size() || column < 0 || column >= ColumnCount) return {};
    return createIndex(row, column, node);
}

QModelIndex TreeModel::parent(const QModelIndex& index) const {
    return index.isValid() ? indexOf(*static_cast<Node*>(index.internalPointer())) : QModelIndex();
}

int TreeModel::rowCount(const QModelIndex& parent) const {
    const Node* node = nodeAt(parent);
    return node ? node->size() : 0;
}

int TreeModel::columnCount(const QModelIndex& /*parent*/) const { return ColumnCount; }

bool TreeModel::hasChildren(const QModelIndex& parent) const {
    if (const Node* node = nodeAt(parent); node && node->asked)
        return node->size() > 0 || node->listing.pending();
    if (parent.column() != 0) return false;
    const Entry& entry = static_cast<Node*>(parent.internalPointer())->at(parent.row());
    if (!entry.detailed) return entry.kind == ObjectKind::Group;
    return entry.childCount > 0 && entry.cycle.empty() && entry.kind != ObjectKind::Datatype;
}

bool TreeModel::canFetchMore(const QModelIndex& parent) const {
    const Node* node = nodeAt(parent);
    return !(node && node->asked) && hasChildren(parent);
}

void TreeModel::fetchMore(const QModelIndex& parent) {
    if (canFetchMore(parent)) list(openNode(*static_cast<Node*>(parent.internalPointer()), parent.row()));
}

QVariant TreeModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) return {};
    Node& holder = *static_cast<Node*>(index.internalPointer());
    const Entry& entry = holder.at(index.row());
    const bool isTop = &holder == root_.get();
    if (role == Qt::DecorationRole && index.column() == NameColumn) {
        if (!isTop || !entry.problem.empty()) return icon(iconOf(entry));
        if (expressions_ && index.row() == expressions_->row) return icon(Icon::Expression);
        return icon(entry.name.empty() ? Icon::Results : Icon::File);
    }
    if (role == Qt::FontRole && isTop) return scaledFont(1, QFont::DemiBold);
    if (role == Qt::ForegroundRole && index.column() != NameColumn) {
        const bool isValue = index.column() == ValueColumn && entry.value;
        return isValue ? cellColour(*entry.value) : colours().muted;
    }
    if (role == Qt::ForegroundRole && !markOf(index).isEmpty()) return colours().warning;
    if (role == Qt::ToolTipRole && sourceOf(index)) return tipFor(index);
    if (role != Qt::DisplayRole) return {};
    const bool withValues = index.column() >= AttributesColumn;
    if ((withValues || !entry.detailed || holder.reloaded) && !holder.listsFiles())
        const_cast<TreeModel*>(this)->askForDetails(holder, index.row(), withValues);
    switch (index.column()) {
    case ShapeColumn: return shapeOf(entry, session_.reversedAxes());
    case TypeColumn: return oneLine(entry.type);
    case RemarkColumn:
        if (holder.listsFiles() && isRemote(entry.name) && remarkOn(entry).isEmpty())
            return (markOf(index) + ' ' + oneLine(originOf(entry.name))).trimmed();
        return (markOf(index) + ' ' + remarkOn(entry)).trimmed();
    case AttributesColumn: return entry.attributeCount == 0 ? QString() : countText(entry.attributeCount);
    case ValueColumn: {
        const QString value = entry.value ? cellText(*entry.value) : QString();
        const QString remark = remarkOn(entry);
        return value.isEmpty() || remark.isEmpty() ? value + remark : value + "  " + remark;
    }
    default:
        if (!holder.listsFiles()) return oneLine(entry.name);
        return entry.name.empty() ? holder.opened.at(index.row())->title : titleOf(entry.name);
    }
}

QString TreeModel::tipFor(const QModelIndex& index) const {
    Node& holder = *static_cast<Node*>(index.internalPointer());
    const Entry& entry = holder.at(index.row());
    QStringList lines{oneLine(&holder == root_.get() ? entry.name : sourceOf(index)->path),
                      (shapeOf(entry, session_.reversedAxes()) + "  " + toText(entry.type)).trimmed(),
                      entry.value ? cellText(*entry.value) : QString(), remarkOn(entry)};
    if (!entry.target.empty()) lines.append(oneLine(entry.problem));
    if (&holder == results_ || &holder == expressions_) {
        const Node& result = *holder.opened.at(index.row());
        lines.first() = result.title;
        lines.append(result.command);
    }
    lines.removeAll(QString());
    return plainTip(lines.join('\n'));
}

QVariant TreeModel::headerData(int section, Qt::Orientation /*orientation*/, int role) const {
    if (role != Qt::DisplayRole) return {};
    return QStringList{"Name", "Shape", "Type", "", "Attributes", "Value"}.value(section);
}

Qt::ItemFlags TreeModel::flags(const QModelIndex& index) const {
    return index.isValid() ? Qt::ItemIsEnabled | Qt::ItemIsSelectable | Qt::ItemIsDragEnabled
                           : Qt::NoItemFlags;
}

QMimeData* TreeModel::mimeData(const QModelIndexList& indexes) const {
    const auto source = sourceOf(indexes.value(0));
    return source ? dragDataOf(*source) : nullptr;
}

} // namespace h5prism::ui
