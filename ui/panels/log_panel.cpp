#include "ui/panels/panels.hpp"
#include "ui/session/log_model.hpp"
#include "ui/session/session.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/file_dialogs.hpp"
#include "ui/widgets/list_view.hpp"

#include <QApplication>
#include <QBoxLayout>
#include <QClipboard>
#include <QComboBox>
#include <QHeaderView>
#include <QLineEdit>
#include <QScrollBar>
#include <QSortFilterProxyModel>
#include <QStyledItemDelegate>
#include <QToolButton>

namespace h5prism::ui {
namespace {

class LogFilter : public QSortFilterProxyModel {
public:
    LogFilter(LogModel& log, QObject* parent) : QSortFilterProxyModel(parent), log_(log) {
        setSourceModel(&log);
        setFilterKeyColumn(-1);
        setFilterCaseSensitivity(Qt::CaseInsensitive);
    }
    void setLowest(LogLevel level) {
        lowest_ = level;
        invalidate();
    }

protected:
    [[nodiscard]] bool filterAcceptsRow(int row, const QModelIndex& parent) const override {
        return log_.lines()[static_cast<std::size_t>(row)].level >= lowest_ &&
               QSortFilterProxyModel::filterAcceptsRow(row, parent);
    }

private:
    const LogModel& log_;
    LogLevel lowest_ = LogLevel::Info;
};

/// Makes a row as tall as its wrapped message, which a tree view by itself does not.
class WrappingDelegate : public QStyledItemDelegate {
public:
    explicit WrappingDelegate(QTreeView& list) : QStyledItemDelegate(&list), list_(list) {
        list.setUniformRowHeights(false);
        list.setWordWrap(true);
        connect(list.header(), &QHeaderView::sectionResized, this, [this] { emit sizeHintChanged({}); });
    }

    [[nodiscard]] QSize sizeHint(const QStyleOptionViewItem& option,
                                 const QModelIndex& index) const override {
        QStyleOptionViewItem narrow = option;
        narrow.rect = {0, 0, list_.columnWidth(index.column()), 1};
        return QStyledItemDelegate::sizeHint(narrow, index);
    }

private:
    const QTreeView& list_;
};

class LogPanel : public QWidget {
public:
    explicit LogPanel(LogModel& log)
        : log_(log), filter_(new LogFilter(log, this)), list_(new ListView("Nothing to report.")) {
        setObjectName("Log");
        list_->setAccessibleName("Log");
        list_->setModel(filter_);
        list_->setItemDelegateForColumn(LogModel::MessageColumn, new WrappingDelegate(*list_));
        list_->setSelectionMode(QAbstractItemView::ExtendedSelection);
        list_->addRowAction("Copy", QKeySequence::Copy, [this](int) { copy(); });
        list_->header()->resizeSection(LogModel::TimeColumn,
                                       fontMetrics().horizontalAdvance("00:00:00") + 14);
        list_->header()->resizeSection(LogModel::LevelColumn,
                                       fontMetrics().horizontalAdvance("warning") + 14);
        list_->header()->resizeSection(LogModel::StatusColumn,
                                       fontMetrics().horizontalAdvance("invalid_argument") + 14);
        // Keep to the newest line, unless the user has scrolled away from it.
        QScrollBar* bar = list_->verticalScrollBar();
        connect(bar, &QScrollBar::rangeChanged, this, [bar, end = 0](int, int newEnd) mutable {
            if (bar->value() >= std::exchange(end, newEnd)) bar->setValue(newEnd);
        });

        auto* level = new QComboBox;
        setName(*level, "Level");
        level->addItems({"Everything", "Information", "Warnings", "Errors"});
        level->setCurrentIndex(static_cast<int>(LogLevel::Info));
        connect(level, &QComboBox::currentIndexChanged, this,
                [this](int choice) { filter_->setLowest(static_cast<LogLevel>(choice)); });
        auto* search = new QLineEdit;
        setName(*search, "Search the log");
        search->setPlaceholderText(search->objectName());
        search->setClearButtonEnabled(true);
        connect(search, &QLineEdit::textChanged, filter_, &LogFilter::setFilterFixedString);

        QBoxLayout* tools = row(nullptr, 4);
        tools->addWidget(level);
        tools->addWidget(search, 1);
        tools->addWidget(wordButton(Icon::Copy, "Copy", "Copy the log", [this] { copy(); }));
        tools->addWidget(wordButton(Icon::Save, "Save…", "Save the log", [this] { save(); }));
        tools->addWidget(wordButton(Icon::Close, "Clear", "Clear the log", [this] { log_.clear(); }));
        QBoxLayout* layout = column(this);
        layout->addLayout(tools);
        layout->addWidget(list_);
    }

private:
    [[nodiscard]] QString text(bool onlySelected) const {
        QString result;
        for (int line = 0; line < filter_->rowCount(); ++line) {
            if (onlySelected && !list_->selectionModel()->isRowSelected(line)) continue;
            for (int part = 0; part < LogModel::ColumnCount; ++part)
                result += filter_->index(line, part).data().toString() +
                          (part == LogModel::MessageColumn ? '\n' : '\t');
        }
        return result;
    }
    void copy() const { QApplication::clipboard()->setText(text(list_->selectionModel()->hasSelection())); }
    void save() {
        askWhereToSave(this, "Save the log", "h5prism", {"Log (*.log)"}, true,
                       [this](const QString& path) { writeFile(path, text(false).toUtf8(), log_); });
    }

    LogModel& log_;
    LogFilter* filter_;
    ListView* list_;
};

} // namespace

QWidget* makeLogPanel(Session& session) { return new LogPanel(session.log()); }

} // namespace h5prism::ui
