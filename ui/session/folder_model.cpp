#include "ui/session/folder_model.hpp"

#include "engine/protocol/hosts.hpp"
#include "ui/theme/icons.hpp"
#include "ui/widgets/text.hpp"

#include <QDateTime>

#include <algorithm>
#include <cstring>

namespace h5prism::ui {

using protocol::FolderEntry;

void FolderModel::setListing(protocol::FolderListing listing) {
    beginResetModel();
    listing_ = std::move(listing);
    std::vector<FolderEntry>& entries = listing_.entries;
    std::ranges::sort(entries, [](const FolderEntry& first, const FolderEntry& second) {
        if (first.isFolder != second.isFolder) return first.isFolder;
        return strverscmp(first.name.c_str(), second.name.c_str()) < 0;
    });
    if (!listing_.folder.empty() && !listing_.folder.ends_with('/')) listing_.folder += '/';
    if (protocol::pathOnHost(listing_.folder).size() > 1) entries.insert(entries.begin(), {"..", true});
    chooseRows({});
    endResetModel();
}

void FolderModel::setStart(const std::string& start) {
    beginResetModel();
    chooseRows(start);
    endResetModel();
}

void FolderModel::chooseRows(const std::string& start) {
    rows_.clear();
    for (const FolderEntry& entry : listing_.entries) {
        const bool isHidden = start.empty() && entry.name.starts_with('.') && entry.name != "..";
        if (entry.name.starts_with(start) && !isHidden) rows_.push_back(&entry);
    }
}

const FolderEntry& FolderModel::at(int row) const { return *rows_.at(static_cast<std::size_t>(row)); }

const FolderEntry* FolderModel::find(const std::string& name) const {
    const auto found = std::ranges::find(listing_.entries, name, &FolderEntry::name);
    return found == listing_.entries.end() ? nullptr : &*found;
}

int FolderModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(rows_.size());
}

int FolderModel::columnCount(const QModelIndex& parent) const { return parent.isValid() ? 0 : ColumnCount; }

QVariant FolderModel::data(const QModelIndex& index, int role) const {
    constexpr std::int64_t kNanosecondsPerSecond = 1'000'000'000;
    if (!index.isValid()) return {};
    const FolderEntry& entry = at(index.row());
    if (role == Qt::DecorationRole && index.column() == NameColumn)
        return icon(entry.isFolder ? Icon::Group : Icon::File);
    if (role == Qt::TextAlignmentRole && index.column() == SizeColumn)
        return QVariant::fromValue(Qt::AlignRight | Qt::AlignVCenter);
    if (role != Qt::DisplayRole) return {};
    if (index.column() == NameColumn) return oneLine(entry.name);
    if (entry.isFolder) return {};
    if (index.column() == SizeColumn) return bytesText(entry.bytes);
    return QDateTime::fromSecsSinceEpoch(entry.modified / kNanosecondsPerSecond).toString("yyyy-MM-dd HH:mm");
}

} // namespace h5prism::ui
