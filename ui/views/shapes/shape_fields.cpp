#include "ui/views/shapes/shape_fields.hpp"

#include "ui/views/shapes/shape_overlay.hpp"
#include "ui/widgets/controls.hpp"

#include <QBoxLayout>
#include <QDoubleSpinBox>

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

constexpr double kFarthestCentre = 1e9;

/// Shows no more digits than its number has.
class NumberField : public QDoubleSpinBox {
public:
    NumberField() {
        setLocale(QLocale::c());
        setButtonSymbols(NoButtons);
        setKeyboardTracking(false);
        setAlignment(Qt::AlignRight);
        setFixedWidth(fontMetrics().horizontalAdvance("0000.00") + 14);
    }

protected:
    [[nodiscard]] QString textFromValue(double value) const override {
        return QString::number(value, 'f', QLocale::FloatingPointShortest);
    }
};

void setField(QDoubleSpinBox& field, double value, Interval range, int decimals) {
    const QSignalBlocker quiet(field);
    field.setDecimals(decimals);
    field.setRange(range.low, range.high);
    field.setValue(value);
}

} // namespace

ShapeFields::ShapeFields(QBoxLayout& row, std::function<void(const ImageShape&)> onEdited)
    : onEdited_(std::move(onEdited)),
      from_(addGroup(row, "From", 2)),
      to_(addGroup(row, "To", 2)),
      radius_(addGroup(row, "Radius", 1)),
      width_(addGroup(row, "Width", 1)) {
    width_.widget->setToolTip("How many elements across the line are averaged");
}

ShapeFields::Group ShapeFields::addGroup(QBoxLayout& row, const QString& name, std::size_t count) {
    Group group{new QWidget, caption(name), {}};
    QBoxLayout* layout = ui::row(group.widget, 0, 4);
    layout->addWidget(group.caption);
    for (std::size_t side = 0; side < count; ++side) {
        QDoubleSpinBox* field = group.fields.emplace_back(new NumberField);
        setName(*field, count == 1 ? name : name + ' ' + "XY"[side]);
        if (count > 1) field->setToolTip(QString("The index along ") + "XY"[side]);
        QObject::connect(field, &QDoubleSpinBox::valueChanged, field, [this] { readFields(); });
        layout->addWidget(field);
    }
    row.addWidget(group.widget);
    return group;
}

void ShapeFields::show(const ImageShape& shape, const ImageSpacings& spacings, const QString& distanceUnit) {
    shape_ = shape;
    spacings_ = spacings;
    const bool isRadial = shape.kind == ShapeKind::Radial;
    const int decimals = shape.isRegion() ? 0 : 3;
    for (const std::size_t side : Canvas::kSides) {
        const Interval inside{0, static_cast<double>(spacings[side].extent - 1)};
        setField(*from_.fields[side], shape.from[side],
                 isRadial ? Interval{-kFarthestCentre, kFarthestCentre} : inside, decimals);
        setField(*to_.fields[side], shape.to[side], inside, decimals);
        setName(*from_.fields[side], QString(isRadial ? "Centre " : "From ") + "XY"[side]);
    }
    const double ring = std::min(spacings[0].step, spacings[1].step);
    setField(*radius_.fields[0], lengthOf(shape, spacings), {0, kFarthestCentre * ring},
             std::max(2 - static_cast<int>(std::floor(std::log10(ring))), 0));
    radius_.fields[0]->setSingleStep(ring);
    setField(*width_.fields[0], shape.width, {1, ImageShape::kMostWidth}, 0);
    from_.caption->setText(isRadial ? "Centre" : "From");
    radius_.caption->setText(distanceUnit.isEmpty() ? "Radius" : "Radius (" + distanceUnit + ')');
    to_.widget->setVisible(!isRadial);
    radius_.widget->setVisible(isRadial);
    width_.widget->setVisible(shape.kind == ShapeKind::Line);
}

void ShapeFields::readFields() {
    const std::array from{from_.fields[0]->value(), from_.fields[1]->value()};
    if (shape_.kind == ShapeKind::Radial)
        return onEdited_(circleAround(from, radius_.fields[0]->value(), spacings_));
    onEdited_(
        {shape_.kind, from, {to_.fields[0]->value(), to_.fields[1]->value()}, width_.fields[0]->value()});
}

} // namespace h5prism::ui
