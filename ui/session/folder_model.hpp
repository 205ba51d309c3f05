#pragma once

#include "engine/protocol/files.hpp"

#include <QAbstractTableModel>

namespace h5prism::ui {

/// What a folder on a host holds: "..", the folders and then the files, each in natural order.
class FolderModel : public QAbstractTableModel {
public:
    enum Column { NameColumn, DateColumn, SizeColumn, ColumnCount };

    using QAbstractTableModel::QAbstractTableModel;

    void setListing(protocol::FolderListing listing);
    /// Shows only the names that start so. Hidden files are shown only if this starts with a dot.
    void setStart(const std::string& start);

    /// Its whole name, which ends in '/'. Empty until there is a listing.
    [[nodiscard]] const std::string& folder() const { return listing_.folder; }
    [[nodiscard]] const protocol::FolderEntry& at(int row) const;
    /// Shown or not; null if there is none.
    [[nodiscard]] const protocol::FolderEntry* find(const std::string& name) const;

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override;
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override;
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override;

private:
    void chooseRows(const std::string& start);

    protocol::FolderListing listing_;
    std::vector<const protocol::FolderEntry*> rows_;
};

} // namespace h5prism::ui
