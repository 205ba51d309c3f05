#include "ui/panels/group_statistics.hpp"

#include "ui/session/job_list.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>

namespace h5prism::ui {
namespace {

/// Selecting a group in a larger file does not by itself read all that is below it.
constexpr std::uint64_t kMostFileBytesUnasked = 256U << 20;

enum FigureColumn { DatasetName, NanCount, InfinityCount, LeastValue, GreatestValue, MeanValue, Deviation };

QString briefExtreme(const Statistics& found, const Extreme& extreme) {
    return found.integers || found.wide ? toText(extreme.text) : QString::number(extreme.value, 'g', 5);
}

} // namespace

GroupStatistics::GroupStatistics(Session& session)
    : session_(session),
      list_(new RowsList("Datasets", {"Dataset", "NaN", "∞", "Min", "Max", "Mean", "Std."}, [this](int row) {
          Source dataset = request_->source;
          dataset.path = rows_.at(static_cast<std::size_t>(row)).path;
          session_.open(dataset);
      })) {
    summary_->setObjectName("Summary");
    list_->setMinimumHeight(240);
    QBoxLayout* layout = column(this, 0, 10);
    layout->addWidget(summary_);
    layout->addWidget(notes_);
    layout->addWidget(list_, 1);
    layout->addWidget(notice_);
}

void GroupStatistics::describe(const Subject& group) {
    const protocol::StatsRequest request{session_.withChoices(group.source)};
    if (request_ == request && version_ == group.description->version) return;
    request_ = request;
    version_ = group.description->version;
    ticket_ = {};
    if (version_.size <= kMostFileBytesUnasked) return ask();
    tell("A large file", "The statistics of a group need all of its datasets to be read.");
    notice_->offer("Compute", [this] { ask(); });
}

void GroupStatistics::hideEvent(QHideEvent* /*event*/) {
    if (ticket_.pending()) request_.reset();
    ticket_ = {};
}

void GroupStatistics::ask() {
    tell("Reading");
    const auto onOutcome = [this](Outcome<protocol::StatsReply> outcome) {
        if (outcome) present(std::move(*outcome.reply));
        else session_.explain(*notice_, outcome.failure, request_->source);
    };
    ticket_ = session_.engine().send(*request_, onOutcome, {}, [this](Progress progress) {
        tell("Reading", bytesText(progress.done) + " of " + bytesText(progress.total));
    });
}

void GroupStatistics::tell(const QString& title, const QString& hint) {
    summary_->clear();
    list_->setRows(0, {});
    list_->hide();
    notes_->hide();
    notice_->set(Icon::Statistics, title, hint);
    notice_->show();
}

void GroupStatistics::present(protocol::StatsReply reply) {
    rows_ = std::move(reply.datasets).value_or(std::vector<DatasetStatistics>());
    if (rows_.empty()) return tell("No numbers", "There is no dataset in this group.");
    std::ranges::stable_sort(rows_, {}, [](const DatasetStatistics& each) {
        return std::tuple(!each.holdsNanOrInfinity(), each.problem.empty(), !each.statistics);
    });
    const auto notFinite = std::ranges::count_if(rows_, &DatasetStatistics::holdsNanOrInfinity);
    const auto unread =
        std::ranges::count_if(rows_, [](const DatasetStatistics& each) { return !each.problem.empty(); });
    summary_->clear();
    summary_->add("With NaN or ∞",
                  (notFinite == 0 ? "None" : countText(notFinite)) + " of " + countText(rows_.size()),
                  notFinite != 0 ? Tone::Warning
                  : unread == 0  ? Tone::Good
                                 : Tone::Normal);
    if (unread != 0) summary_->add("Not read", countText(unread), Tone::Error);
    summary_->add("Took", costText(reply.computed), Tone::Muted);
    QStringList notes;
    for (const std::string& note : reply.computed.notes) notes << toText(note);
    notes_->setText(notes.join(' '));
    notes_->setVisible(!notes.isEmpty());
    notice_->hide();
    list_->show();
    list_->setRows(rows_.size(), [this](int row, int place) { return cellAt(row, place); });
}

RowsList::Cell GroupStatistics::cellAt(int row, int place) const {
    const DatasetStatistics& each = rows_.at(static_cast<std::size_t>(row));
    if (place == DatasetName) {
        const Tone tone = !each.problem.empty()       ? Tone::Error
                          : each.holdsNanOrInfinity() ? Tone::Warning
                          : each.statistics           ? Tone::Normal
                                                      : Tone::Muted;
        const std::string& top = request_->source.path;
        return {oneLine(each.path.substr(top.size() + (top.ends_with('/') ? 0 : 1))), tone, 0,
                oneLine(each.problem.empty() ? each.type : each.problem)};
    }
    if (!each.statistics) return {};
    const Statistics& found = *each.statistics;
    if (place == NanCount || place == InfinityCount) {
        const std::uint64_t count =
            place == NanCount ? found.nan : found.positiveInfinity + found.negativeInfinity;
        return {countText(count), count == 0 ? Tone::Muted : Tone::Warning};
    }
    if (found.count == 0) return {};
    if (place == LeastValue || place == GreatestValue)
        return {briefExtreme(found, place == LeastValue ? *found.min : *found.max)};
    return {QString::number(place == MeanValue ? found.mean : found.deviation, 'g', 5)};
}

} // namespace h5prism::ui
