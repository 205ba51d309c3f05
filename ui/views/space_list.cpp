#include "ui/views/space_list.hpp"

#include "engine/protocol/measure.hpp"
#include "ui/widgets/text.hpp"

#include <QBoxLayout>

namespace h5prism::ui {
namespace {

enum SpaceColumn { MemberName, MemberStored, MemberShare, MemberSize };

QString spaceText(double bytes) { return toText(formatLargeBytes(bytes)); }

} // namespace

SpaceList::SpaceList(Session& session)
    : session_(session),
      list_(new RowsList("Sizes", {"Name", "Stored", "Share", "Size of the values"}, [this](int row) {
          Source member = group_->source;
          member.path = report_.members.at(static_cast<std::size_t>(row)).path;
          session_.open(member);
      })) {
    summary_->setObjectName("Total size");
    summary_->setContentsMargins(10, 6, 10, 6);
    QBoxLayout* layout = column(this);
    layout->addWidget(list_, 1);
    layout->addWidget(divider());
    layout->addWidget(summary_);
}

void SpaceList::measure(const Subject& group) {
    if (std::exchange(group_, group) == group) return;
    list_->setRows(0, {});
    list_->setEmptyText("Measuring…");
    summary_->setText({});
    measuring_ =
        session_.engine().send(protocol::SpaceRequest{group.source}, [this](Outcome<SpaceReport> outcome) {
            list_->setEmptyText(outcome ? "No member takes any space." : oneLine(outcome.failure.message));
            if (outcome) present(std::move(*outcome.reply));
        });
}

void SpaceList::stop() {
    if (measuring_.pending()) group_.reset();
    measuring_ = {};
}

void SpaceList::present(SpaceReport report) {
    report_ = std::move(report);
    std::ranges::stable_sort(report_.members, std::greater(), &SpaceUse::storedBytes);
    list_->setRows(report_.members.size(), [this](int row, int place) { return cellAt(row, place); });
    QString text = QString("%1 of values, stored in %2.")
                       .arg(spaceText(report_.total.bytes), spaceText(report_.total.storedBytes));
    if (report_.fileBytes) {
        const double rest =
            std::max(static_cast<double>(*report_.fileBytes) - report_.total.storedBytes, 0.0);
        text += " Metadata, attributes and free space take " + spaceText(rest) + " more.";
    }
    if (report_.unreadable != 0)
        text += " Objects that could not be measured: " + countText(report_.unreadable) + '.';
    summary_->setText(text);
    summary_->setTone(report_.unreadable == 0 ? Tone::Muted : Tone::Warning);
}

RowsList::Cell SpaceList::cellAt(int row, int place) const {
    const SpaceUse& use = report_.members.at(static_cast<std::size_t>(row));
    if (place == MemberName)
        return {oneLine(use.path.substr(use.path.rfind('/') + 1)) + (use.isGroup ? "/" : "")};
    if (!use.countedAt.empty())
        return {place == MemberSize ? "counted at " + oneLine(use.countedAt, 80) : "", Tone::Muted};
    if (place == MemberStored) return {spaceText(use.storedBytes)};
    if (place == MemberSize) return {spaceText(use.bytes), Tone::Muted};
    const double share = use.storedBytes / std::max(report_.total.storedBytes, 1.0);
    return {QString::number(100 * share, 'f', 1) + " %", Tone::Normal, share};
}

} // namespace h5prism::ui
