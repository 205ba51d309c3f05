#pragma once

#include <QBoxLayout>

#include <vector>

namespace h5prism::ui {

/// A row that goes on in further lines where it is too narrow for its widgets. Only those with a stretch
/// shrink first. What follows a spacer stays together, and at the right.
class WrappingRow : public QHBoxLayout {
public:
    using QHBoxLayout::QHBoxLayout;

    [[nodiscard]] QSize minimumSize() const override;
    [[nodiscard]] bool hasHeightForWidth() const override { return true; }
    [[nodiscard]] int heightForWidth(int width) const override;
    [[nodiscard]] int minimumHeightForWidth(int width) const override { return heightForWidth(width); }
    void setGeometry(const QRect& rect) override;

private:
    /// The numbers of the items that show, line by line.
    [[nodiscard]] std::vector<std::vector<int>> linesFor(int width) const;
    /// The least room for an item. It includes the gap after it.
    [[nodiscard]] int widthOf(int item) const;
    void place(const std::vector<int>& line, QRect room);
    [[nodiscard]] int lineHeight() const;
};

} // namespace h5prism::ui
