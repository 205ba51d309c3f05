#pragma once

#include "ui/views/canvas/shading.hpp"

#include <QObject>

#include <functional>

class QBoxLayout;
class QComboBox;
class QDoubleSpinBox;
class QLineEdit;
class QPushButton;

namespace h5prism::ui {

class RangePicker;
class ImageCanvas;

/// Shows and changes the colour settings of a view's images.
class ColourControls : public QObject {
public:
    /// `onChanged` gets what the user chose, which the controls and the images show by then.
    ColourControls(std::vector<ImageCanvas*> canvases, std::function<void(const ColourSettings&)> onChanged);

    /// Adds the controls one by one, so that a narrow bar can wrap between them. The bar's widget owns this.
    void addTo(QBoxLayout& bar);
    /// Sets the controls and colours the images.
    void showSettings(const ColourSettings& settings, bool complex);
    /// Which of the settings' ranges each image has. At first each has its own. Call `showSettings` after it.
    void setRanges(std::vector<std::size_t> ranges) { ranges_ = std::move(ranges); }
    /// For a view whose main picture the merge rule does not touch.
    void leaveOutMerge() { mergeOffered_ = false; }
    /// Without images, only the part can be chosen.
    void setColoursOffered(bool offered);

private:
    void makePopup();
    void change(const std::function<void(ColourSettings&)>& edit);
    void chooseScale(ColourSettings& settings) const;
    void chooseRangeMode(ColourSettings& settings) const;
    void setManual(Interval values);
    void showRange();
    void offerMerges();
    void popUp(std::size_t image, QPoint at);

    std::vector<ImageCanvas*> canvases_;
    std::vector<std::size_t> ranges_{0, 1, 2};
    std::size_t active_ = 0; ///< The image whose range the popup shows.
    std::function<void(const ColourSettings&)> onChanged_;
    ColourSettings shown_;
    bool complex_ = false;
    bool coloursOffered_ = true;
    bool mergeOffered_ = true;
    QComboBox* part_;
    QComboBox* map_;
    QComboBox* scale_;
    QComboBox* merge_;
    QWidget* merging_; ///< That box and its caption.
    QPushButton* range_;
    QWidget* popup_ = nullptr;
    QComboBox* mode_ = nullptr;
    QDoubleSpinBox* percent_ = nullptr;
    RangePicker* picker_ = nullptr;
    QLineEdit* low_ = nullptr;
    QLineEdit* high_ = nullptr;
};

} // namespace h5prism::ui
