#include "ui/views/colour_controls.hpp"

#include "ui/views/canvas/image_canvas.hpp"
#include "ui/views/range_picker.hpp"
#include "ui/widgets/controls.hpp"

#include <QBoxLayout>
#include <QComboBox>
#include <QDoubleSpinBox>
#include <QLineEdit>
#include <QPushButton>
#include <QScreen>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr std::array kParts{ComplexPart::Abs, ComplexPart::Phase, ComplexPart::Real, ComplexPart::Imag};

template <class Enum>
Enum chosen(const QComboBox* box) {
    return static_cast<Enum>(box->currentIndex());
}

} // namespace

ColourControls::ColourControls(std::vector<ImageCanvas*> canvases,
                               std::function<void(const ColourSettings&)> onChanged)
    : canvases_(std::move(canvases)), onChanged_(std::move(onChanged)) {
    const auto box = [this](const QString& name, const QStringList& choices,
                            const std::function<void(ColourSettings&)>& edit) {
        return choiceBox(name, choices, [this, edit] { change(edit); });
    };
    part_ = box("Part", {"Magnitude", "Phase", "Real", "Imaginary"}, [this](ColourSettings& settings) {
        settings.choosePart(kParts.at(chosen<std::size_t>(part_)));
    });
    map_ =
        box("Colour map", {}, [this](ColourSettings& settings) { settings.map = chosen<ColourMap>(map_); });
    scale_ = box("Scale",
                 {"Linear", "Log", "Symlog", Warp{Scale::Decibel}.decibelName(),
                  Warp{Scale::PowerDecibel}.decibelName()},
                 [this](ColourSettings& settings) { chooseScale(settings); });
    merge_ = box("Merge", {"Mean", "Max", "Min", "Nearest"},
                 [this](ColourSettings& settings) { settings.merge = chosen<Merge>(merge_); });
    merge_->setToolTip("What a pixel shows of the elements that it stands for");
    // Sums has an operation with the same choices, so this one needs its name in sight.
    merging_ = new QWidget;
    QBoxLayout* named = row(merging_);
    named->addWidget(caption("Merge"));
    named->addWidget(merge_);
    range_ =
        pushButton("Range", [this] { popUp(active_, range_->mapToGlobal(range_->rect().bottomLeft())); });
    map_->setIconSize({26, 12});
    for (const char* name : kColourMapNames) {
        const QImage swatch = paletteImage(paletteOf(static_cast<ColourMap>(map_->count())));
        map_->addItem(QPixmap::fromImage(swatch.scaled(map_->iconSize() * 3)), name);
    }
    range_->setIcon(icon(Icon::Statistics));
    range_->setToolTip("Set the range of the colours on a histogram");
    for (std::size_t image = 0; image < canvases_.size(); ++image) {
        canvases_[image]->onBarChosen = [this, image](QPoint at) { popUp(image, at); };
        canvases_[image]->onShaded = [this] {
            showRange();
            offerMerges();
        };
    }
}

void ColourControls::addTo(QBoxLayout& bar) {
    setParent(bar.parentWidget());
    for (QWidget* control : std::initializer_list<QWidget*>{part_, map_, scale_, range_, merging_})
        bar.addWidget(control);
    merging_->hide();
    makePopup();
}

void ColourControls::makePopup() {
    popup_ = new QFrame(range_, Qt::Popup);
    static_cast<QFrame*>(popup_)->setFrameShape(QFrame::StyledPanel);
    const auto chooseMode = [this] {
        change([this](ColourSettings& settings) { chooseRangeMode(settings); });
    };
    mode_ = choiceBox("Range mode", {"Automatic", "Percentile", "Manual"}, chooseMode);
    percent_ = new QDoubleSpinBox;
    setName(*percent_, "Percent");
    percent_->setToolTip("The share of the values left out at each end");
    percent_->setRange(0, 49);
    percent_->setSingleStep(0.5);
    percent_->setSuffix(" %");
    connect(percent_, &QDoubleSpinBox::valueChanged, this, chooseMode);
    picker_ = new RangePicker([this](Interval positions) {
        const Warp& warp = canvases_[active_]->shading().warp();
        setManual({warp.value(positions.low), warp.value(positions.high)});
    });
    const auto bound = [this](const char* name) {
        auto* edit = new QLineEdit;
        setName(*edit, name);
        connect(edit, &QLineEdit::editingFinished, this, [this, edit] {
            bool lowRead = false;
            bool highRead = false;
            const Warp unit{Warp{shown_.scale}.isDecibel() ? shown_.scale : Scale::Linear};
            const Interval typed{unit.value(low_->text().toDouble(&lowRead)),
                                 unit.value(high_->text().toDouble(&highRead))};
            if (edit->isModified() && lowRead && highRead && std::isfinite(typed.span()) && typed.span() != 0)
                setManual({std::min(typed.low, typed.high), std::max(typed.low, typed.high)});
            showRange();
        });
        return edit;
    };
    low_ = bound("Lowest value");
    high_ = bound("Highest value");
    QBoxLayout* modes = row();
    modes->addWidget(mode_, 1);
    modes->addWidget(percent_);
    QBoxLayout* bounds = row();
    bounds->addWidget(low_);
    bounds->addWidget(caption("to"));
    bounds->addWidget(high_);
    QBoxLayout* layout = column(popup_, 10, 8);
    layout->addLayout(modes);
    layout->addWidget(picker_);
    layout->addLayout(bounds);
}

void ColourControls::showSettings(const ColourSettings& settings, bool complex) {
    shown_ = settings;
    complex_ = complex;
    part_->setVisible(complex);
    part_->setCurrentIndex(static_cast<int>(std::ranges::find(kParts, shown_.complexPart) - kParts.begin()));
    map_->setCurrentIndex(static_cast<int>(shown_.map));
    scale_->setCurrentIndex(static_cast<int>(shown_.scale));
    merge_->setCurrentIndex(static_cast<int>(shown_.merge));
    for (std::size_t image = 0; image < canvases_.size(); ++image)
        canvases_[image]->setColouring(shown_.colouring(ranges_.at(image)));
    showRange();
}

void ColourControls::setColoursOffered(bool offered) {
    coloursOffered_ = offered;
    for (QWidget* control : std::initializer_list<QWidget*>{map_, scale_, range_})
        control->setVisible(offered);
    offerMerges();
}

void ColourControls::offerMerges() {
    merging_->setVisible(coloursOffered_ && mergeOffered_ &&
                         std::ranges::any_of(canvases_, &ImageCanvas::mergesPixels));
}

void ColourControls::change(const std::function<void(ColourSettings&)>& edit) {
    ColourSettings settings = shown_;
    edit(settings);
    showSettings(settings, complex_);
    onChanged_(settings);
}

void ColourControls::chooseScale(ColourSettings& settings) const {
    settings.scale = chosen<Scale>(scale_);
    if (complex_ && Warp{settings.scale}.isDecibel()) settings.choosePart(ComplexPart::Abs);
}

void ColourControls::chooseRangeMode(ColourSettings& settings) const {
    for (std::size_t image = 0; image < canvases_.size(); ++image) {
        // A manual range starts from the one in use.
        const Shading& now = canvases_[image]->shading();
        ColourRange& range = settings.ranges.at(ranges_.at(image));
        if (range.mode != RangeMode::Manual)
            range.manual = {now.warp().value(now.range().low), now.warp().value(now.range().high)};
        range.mode = chosen<RangeMode>(mode_);
        range.percent = percent_->value();
    }
}

void ColourControls::setManual(Interval values) {
    change([&](ColourSettings& settings) {
        settings.ranges.at(ranges_.at(active_)).mode = RangeMode::Manual;
        settings.ranges.at(ranges_.at(active_)).manual = values;
    });
}

void ColourControls::showRange() {
    if (!popup_->isVisible()) return;
    const Shading& shading = canvases_[active_]->shading();
    const ColourRange& range = shown_.ranges.at(ranges_.at(active_));
    const Warp unit = shading.warp().isDecibel() ? Warp() : shading.warp();
    picker_->setShading(shading);
    low_->setText(numberText(unit.value(shading.range().low), 7));
    high_->setText(numberText(unit.value(shading.range().high), 7));
    mode_->setCurrentIndex(static_cast<int>(range.mode));
    const QSignalBlocker quiet(percent_);
    if (percent_->value() != range.percent) percent_->setValue(range.percent);
    percent_->setEnabled(range.mode == RangeMode::Percentile);
}

void ColourControls::popUp(std::size_t image, QPoint at) {
    active_ = image;
    popup_->adjustSize();
    const QRect room = range_->screen()->availableGeometry();
    popup_->move(std::min(at.x(), room.right() - popup_->width()),
                 std::min(at.y() + 4, room.bottom() - popup_->height()));
    popup_->show();
    mode_->setFocus();
    showRange();
}

} // namespace h5prism::ui
