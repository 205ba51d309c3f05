#pragma once

#include "ui/session/session.hpp"

#include <QAbstractItemModel>

namespace h5prism {
struct Entry;
}

namespace h5prism::ui {

/// The open files, then Expressions and Results. A group's names are asked for when it is expanded, and an
/// entry's details when it is first painted; `data` never waits.
class TreeModel : public QAbstractItemModel {
    Q_OBJECT

public:
    /// Attributes and Value cost more to read, and are asked for only where they are painted. Value ends with
    /// the remark.
    enum Column {
        NameColumn,
        ShapeColumn,
        TypeColumn,
        RemarkColumn,
        AttributesColumn,
        ValueColumn,
        ColumnCount
    };

    explicit TreeModel(Session& session);
    ~TreeModel() override;

    void addFile(const std::string& file);
    void addResult(const Source& result, const QString& title, const QString& command);
    /// A file, or the result in it.
    void remove(const std::string& file);
    [[nodiscard]] bool holds(const std::string& file) const;
    [[nodiscard]] bool isResult(const std::string& file) const;
    /// What the tree calls an open file or a result. No two have the same title.
    [[nodiscard]] QString titleOf(const std::string& file) const;
    /// Lists again what was listed. What is still there stays expanded and selected.
    void reload(const std::string& file);

    /// Empty for the folders Expressions and Results.
    [[nodiscard]] std::optional<Source> sourceOf(const QModelIndex& index) const;
    [[nodiscard]] static bool isGroup(const QModelIndex& index);
    /// Invalid if the object is not there, or not yet: this starts the listing that is missing, so try
    /// again after `listed`.
    [[nodiscard]] QModelIndex locate(const Source& source);
    /// Gives up to `most` members. Like `locate`, it starts any listings that are missing.
    [[nodiscard]] std::vector<QModelIndex> membersStartingWith(const Source& group, const std::string& start,
                                                               std::size_t most);

    [[nodiscard]] QModelIndex index(int row, int column, const QModelIndex& parent = {}) const override;
    [[nodiscard]] QModelIndex parent(const QModelIndex& index) const override;
    [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
    [[nodiscard]] bool hasChildren(const QModelIndex& parent) const override;
    [[nodiscard]] bool canFetchMore(const QModelIndex& parent) const override;
    void fetchMore(const QModelIndex& parent) override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    [[nodiscard]] Qt::ItemFlags flags(const QModelIndex& index) const override;
    [[nodiscard]] QMimeData* mimeData(const QModelIndexList& indexes) const override;

signals:
    void listed();
    /// It is emitted before the views are told that the rows go.
    void aboutToRemoveFile();

private:
    struct Node;

    [[nodiscard]] Node* nodeAt(const QModelIndex& index) const;
    Node& openNode(Node& parent, int row);
    [[nodiscard]] QModelIndex indexOf(const Node& node) const;
    [[nodiscard]] Node* topNode(const std::string& file) const;
    Node& insert(Node& parent, int row, Entry entry, const Source& source, const QString& title = {});
    void erase(const Node& node);
    void showExpressions();
    void outlineExpression(Node& node);
    void list(Node& node);
    void relist(Node& node);
    void replaceEntries(Node& node, std::vector<Entry> entries);
    void askForDetails(Node& node, int row, bool withValues);
    /// How pending edits have changed the object; mostly empty.
    [[nodiscard]] QString markOf(const QModelIndex& index) const;
    [[nodiscard]] QString tipFor(const QModelIndex& index) const;
    void announce(const Node& node, int firstRow, int lastRow);

    Session& session_;
    std::unique_ptr<Node> root_;
    Node* expressions_ = nullptr;
    Node* results_ = nullptr;
    int resultsMade_ = 0;
};

} // namespace h5prism::ui
