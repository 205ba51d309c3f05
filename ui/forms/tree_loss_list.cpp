#include "ui/forms/tree_loss_list.hpp"

#include "engine/protocol/convert.hpp"
#include "ui/widgets/text.hpp"

namespace h5prism::ui {
namespace {

enum LossColumn { LossName, LossRelative, LossLargest, LossChanged, LossStored };

} // namespace

TreeLossList::TreeLossList(const std::function<void(const Source&, const std::optional<Coordinates>&)>& show)
    : RowsList("Losses", {"Dataset", "Rel. error", "Largest", "Changed", "Stored"}, [this, show](int row) {
          const DatasetConversion& each = rows_.at(static_cast<std::size_t>(row));
          Source dataset = source_;
          dataset.path = each.path;
          show(dataset, protocol::Loss::of(each.loss, each.extents).worst);
      }) {
    setMinimumHeight(180);
}

void TreeLossList::present(const Source& source, const TreeConversion& conversion) {
    source_ = source;
    rows_ = conversion.datasets;
    setVisible(!rows_.empty());
    setRows(rows_.size(), [this](int row, int place) { return cellAt(row, place); });
}

RowsList::Cell TreeLossList::cellAt(int row, int place) const {
    const DatasetConversion& each = rows_.at(static_cast<std::size_t>(row));
    if (place == LossName)
        return {oneLine(each.path), Tone::Normal, 0,
                toText(each.type == each.sourceType ? each.type : each.sourceType + " to " + each.type)};
    if (place == LossStored)
        return {bytesText(each.storedBytes), Tone::Muted, 0, "from " + bytesText(each.sourceStoredBytes)};
    if (each.action != DatasetConversion::Action::Converted) {
        const std::string_view action =
            DatasetConversion::kActionNames.at(static_cast<std::size_t>(each.action));
        return {place == LossRelative ? toText(action) : "", Tone::Muted};
    }
    const Tone tone = each.loss.clamped == 0 ? Tone::Normal : Tone::Warning;
    if (place == LossChanged)
        return {countText(each.loss.changed), tone, 0,
                countText(each.loss.clamped) + " clamped, " + countText(each.loss.flushed) + " flushed to 0"};
    return {QString::number(place == LossRelative ? each.relativeError : each.loss.largestError, 'g', 3),
            tone};
}

} // namespace h5prism::ui
