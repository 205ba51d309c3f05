#include "ui/views/shapes/shape_curve.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace h5prism::ui {

void ShapeCurve::setValues(std::vector<double> values, std::uint64_t first) {
    values_ = std::move(values);
    first_ = first;
    refit();
}

void ShapeCurve::refit() {
    // The first query names what is in sight, and how many pixels there are for it.
    const Cut cut{{}, {{first_, values_.size()}}};
    const std::vector<PictureQuery> wanted = queries(cut, Layer::Overview);
    if (wanted.empty()) return exhibit(Layer::Overview, {});
    const Box& box = wanted[0].box;
    const std::uint64_t step = divideUp(box.extents[0], std::max<std::uint64_t>(wanted[0].pixels[0], 1));
    Picture picture{box, {step}};
    std::vector<double> highs(picture.cells()[0], -HUGE_VAL);
    picture.lows.assign(highs.size(), HUGE_VAL);
    picture.marks.resize(highs.size());
    for (std::uint64_t i = 0; i < box.extents[0]; ++i) {
        const double value = values_[box.origin[0] - first_ + i];
        const std::size_t cell = i / step;
        picture.marks[cell] |= std::isnan(value) ? HasMissing : markOf(value);
        if (step > 1 && !std::isfinite(value)) continue;
        highs[cell] = std::max(highs[cell], value);
        picture.lows[cell] = std::min(picture.lows[cell], value);
    }
    picture.values.resize(highs.size() * sizeof(double));
    std::memcpy(picture.values.data(), highs.data(), picture.values.size());
    exhibit(Layer::Overview, {{{}, cut, {picture}}});
}

QString ShapeCurve::describe(QPointF pixel) const {
    const Ruler& along = ruler(X);
    const std::uint64_t index = along.nearestIndex(toPosition(X, pixel.x()));
    if (index - first_ >= values_.size()) return {};
    const double value = values_[index - first_];
    const QString place = along.axis == kDistanceAxis
                              ? along.name + ' ' +
                                    numberText(along.coordinate(static_cast<double>(index)), 7) + ' ' +
                                    along.units
                              : QString("index %1     ").arg(index) + along.readout(index);
    return (std::isnan(value) ? "no value" : "mean " + numberText(value, 9) + ' ' + ruler(Y).units)
               .trimmed() +
           "     " + place.trimmed();
}

} // namespace h5prism::ui
