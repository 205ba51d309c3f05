#pragma once

#include <QBrush>
#include <QFont>
#include <QPen>
#include <QRectF>

#include <optional>
#include <vector>

class QPainter;

namespace h5prism::ui {

/// What a colour or a line on a canvas stands for.
struct LegendKey {
    QBrush brush;
    QString text;
    /// Shows a piece of line in place of a square.
    std::optional<QPen> pen{};
};

/// For a title over text in `font`.
[[nodiscard]] QFont titleFont(QFont font);

/// A canvas's title, its remark and its keys, flowed into lines. Keys with no room are counted at the end.
class Legend {
public:
    Legend() = default;
    Legend(const QString& title, const QString& remark, const std::vector<LegendKey>& keys, const QFont& font,
           double width, int mostLines);

    /// Empty if there is nothing to show.
    [[nodiscard]] QSizeF size() const { return size_; }
    void paint(QPainter& painter, QPointF corner) const;

private:
    struct Item {
        LegendKey key; ///< Without a brush or a pen, it is only text.
        QRectF place;
        bool isTitle = false;
    };

    QFont font_;
    std::vector<Item> items_;
    QSizeF size_{0, 0};
};

} // namespace h5prism::ui
