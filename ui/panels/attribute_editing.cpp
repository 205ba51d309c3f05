#include "ui/panels/attribute_editing.hpp"

#include "ui/session/edit_prompts.hpp"
#include "ui/session/edits.hpp"
#include "ui/session/session.hpp"
#include "ui/widgets/list_view.hpp"

#include <QAction>

namespace h5prism::ui {

void addAttributeEditing(Session& session, ListView& list) {
    using Act = std::function<void(const Source& object, const AttributeInfo& attribute)>;
    const auto onRow = [&session](const Act& act) {
        return [&session, act](int row) {
            const Subject& subject = *session.subject();
            act(objectOf(subject), subject.description->attributes.at(static_cast<std::size_t>(row)));
        };
    };
    // The start of a long value must not be offered as if it were the whole.
    const auto edit = onRow([&](const Source& object, const AttributeInfo& attribute) {
        const bool isWhole = attribute.shape && !attribute.value.cut;
        askToSetAttribute(session, list.window(), object, attribute.name,
                          isWhole ? attribute.value.text : "");
    });
    list.addRowAction("Edit value…", Qt::Key_F2, edit);
    list.addRowAction("Rename…", {}, onRow([&](const Source& object, const AttributeInfo& attribute) {
                          askToRenameAttribute(session, list.window(), object, attribute.name);
                      }));
    list.addRowAction("Delete", Qt::Key_Delete,
                      onRow([&](const Source& object, const AttributeInfo& attribute) {
                          deleteAttribute(session, list.window(), object, attribute.name);
                      }));
    QAction* add = list.addAction("New attribute…", QKeySequence(Qt::Key_Insert), &list, [&] {
        if (session.subject()) askToSetAttribute(session, list.window(), objectOf(*session.subject()));
    });
    add->setShortcutContext(Qt::WidgetShortcut);
    QObject::connect(&list, &QTreeView::doubleClicked, &list, [&session, edit](const QModelIndex& index) {
        if (session.edits().historyOf(session.subject()->source.file)) edit(index.row());
    });
    QObject::connect(&session.edits(), &Edits::changed, list.viewport(), qOverload<>(&QWidget::update));
}

} // namespace h5prism::ui
