#include "ui/panels/panels.hpp"
#include "ui/session/job_list.hpp"
#include "ui/session/session.hpp"
#include "ui/widgets/controls.hpp"
#include "ui/widgets/list_view.hpp"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QStyledItemDelegate>

namespace h5prism::ui {
namespace {

class ProgressDelegate : public QStyledItemDelegate {
public:
    ProgressDelegate(const JobList& jobs, QObject* parent) : QStyledItemDelegate(parent), jobs_(jobs) {}

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const Progress progress = jobs_.at(index.row()).progress;
        QStyleOptionProgressBar bar;
        bar.rect = option.rect.adjusted(6, 0, -6, 0);
        bar.maximum = 1000;
        if (progress.total > 0)
            bar.progress = static_cast<int>(1000 * std::min(1.0, static_cast<double>(progress.done) /
                                                                     static_cast<double>(progress.total)));
        QApplication::style()->drawControl(QStyle::CE_ProgressBar, &bar, painter);
    }

private:
    const JobList& jobs_;
};

} // namespace

QWidget* makeJobsPanel(Session& session) {
    JobList& jobs = session.jobs();
    auto* list = new ListView("No jobs yet. Start one from Operations.");
    setName(*list, "Jobs");
    list->setModel(&jobs);
    list->setItemDelegateForColumn(JobList::ProgressColumn, new ProgressDelegate(jobs, list));
    QHeaderView& header = *list->header();
    header.setStretchLastSection(false);
    header.setMinimumSectionSize(26);
    header.setSectionResizeMode(JobList::TitleColumn, QHeaderView::Stretch);
    header.setSectionResizeMode(JobList::ReportColumn, QHeaderView::Stretch);
    header.resizeSection(JobList::ProgressColumn, 60);
    header.resizeSection(JobList::CopyColumn, list->fontMetrics().horizontalAdvance("Copy command") + 14);
    header.resizeSection(JobList::CancelColumn, list->fontMetrics().horizontalAdvance("Cancel") + 14);

    const auto copy = [&jobs](int row) {
        if (!jobs.at(row).command.isEmpty()) QApplication::clipboard()->setText(jobs.at(row).command);
    };
    const auto showResult = [&session](int row) {
        if (const auto result = session.jobs().at(row).result) session.open(*result);
    };
    list->addRowAction("Show result", {}, showResult);
    list->addRowAction("Copy as a command line", QKeySequence::Copy, copy);
    list->addRowAction("Cancel", QKeySequence::Delete, [&jobs](int row) { jobs.cancel(row); });
    QObject::connect(list, &QTreeView::activated, list,
                     [=](const QModelIndex& index) { showResult(index.row()); });
    QObject::connect(list, &QTreeView::clicked, list, [copy, &jobs](const QModelIndex& index) {
        if (index.column() == JobList::CopyColumn) copy(index.row());
        if (index.column() == JobList::CancelColumn) jobs.cancel(index.row());
    });
    return list;
}

} // namespace h5prism::ui
