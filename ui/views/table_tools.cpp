#include "ui/views/table_tools.hpp"

#include "engine/core/query_text.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QToolButton>

namespace h5prism::ui {
namespace {

/// Hands over its text on Enter, and an empty text as soon as it is cleared, as by Esc.
class EntryField : public QLineEdit {
public:
    using Enter = std::function<void(const std::string& text, bool withShift)>;

    EntryField(const QString& name, const QString& tip, Enter onEnter) : onEnter_(std::move(onEnter)) {
        setName(*this, name);
        setPlaceholderText(name);
        setToolTip(plainTip(tip));
        setAcceptDrops(false);
        connect(this, &QLineEdit::textEdited, this, [this](const QString& typed) {
            if (typed.isEmpty()) onEnter_({}, false);
        });
    }

protected:
    void keyPressEvent(QKeyEvent* event) override {
        if (event->key() == Qt::Key_Escape) clear();
        else if (event->key() != Qt::Key_Return && event->key() != Qt::Key_Enter)
            return QLineEdit::keyPressEvent(event);
        onEnter_(text().trimmed().toStdString(), event->modifiers().testFlag(Qt::ShiftModifier));
    }

private:
    Enter onEnter_;
};

} // namespace

TableTools::TableTools(QBoxLayout& bar, Listener listener)
    : listener_(std::move(listener)),
      filter_(new EntryField(
          "Filter rows",
          "A condition on the columns, such as: energy > 4 and name == 'mu'. Enter applies it.",
          [this](const std::string& text, bool) { listener_.onFilter(text); })),
      count_(caption({})),
      ascending_(toolButton(Icon::Up, "Sort by this column, ascending", [this] { listener_.onSort(false); })),
      descending_(
          toolButton(Icon::Down, "Sort by this column, descending", [this] { listener_.onSort(true); })),
      plot_(toolButton(Icon::Plot, "Plot this column, or two against each other", listener_.onPlot)),
      find_(new EntryField("Find a value",
                           "Enter goes to the next cell that has it, and Shift+Enter to the one before.",
                           listener_.onFind)) {
    count_->setObjectName("Rows shown");
    ascending_->setCheckable(true);
    descending_->setCheckable(true);
    filter_->setMaximumWidth(460);
    find_->setMaximumWidth(160);
    bar.addWidget(filter_, 4);
    for (QWidget* widget : std::initializer_list<QWidget*>{ascending_, descending_, plot_, count_})
        bar.addWidget(widget);
    bar.addStretch();
    bar.addWidget(find_, 1);
}

void TableTools::show(const Situation& situation) {
    const RowQuery& query = situation.query;
    if (std::exchange(shownFilter_, query.filter) != query.filter) filter_->setText(toText(query.filter));
    const std::string& name = situation.column;
    const bool isNumbered = !name.empty() && name.find_first_not_of("0123456789") == std::string::npos;
    const QString example = oneLine(isNumbered ? 'c' + name : quotedColumn(name), 40);
    filter_->setPlaceholderText(situation.canPlot ? "Filter rows, as in " + example + " > 0" : "Filter rows");
    const bool isSorted = !name.empty() && query.sortColumn == name;
    ascending_->setChecked(isSorted && !query.descending);
    descending_->setChecked(isSorted && query.descending);
    plot_->setEnabled(situation.canPlot);
    count_->setText(situation.count);
    count_->setVisible(!situation.count.isEmpty());
    for (QWidget* widget : std::initializer_list<QWidget*>{filter_, ascending_, descending_, plot_})
        widget->setVisible(situation.canQuery);
}

} // namespace h5prism::ui
