#include "ui/tree/row_delegate.hpp"

#include "ui/theme/theme.hpp"

#include <QPainter>
#include <QStyledItemDelegate>
#include <QTreeView>

namespace h5prism::ui {
namespace {

class RowDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        constexpr int kIconAndGaps = 36;
        constexpr int kLeastRoom = 24;
        QStyleOptionViewItem name = option;
        initStyleOption(&name, index);
        const QRect room =
            option.rect.adjusted(kIconAndGaps + name.fontMetrics.horizontalAdvance(name.text), 0, -6, 0);
        if (room.width() < kLeastRoom) return;

        painter->save();
        painter->setFont(scaledFont(0.88));
        painter->setPen(colours().muted);
        const QFontMetrics metrics = painter->fontMetrics();
        const int last = index.model()->columnCount(index.parent()) - 1;
        QString details = index.siblingAtColumn(last).data().toString();
        for (int column = 1; column < last; ++column) {
            const QString longer =
                (details + "  " + index.siblingAtColumn(column).data().toString()).trimmed();
            if (metrics.horizontalAdvance(longer) > room.width()) break;
            details = longer;
        }
        painter->drawText(room, Qt::AlignRight | Qt::AlignVCenter,
                          metrics.elidedText(details, Qt::ElideMiddle, room.width()));
        painter->restore();
    }
};

} // namespace

void showDetailsBesideNames(QTreeView& view) {
    view.setItemDelegate(new RowDelegate(&view));
    view.setTextElideMode(Qt::ElideMiddle);
    view.setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    for (int column = 1; column < view.model()->columnCount(); ++column) view.hideColumn(column);
    view.setColumnWidth(0, 1); // As the last column in sight, it stretches.
}

} // namespace h5prism::ui
