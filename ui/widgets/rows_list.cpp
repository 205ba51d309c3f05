#include "ui/widgets/rows_list.hpp"

#include "ui/theme/theme.hpp"
#include "ui/widgets/text.hpp"

#include <QHeaderView>
#include <QPainter>
#include <QStyledItemDelegate>

namespace h5prism::ui {
namespace {

constexpr int kShareRole = Qt::UserRole;

class ShareDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        QRectF bar = option.rect.adjusted(2, 3, -2, -3);
        bar.setWidth(bar.width() * index.data(kShareRole).toDouble());
        QColor colour = colours().accent;
        colour.setAlpha(70);
        painter->fillRect(bar, colour);
    }
};

} // namespace

class RowsList::Model : public QAbstractTableModel {
public:
    Model(QStringList headers, QObject* parent) : QAbstractTableModel(parent), headers_(std::move(headers)) {}

    void setRows(std::size_t count, CellAt cellAt) {
        beginResetModel();
        rows_ = static_cast<int>(count);
        cellAt_ = std::move(cellAt);
        endResetModel();
    }

    [[nodiscard]] int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : rows_;
    }
    [[nodiscard]] int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(headers_.size());
    }
    [[nodiscard]] QVariant headerData(int section, Qt::Orientation /*orientation*/, int role) const override {
        return role == Qt::DisplayRole ? headers_.value(section) : QVariant();
    }
    [[nodiscard]] QVariant data(const QModelIndex& index, int role) const override {
        if (!index.isValid()) return {};
        const auto cell = [&] { return cellAt_(index.row(), index.column()); };
        switch (role) {
        case Qt::DisplayRole: return cell().text;
        case Qt::ForegroundRole: return toneColour(cell().tone);
        case Qt::ToolTipRole: return plainTip((cell().text + '\n' + cell().tip).trimmed());
        case kShareRole: return cell().share;
        default: return {};
        }
    }

private:
    QStringList headers_;
    int rows_ = 0;
    CellAt cellAt_;
};

RowsList::RowsList(const QString& name, const QStringList& headers, const std::function<void(int)>& open)
    : model_(new Model(headers, this)) {
    setName(*this, name);
    setModel(model_);
    setItemDelegate(new ShareDelegate(this));
    setHeaderHidden(false);
    setTextElideMode(Qt::ElideMiddle);
    header()->setStretchLastSection(false);
    connect(this, &QTreeView::clicked, this, [open](const QModelIndex& index) { open(index.row()); });
    addRowAction("Open", Qt::Key_Return, open);
}

void RowsList::setRows(std::size_t count, CellAt cellAt) {
    model_->setRows(count, std::move(cellAt));
    fitColumns();
}

void RowsList::resizeEvent(QResizeEvent* event) {
    ListView::resizeEvent(event);
    fitColumns();
}

void RowsList::fitColumns() {
    constexpr int kLeastNameWidth = 120;
    int left = viewport()->width();
    for (int place = 1; place < header()->count(); ++place) {
        resizeColumnToContents(place);
        setColumnWidth(place, std::max(columnWidth(place), viewport()->width() / 7));
        left -= columnWidth(place);
    }
    setColumnWidth(0, std::max(left, kLeastNameWidth));
}

} // namespace h5prism::ui
