#include "ui/views/volume/volume_board.hpp"

#include <algorithm>

namespace h5prism::ui {
namespace {

constexpr int kEditorHeight = 64;
constexpr int kSliceBarWidth = 72;
/// A smaller slice gives the room of its rulers to its picture.
constexpr int kLeastSliceWithRulers = 185;
constexpr int kLeastSliceSide = 80;

} // namespace

VolumeBoard::VolumeBoard(ImageCanvas* scene, QWidget* editor, const std::array<ImageCanvas*, 3>& slices)
    : scene_(scene), editor_(editor), slices_(slices) {
    for (QWidget* part : std::initializer_list<QWidget*>{scene, editor, slices[0], slices[1], slices[2]})
        part->setParent(this);
}

void VolumeBoard::setParts(bool editor, bool sliceBars) {
    withEditor_ = editor;
    withSliceBars_ = sliceBars;
    arrange();
}

void VolumeBoard::arrange() {
    const int bar = withSliceBars_ ? kSliceBarWidth : 0;
    const bool isLow = width() > height() && height() < 3 * kLeastSliceSide;
    const bool inColumn = !isLow && width() > height() * 11 / 10 + 2 * bar;
    QSize slice(width() / 3, std::min(width() / 3 + 8, height() / 3));
    if (inColumn) slice = {std::min(height() / 3 + bar + 8, width() * 2 / 5), height() / 3};
    // A low board has all four side by side.
    if (isLow) slice = {width() / 5, height()};
    const QSize main = inColumn ? QSize(width() - slice.width(), height())
                       : isLow  ? QSize(width() - 3 * slice.width(), height())
                                : QSize(width(), height() - slice.height());
    const QPoint first = inColumn || isLow ? QPoint(main.width(), 0) : QPoint(0, main.height());
    for (int i = 0; i < 3; ++i) {
        slices_[i]->setGeometry(
            {first + (inColumn ? QPoint(0, slice.height()) : QPoint(slice.width(), 0)) * i, slice});
        slices_[i]->setRulersShown(std::min(slice.width() - bar, slice.height()) >= kLeastSliceWithRulers);
        slices_[i]->setBarShown(withSliceBars_ && slice.width() - bar >= kLeastSliceSide);
    }
    const int editorHeight = withEditor_ && main.height() >= 3 * kEditorHeight ? kEditorHeight : 0;
    scene_->setGeometry(0, 0, main.width(), main.height() - editorHeight);
    editor_->setGeometry(0, main.height() - editorHeight, main.width(), editorHeight);
    editor_->setVisible(editorHeight > 0);
    // The editor has the colours and their values too.
    scene_->setBarShown(editorHeight == 0);
}

} // namespace h5prism::ui
