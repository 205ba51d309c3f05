#include "engine/protocol/browse.hpp"
#include "ui/panels/panels.hpp"
#include "ui/session/difference_list.hpp"
#include "ui/session/session.hpp"
#include "ui/theme/theme.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/list_view.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QHeaderView>
#include <QPainter>
#include <QSplitter>
#include <QStandardItemModel>
#include <QStyledItemDelegate>
#include <QToolButton>

namespace h5prism::ui {
namespace {

enum DifferenceColumn { ObjectColumn, DataColumn, ReferenceColumn };

/// A muted line under a cell's text.
constexpr int kSecondLineRole = Qt::UserRole;

/// Two lines to a row leave the values most of the width.
class TwoLineDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyleOptionViewItem background = option;
        initStyleOption(&background, index);
        const QString text = std::exchange(background.text, {});
        option.widget->style()->drawControl(QStyle::CE_ItemViewItem, &background, painter, option.widget);

        const QFontMetrics& metrics = option.fontMetrics;
        const QRect room = option.rect.adjusted(kMargin, kMargin / 2, -kMargin, 0);
        const auto drawLine = [&](int line, const QString& words, const QColor& colour,
                                  Qt::TextElideMode cut) {
            painter->setPen(colour);
            painter->drawText(room.translated(0, line * metrics.height()), Qt::TextSingleLine,
                              metrics.elidedText(words, cut, room.width()));
        };
        const QString second = index.data(kSecondLineRole).toString();
        if (index.column() == ObjectColumn || !second.isEmpty()) {
            drawLine(0, text, colours().text, Qt::ElideMiddle);
            drawLine(text.isEmpty() ? 0 : 1, second, colours().muted, Qt::ElideRight);
            return;
        }
        // A long value runs on into the second line, and keeps its last digits.
        qsizetype fitting = text.size();
        while (fitting > 0 && metrics.horizontalAdvance(text, static_cast<int>(fitting)) >= room.width())
            --fitting;
        drawLine(0, text.left(fitting), colours().text, Qt::ElideNone);
        drawLine(1, text.mid(fitting), colours().text, Qt::ElideMiddle);
    }

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                                 const QModelIndex& /*index*/) const override {
        return {0, 2 * option.fontMetrics.height() + kMargin};
    }

private:
    static constexpr int kMargin = 8;
};

/// The object or field of one side that a finding is about.
Source placeOfFinding(const Subject& side, const Finding& finding) {
    if (!finding.file.empty()) return {side.source.file + '/' + finding.file, '/' + finding.path};
    if (finding.path.empty()) return side.source;
    const protocol::Description& description = *side.description;
    Source place = childOf(description.source, finding.path);
    if (side.isArray()) place.path += formatSlice(description.selection, description.fullExtents);
    return place;
}

QString aspectText(const Finding& finding, AxisOrder order) {
    switch (finding.aspect) {
    case Finding::Aspect::Extra: return "Only in the data";
    case Finding::Aspect::Missing: return "Only in the reference";
    case Finding::Aspect::Kind: return "Kind of object";
    case Finding::Aspect::Link: return "Link";
    case Finding::Aspect::Type: return "Type";
    case Finding::Aspect::Shape: return order.reversed ? "Shape, slowest axis first" : "Shape";
    case Finding::Aspect::Attribute: return "Attribute " + oneLine(finding.attribute);
    case Finding::Aspect::Values: break;
    }
    if (!finding.at || finding.at->empty()) return "Value";
    if (finding.mismatches == 1) return "Value at " + order.indexText(*finding.at);
    return countText(finding.mismatches) + " values, as at " + order.indexText(*finding.at);
}

/// The list has the middle of the window to itself until an object is opened, which then shows above it.
class DifferencesPanel : public QSplitter {
public:
    DifferencesPanel(Session& session, QWidget* views)
        : QSplitter(Qt::Vertical), session_(session), views_(views) {
        model_->setHorizontalHeaderLabels({"Object", "Data", "Reference"});
        setName(*list_, "Differences");
        list_->setModel(model_);
        list_->setItemDelegate(new TwoLineDelegate(list_));
        list_->setHeaderHidden(false);
        list_->header()->setSectionResizeMode(QHeaderView::Stretch);
        list_->onChosen([this](const QModelIndex& index) { open(index); });

        QBoxLayout* bar = row();
        bar->setContentsMargins(10, 4, 6, 4);
        bar->addWidget(title_, 1);
        bar->addWidget(toolButton(Icon::Close, "Close the differences", [this] { arrange(true, false); }));
        QBoxLayout* layout = column(box_);
        layout->addLayout(bar);
        layout->addWidget(divider());
        layout->addWidget(list_, 1);
        addWidget(views_);
        addWidget(box_);
        setChildrenCollapsible(false);
        box_->hide();

        connect(&session, &Session::differencesFound, this, &DifferencesPanel::present);
        connect(&session, &Session::choicesChanged, this, &DifferencesPanel::fill);
        connect(&session, &Session::subjectChanged, this, [this] { arrange(true, !box_->isHidden()); });
    }

private:
    void arrange(bool views, bool list) {
        const bool shared = !views_->isHidden() && !box_->isHidden();
        views_->setVisible(views);
        box_->setVisible(list);
        if (views && list && !shared) setSizes({height() * 3 / 5, height() * 2 / 5});
    }

    void present(const DifferenceList& found) {
        found_ = found;
        model_->setRowCount(0);
        fill();
        const bool any = !found.report.findings.empty();
        arrange(!any, any);
        if (any) list_->setFocus();
    }

    void fill() {
        if (!found_) return;
        const ComparisonReport& report = found_->report;
        const auto nameOf = [this](const Subject& side) {
            const bool isFolder = !side.description;
            return oneLine(isFolder ? side.source.file : session_.shortText(side.source).toStdString());
        };
        const std::uint64_t count = report.findings.size() + report.unlistedFindings;
        title_->setText(QString("%1 between %2 and %3%4")
                            .arg(count == 1 ? "1 difference" : countText(count) + " differences",
                                 nameOf(found_->data), nameOf(found_->reference),
                                 report.unlistedFindings == 0
                                     ? ""
                                     : "; the first " + countText(report.findings.size()) + " are listed"));
        for (int line = 0; const Finding& finding : report.findings) {
            const auto setCell = [&](int place, const QString& text, const QString& secondLine) {
                auto* cell = new QStandardItem(text);
                cell->setData(secondLine, kSecondLineRole);
                cell->setToolTip(plainTip((text + '\n' + secondLine).trimmed()));
                model_->setItem(line, place, cell);
            };
            const std::string place = finding.file.empty() || finding.path.empty()
                                          ? finding.file + finding.path
                                          : finding.file + "::" + finding.path;
            setCell(ObjectColumn, place.empty() ? found_->data.name() : oneLine(place),
                    aspectText(finding, session_.axisOrder()));
            setCell(DataColumn, oneLine(finding.value.value_or("")), finding.value ? "" : "absent");
            setCell(ReferenceColumn, oneLine(finding.reference.value_or("")),
                    finding.reference ? "" : "absent");
            ++line;
        }
    }

    /// A cell of the last column opens the reference, and any other the data, if that side has the object.
    void open(const QModelIndex& index) {
        const Finding& finding = found_->report.findings.at(static_cast<std::size_t>(index.row()));
        const bool inReference =
            finding.aspect == Finding::Aspect::Missing ||
            (index.column() == ReferenceColumn && finding.aspect != Finding::Aspect::Extra);
        found_->open(placeOfFinding(inReference ? found_->reference : found_->data, finding), finding.at);
        list_->scrollTo(index);
    }

    Session& session_;
    QWidget* views_;
    QWidget* box_ = new QWidget;
    Label* title_ = heading({});
    ListView* list_ = new ListView;
    QStandardItemModel* model_ = new QStandardItemModel(this);
    std::optional<DifferenceList> found_;
};

} // namespace

QWidget* makeDifferencesPanel(Session& session, QWidget* views) {
    return new DifferencesPanel(session, views);
}

} // namespace h5prism::ui
