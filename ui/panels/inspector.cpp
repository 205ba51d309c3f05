#include "engine/protocol/browse.hpp"
#include "ui/panels/attribute_editing.hpp"
#include "ui/panels/panels.hpp"
#include "ui/session/edits.hpp"
#include "ui/session/session.hpp"
#include "ui/session/typed_expression.hpp"
#include "ui/theme/theme.hpp"
#include "ui/tree/entry_look.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/list_view.hpp"
#include "ui/widgets/text.hpp"
#include "ui/widgets/text_pane.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QHeaderView>
#include <QMenu>
#include <QPushButton>
#include <QScrollArea>

namespace h5prism::ui {
namespace {

/// An attribute's shape stays in HDF5's order, as the brackets of its text are.
QString kindOf(const AttributeInfo& attribute) {
    return oneLine(attribute.type) + ", " + (attribute.shape ? shapeText(*attribute.shape) : "null");
}

QString maximumText(const StorageInfo& storage, AxisOrder order) {
    QStringList limits;
    for (const std::optional<std::uint64_t>& limit : order.listed(storage.maxExtents))
        limits.append(limit ? QString::number(*limit) : "unlimited");
    return limits.join(" × ");
}

/// The engine's text for a fact. Facts that list axes are written anew, in the window's order.
QString factText(const Fact& fact, const ObjectInfo& info, AxisOrder order) {
    switch (fact.kind) {
    case FactKind::Shape:
        if (info.isNull) break;
        return order.shapeText(info.extents) + (std::ranges::count(info.extents, 0U) > 0 ? " (empty)" : "") +
               (order.reversed && info.extents.size() > 1 ? " (MATLAB order)" : "");
    case FactKind::Slice:
        return toText(formatSlice(order.listed(info.selection), order.listed(info.fullExtents))) + " of " +
               order.shapeText(info.fullExtents);
    case FactKind::Maximum: return maximumText(*info.storage, order);
    case FactKind::Chunks: return order.shapeText(info.storage->chunk);
    default: break;
    }
    return toText(fact.value);
}

const std::string& valueOf(const AttributeInfo& attribute) {
    return attribute.problem.empty() ? attribute.value.text : attribute.problem;
}

Icon glyphOf(const AttributeInfo& attribute) {
    if (!attribute.problem.empty()) return Icon::Warning;
    if (!attribute.targets.empty()) return Icon::Link;
    return attribute.isText ? Icon::Text : Icon::Scalar;
}

class AttributeModel : public QAbstractTableModel {
public:
    AttributeModel(const Edits& edits, QObject* parent) : QAbstractTableModel(parent), edits_(edits) {}

    void set(std::shared_ptr<const ObjectInfo> info) {
        beginResetModel();
        info_ = std::move(info);
        endResetModel();
    }
    [[nodiscard]] const AttributeInfo& at(int row) const {
        return info_->attributes.at(static_cast<std::size_t>(row));
    }

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
        return info_ && !parent.isValid() ? static_cast<int>(info_->attributes.size()) : 0;
    }
    [[nodiscard]] int columnCount(const QModelIndex& /*parent*/) const override { return 2; }
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override {
        const AttributeInfo& attribute = at(index.row());
        const bool isName = index.column() == 0;
        const bool isPending =
            edits_.marksOf(info_->location.file).hasAttribute(info_->location.path, attribute.name);
        if (role == Qt::ForegroundRole && isPending) return colours().warning;
        if (role == Qt::DecorationRole && isName && isPending) return icon(Icon::Dot);
        if (role == Qt::ForegroundRole && isName) return colours().muted;
        if (role == Qt::DecorationRole && isName) return icon(glyphOf(attribute));
        if (role == Qt::ToolTipRole) return plainTip(oneLine(attribute.name) + '\n' + kindOf(attribute));
        if (role != Qt::DisplayRole) return {};
        return oneLine(isName ? attribute.name : valueOf(attribute)).left(200);
    }

private:
    const Edits& edits_;
    std::shared_ptr<const ObjectInfo> info_;
};

class Inspector : public QWidget {
public:
    explicit Inspector(Session& session)
        : session_(session),
          picture_(new IconLabel(20)),
          title_(new Label),
          facts_(new Facts),
          factsArea_(scrolling(facts_)),
          listTitle_(heading({})),
          model_(new AttributeModel(session.edits(), this)),
          list_(new ListView),
          reader_(new QWidget),
          kind_(new Label({}, Tone::Muted)),
          follow_(pushButton("Follow reference", [this] { follow(); })),
          text_(new TextPane) {
        setObjectName("Inspector");
        title_->setFont(scaledFont(1.2, QFont::DemiBold));
        facts_->setContentsMargins(12, 0, 12, 10);
        listTitle_->setContentsMargins(12, 8, 12, 6);
        setName(*list_, "Attributes");
        list_->setModel(model_);
        list_->header()->resizeSection(0, 140);
        list_->addRowAction("Copy value", QKeySequence::Copy, [this](int row) {
            QApplication::clipboard()->setText(toText(valueOf(model_->at(row))));
        });
        addAttributeEditing(session_, *list_);
        list_->onChosen([this](const QModelIndex& index) { read(index.row()); });

        QBoxLayout* about = row();
        about->setContentsMargins(12, 5, 8, 5);
        about->addWidget(kind_, 1);
        about->addWidget(follow_);
        column(reader_)->addWidget(divider());
        static_cast<QBoxLayout*>(reader_->layout())->addLayout(about);
        reader_->layout()->addWidget(text_);
        QBoxLayout* top = row(nullptr, 12, 8);
        top->addWidget(picture_);
        top->addWidget(title_, 1);
        QBoxLayout* layout = column(this);
        layout->addLayout(top);
        layout->addWidget(factsArea_);
        layout->addWidget(divider());
        layout->addWidget(listTitle_);
        layout->addWidget(list_, 1);
        layout->addWidget(reader_, 1);
        connect(&session_, &Session::subjectChanged, this, &Inspector::refresh);
        refresh();
    }

protected:
    void resizeEvent(QResizeEvent* /*event*/) override { fit(); }

private:
    void refresh() {
        const Subject* subject = session_.subject();
        const std::string wasRead = reader_->isHidden() || !list_->currentIndex().isValid()
                                        ? std::string()
                                        : model_->at(list_->currentIndex().row()).name;
        facts_->clear();
        reader_->hide();
        model_->set(subject ? subject->description : nullptr);
        picture_->setIcon(icon(subject ? iconOf(entryOf(*subject)) : Icon::Info));
        listTitle_->setVisible(subject != nullptr);
        list_->setEmptyText(subject ? "This object has none." : "");
        listTitle_->setText("Attributes" + (model_->rowCount({}) > 0
                                                ? QString("  ·  %1").arg(model_->rowCount({}))
                                                : QString()));
        if (subject) describe(*subject->description, wasRead);
        fit();
    }

    void describe(const ObjectInfo& info, const std::string& wasRead) {
        const AxisOrder order = session_.axisOrder();
        if (info.source.isExpression()) facts_->add("Text", typedText(session_, info.source));
        std::vector<Fact> facts = info.facts;
        const auto isAxis = [](const Fact& fact) { return fact.kind == FactKind::Axis; };
        const auto firstAxis = std::ranges::find_if(facts, isAxis);
        if (order.reversed) std::reverse(firstAxis, std::find_if_not(firstAxis, facts.end(), isAxis));
        for (const Fact& fact : facts) {
            const QString label = isAxis(fact) ? capitalised(order.axisName(fact.axis, info.extents.size()))
                                               : toText(fact.label);
            const QString value = factText(fact, info, order);
            if (fact.kind == FactKind::DefaultPlot)
                facts_->add(label, value, [this, plot = *info.meaning.defaultPlot] { session_.open(plot); });
            else facts_->add(label, value, fact.kind == FactKind::Problem ? Tone::Error : Tone::Normal);
        }

        // The same attribute stays open from object to object.
        const auto same = std::ranges::find(info.attributes, wasRead, &AttributeInfo::name);
        if (same == info.attributes.end()) return;
        list_->setCurrentIndex(model_->index(static_cast<int>(same - info.attributes.begin()), 0));
        read(list_->currentIndex().row());
    }

    void fit() {
        constexpr int kIconAndMargins = 56;
        const QString name = session_.subject() ? session_.subject()->name() : "Nothing to inspect";
        title_->setText(title_->fontMetrics().elidedText(name, Qt::ElideMiddle, width() - kIconAndMargins));
        for (QWidget* label : facts_->findChildren<QWidget*>()) label->show(); // New ones count as hidden.
        // The facts may take what the attributes leave, so that they scroll only when they must.
        constexpr int kHeadings = 90;
        const int forAttributes = std::max(model_->rowCount({}), 1) * std::max(list_->sizeHintForRow(0), 24);
        const int most =
            std::max(height() * 3 / 5, reader_->isHidden() ? height() - kHeadings - forAttributes : 0);
        factsArea_->setFixedHeight(std::clamp(facts_->heightForWidth(width()), 0, most));
    }

    void read(int row) {
        const AttributeInfo& shown = model_->at(row);
        kind_->setText(oneLine(shown.name) + "  ·  " + kindOf(shown));
        text_->present(valueOf(shown));
        targets_ = shown.targets;
        follow_->setVisible(!targets_.empty());
        reader_->show();
        fit();
    }

    void follow() {
        if (targets_.size() == 1) return session_.open(Source(targets_[0]));
        QMenu* menu = passingMenu(this);
        for (const Source& target : targets_)
            menu->addAction(oneLine(target.path).replace('&', "&&"), this,
                            [=, this] { session_.open(target); });
        menu->popup(follow_->mapToGlobal(follow_->rect().bottomLeft()));
    }

    Session& session_;
    IconLabel* picture_;
    Label* title_;
    Facts* facts_;
    QWidget* factsArea_;
    Label* listTitle_;
    AttributeModel* model_;
    ListView* list_;
    QWidget* reader_;
    Label* kind_;
    QPushButton* follow_;
    TextPane* text_;
    std::vector<Source> targets_;
};

} // namespace

QWidget* makeInspector(Session& session) { return new Inspector(session); }

} // namespace h5prism::ui
