#include "ui/tree/tree_editing.hpp"

#include "ui/session/edit_prompts.hpp"
#include "ui/session/edits.hpp"
#include "ui/tree/tree_model.hpp"
#include "ui/widgets/list_view.hpp"

#include <QDropEvent>

namespace h5prism::ui {
namespace {

class TreeDrops : public QObject {
public:
    TreeDrops(Session& session, const TreeModel& model, ListView& tree)
        : QObject(&tree), session_(session), model_(model), tree_(tree) {
        tree_.viewport()->setAcceptDrops(true);
        tree_.viewport()->installEventFilter(this);
    }

    bool eventFilter(QObject* /*watched*/, QEvent* event) override {
        const QEvent::Type type = event->type();
        if (type == QEvent::DragLeave) highlight(tree_.currentIndex());
        if (type != QEvent::DragEnter && type != QEvent::DragMove && type != QEvent::Drop) return false;
        auto& drag = *static_cast<QDropEvent*>(event);
        const std::optional<Source> object = draggedSource(*drag.mimeData());
        const QModelIndex group = object ? groupFor(*object, drag.position().toPoint()) : QModelIndex();
        // Files that are dropped go on to the window. A move would make Qt remove the dragged row itself.
        drag.setDropAction(Qt::CopyAction);
        drag.setAccepted(type == QEvent::DragEnter ? object.has_value() : group.isValid());
        highlight(group.isValid() && type != QEvent::Drop ? group : tree_.currentIndex());
        if (type == QEvent::Drop && group.isValid())
            dropObject(session_, tree_.window(), *object, *model_.sourceOf(group));
        return true;
    }

private:
    /// The group under the pointer, or that of the object there. Invalid if it cannot take `object`.
    [[nodiscard]] QModelIndex groupFor(const Source& object, QPoint point) const {
        QModelIndex index = tree_.indexAt(point);
        while (index.isValid() && !TreeModel::isGroup(index)) index = index.parent();
        const std::optional<Source> group = model_.sourceOf(index);
        if (!group || object.isExpression() || !session_.edits().canAllow(group->file)) return {};
        const bool leadsNowhere = group->file == object.file && (isWithin(group->path, object.path) ||
                                                                 group->path == groupAbove(object.path));
        return leadsNowhere ? QModelIndex() : index;
    }

    void highlight(const QModelIndex& index) const {
        tree_.selectionModel()->select(index,
                                       QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
    }

    Session& session_;
    const TreeModel& model_;
    ListView& tree_;
};

} // namespace

void addTreeEditing(Session& session, const TreeModel& model, ListView& tree) {
    new TreeDrops(session, model, tree);
    const auto addKey = [&](const char* name, Qt::Key key, void (*act)(Session&, QWidget*, const Source&)) {
        tree.addRowAction(name, key, [&session, &model, &tree, act](int /*row*/) {
            const std::optional<Source> object = model.sourceOf(tree.currentIndex());
            if (object && object->path != "/" && !object->isExpression() &&
                session.edits().canAllow(object->file))
                act(session, tree.window(), *object);
        });
    };
    addKey("Rename", Qt::Key_F2, askToRename);
    addKey("Delete", Qt::Key_Delete, deleteObject);
    QObject::connect(&session.edits(), &Edits::changed, tree.viewport(), qOverload<>(&QWidget::update));
}

} // namespace h5prism::ui
