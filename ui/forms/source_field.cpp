#include "ui/forms/source_field.hpp"

#include "engine/core/url.hpp"
#include "engine/protocol/browse.hpp"
#include "ui/session/expression_sources.hpp"
#include "ui/tree/entry_look.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QDropEvent>
#include <QMenu>
#include <QStyleOptionFrame>
#include <QStylePainter>

namespace h5prism::ui {
namespace {

constexpr std::uint64_t kNeighboursOffered = 40;

} // namespace

SourceField::SourceField(Session& session) : session_(session) {
    setPlaceholderText("Drag from the tree, or type");
    QAction* choose = addAction(icon(Icon::Down), TrailingPosition);
    choose->setToolTip("Choose a dataset beside the selected one");
    connect(choose, &QAction::triggered, this, &SourceField::offerNeighbours);
    connect(this, &QLineEdit::editingFinished, this, &SourceField::readText);
    connect(&session_, &Session::choicesChanged, this, [this] {
        if (source_) lookUp(*source_);
    });
    connect(&session_, &Session::fileChanged, this, [this](const std::string& file) {
        if (source_ && namesFile(*source_, file)) lookUp(*source_);
    });
}

void SourceField::setSource(const Source& source) {
    setText(session_.shortText(source));
    lookUp(source);
}

void SourceField::setSubject(const Subject& subject) {
    lookup_ = {};
    source_ = subject.source;
    setText(session_.shortText(subject.source));
    settle(subject, {});
}

void SourceField::readText() {
    if (!isModified()) return;
    setModified(false);
    if (const std::string typed = text().toStdString(); withoutSecrets(typed) != typed)
        return setSource(session_.resolve(text()));
    if (!text().isEmpty()) return lookUp(session_.resolve(text()));
    lookup_ = {};
    source_.reset();
    settle({}, {});
}

void SourceField::lookUp(const Source& source) {
    source_ = session_.withChoices(source);
    lookup_ = session_.engine().send(protocol::DescribeRequest{*source_},
                                     [this](Outcome<protocol::Description> outcome) {
                                         if (!outcome) return settle({}, toText(outcome.failure.message));
                                         settle(session_.subjectOf(*source_, std::move(*outcome.reply)), {});
                                     });
    settle({}, {});
}

void SourceField::settle(std::optional<Subject> subject, const QString& problem) {
    subject_ = std::move(subject);
    problem_ = problem;
    setToolTip(source_ ? plainTip(toText(source_->text())) : QString());
    emit changed();
}

void SourceField::offerNeighbours() {
    const Subject* selected = session_.subject();
    if (!selected) return;
    const std::vector<Source> sources = browsableSourcesIn(selected->description->source);
    if (sources.empty()) return showMenu({}, {});
    Source group = sources[0];
    if (selected->isArray()) group.path.resize(group.path.rfind('/') + 1);
    const protocol::ListRequest request{.source = group, .options = {.count = kNeighboursOffered}};
    neighbours_ = session_.engine().send(request, [this, group](const Outcome<Listing>& outcome) {
        showMenu(group, outcome.reply.value_or(Listing{}));
    });
}

void SourceField::showMenu(const Source& group, const Listing& members) {
    QMenu* menu = passingMenu(this);
    addCounterparts(*menu);
    for (const Entry& entry : members.entries) {
        if (!entry.shape) continue;
        const QString text =
            oneLine(entry.name).replace('&', "&&") + '\t' + shapeOf(entry, session_.reversedAxes());
        menu->addAction(icon(iconOf(entry)), text, this,
                        [this, source = childOf(group, entry.name)] { setSource(source); });
    }
    for (const NamedExpression& each : session_.expressions().all())
        menu->addAction(icon(Icon::Expression), each.name, this, [this, each] { setSource(each.source); });
    if (menu->isEmpty()) menu->addAction("No datasets beside the selected object")->setEnabled(false);
    menu->popup(mapToGlobal(rect().bottomLeft()));
}

void SourceField::addCounterparts(QMenu& menu) {
    if (counterpart_ == nullptr || !counterpart_->source_ || counterpart_->source_->isExpression()) return;
    for (const std::string& file : session_.files()) {
        if (file == counterpart_->source_->file) continue;
        const Source source{file, counterpart_->source_->path};
        menu.addAction(icon(Icon::File), oneLine(session_.shortText(source).toStdString()).replace('&', "&&"),
                       this, [this, source] { setSource(source); });
    }
    if (!menu.isEmpty()) menu.addSeparator();
}

void SourceField::paintEvent(QPaintEvent* event) {
    constexpr int kLeftMargin = 2;
    constexpr int kArrowWidth = 24;
    QStyleOptionFrame frame;
    initStyleOption(&frame);
    const QRect room = style()
                           ->subElementRect(QStyle::SE_LineEditContents, &frame, this)
                           .adjusted(kLeftMargin, 0, -kArrowWidth, 0);
    const QString fitting = fontMetrics().elidedText(text(), Qt::ElideMiddle, room.width());
    if (hasFocus() || fitting == text()) return QLineEdit::paintEvent(event);
    QStylePainter painter(this);
    painter.drawPrimitive(QStyle::PE_PanelLineEdit, frame);
    painter.drawItemText(room, Qt::AlignVCenter | Qt::TextSingleLine, palette(), isEnabled(), fitting,
                         QPalette::Text);
}

void SourceField::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Down) offerNeighbours();
    else QLineEdit::keyPressEvent(event);
}

void SourceField::dragEnterEvent(QDragEnterEvent* event) { dragMoveEvent(event); }

void SourceField::dragMoveEvent(QDragMoveEvent* event) {
    if (draggedSource(*event->mimeData())) event->acceptProposedAction();
    else event->ignore();
}

void SourceField::dropEvent(QDropEvent* event) {
    if (const auto source = draggedSource(*event->mimeData())) setSource(*source);
    event->acceptProposedAction();
}

} // namespace h5prism::ui
