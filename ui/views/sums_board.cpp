#include "ui/views/sums_board.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr int kLeastHeightWithLine = 270;

} // namespace

void SumsBoard::setPanels(std::vector<QWidget*> panels, QWidget* line) {
    panels_ = std::move(panels);
    line_ = line;
    lineWanted_ = false;
    arrange();
}

void SumsBoard::insistOnLine() {
    lineWanted_ = true;
    arrange();
}

void SumsBoard::arrange() {
    if (panels_.empty()) return;
    const bool withLine = !lineLeftOut_ && (lineWanted_ || height() >= kLeastHeightWithLine);
    line_->setVisible(withLine);
    const bool inRow = panels_.size() < 3 || width() * 5 > height() * 6;
    const int columns = inRow ? static_cast<int>(panels_.size()) : 2;
    const int across = width() / columns;
    int top = columns == 3 ? std::min(across + 40, height() * 2 / 3) : height() / 2;
    if (inRow && !withLine) top = lineLeftOut_ && columns == 3 ? std::min(across + 60, height()) : height();
    const int margin = inRow && !withLine ? (height() - top) / 2 : 0;
    for (int i = 0; i < std::ssize(panels_); ++i)
        panels_[i]->setGeometry(i % columns * across, margin + i / columns * top, across, top);
    const int left = inRow ? 0 : across;
    line_->setGeometry(left, top, width() - left, height() - top);
}

} // namespace h5prism::ui
