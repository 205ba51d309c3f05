#pragma once

#include "ui/views/canvas/image_canvas.hpp"

namespace h5prism::ui {

/// Lays out the 3-D picture as large as it can be, with the opacity curve under it, and the three slices in
/// a column beside it or a row below.
class VolumeBoard : public QWidget {
public:
    VolumeBoard(ImageCanvas* scene, QWidget* editor, const std::array<ImageCanvas*, 3>& slices);

    /// `sliceBars` gives the slices colour bars of their own.
    void setParts(bool editor, bool sliceBars);
    /// Only a hint, as a pane may be lower still.
    [[nodiscard]] QSize minimumSizeHint() const override { return {0, 160}; }

protected:
    void resizeEvent(QResizeEvent* /*event*/) override { arrange(); }

private:
    void arrange();

    ImageCanvas* scene_;
    QWidget* editor_;
    std::array<ImageCanvas*, 3> slices_;
    bool withEditor_ = false;
    bool withSliceBars_ = false;
};

} // namespace h5prism::ui
