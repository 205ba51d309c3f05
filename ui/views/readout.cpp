#include "ui/views/readout.hpp"

#include "engine/protocol/browse.hpp"
#include "ui/widgets/text.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ui {

QString rangeText(const Range& range) {
    return QString("%1:%2").arg(range.start).arg(range.start + range.count);
}

QString placeText(const Subject& subject, AxisOrder order, const Cut& cut, const Spot& spot) {
    const bool isSubject = cut.source == subject.source;
    QStringList parts;
    for (std::size_t axis = 0; axis < cut.selection.size(); ++axis) {
        const Range& range = cut.selection[axis];
        const auto fold = std::ranges::find(cut.folds, axis, &ReducedAxis::axis);
        const bool whole = isSubject && range.count == subject.extents()[axis];
        const QString span = whole ? ":" : rangeText(range);
        if (fold != cut.folds.end()) parts << toText(reduceOpName(fold->op)) + (whole ? "" : " " + span);
        else if (range.dropped) parts << QString::number(range.start);
        else parts << (spot.contains(axis) ? QString::number(spot.at(axis)) : span);
    }
    return "[" + order.listed(parts).join(", ") + "]";
}

QString readoutText(const Subject& subject, AxisOrder order, const Reading& reading, const Canvas& canvas,
                    Scale scale) {
    Spot spot = reading.spot;
    // Several values are the channels of one pixel.
    std::erase_if(
        spot, [&](const auto& at) { return reading.channels > 1 && !canvas.spotAt({}).contains(at.first); });
    QString text = reading.name + placeText(subject, order, reading.cut, spot);
    if (!reading.problem.isEmpty()) return text + "  " + reading.problem;
    // A part that was taken before reducing has left no complex value to show.
    if (reading.cut.partFirst) text += "  " + toText(reading.cut.formula(subject.holdsComplex()));
    text += " = " + reading.value;
    const bool isAngle = reading.cut.partFirst && reading.cut.part == ComplexPart::Phase;
    const std::string units = isAngle ? "rad" : subject.description->meaning.units;
    const bool unitHolds = std::ranges::all_of(reading.cut.folds, [&](const ReducedAxis& fold) {
        return keepsUnit(fold.op, !subject.description->meaning.calendar.empty());
    });
    if (!units.empty() && unitHolds && !reading.missing && reading.cut.source == subject.source)
        text += " " + oneLine(units);
    if (reading.part && reading.cut.part == ComplexPart::Phase)
        text += "     phase " + numberText(*reading.part) + " rad";
    if (reading.part && reading.cut.part == ComplexPart::Abs) {
        const Warp decibels{Warp{scale}.isDecibel() ? scale : Scale::Decibel};
        text += "     magnitude " + numberText(*reading.part) + " (" +
                numberText(decibels.position(*reading.part), 4) + " " + decibels.decibelName() + ")";
    }
    for (const Canvas::Side side : {Canvas::X, Canvas::Y}) {
        const Ruler& ruler = canvas.ruler(side);
        if (ruler.axis && spot.contains(*ruler.axis)) text += "     " + ruler.readout(spot.at(*ruler.axis));
    }
    return (text.trimmed() + "     " + reading.remark).trimmed();
}

QString formulaText(const Cut& cut, bool isComplex) {
    const bool isPlain = cut.folds.empty() && !isComplex && cut.part != ComplexPart::Abs;
    return isPlain ? QString() : toText(cut.formula(isComplex));
}

} // namespace h5prism::ui
