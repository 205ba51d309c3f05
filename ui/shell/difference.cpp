#include "ui/shell/difference.hpp"

#include "engine/protocol/browse.hpp"
#include "engine/protocol/scales.hpp"
#include "ui/session/log_model.hpp"
#include "ui/widgets/text.hpp"

#include <algorithm>
#include <cmath>

namespace h5prism::ui {
namespace {

/// Coordinates may differ by a hundredth of a step, because one set may be stored in single precision.
bool haveSameCoordinates(const Graduation& a, const Graduation& b) {
    if (a.values.empty()) return b.values.empty();
    const double step = std::abs(a.values.back() - a.values.front()) / static_cast<double>(a.extent);
    const auto shift = static_cast<double>(a.origin() - b.origin());
    return std::ranges::equal(a.values, b.values, [=](double first, double second) {
        return !(std::abs(first - second + shift) > step / 100);
    });
}

bool areOtherUnits(const std::string& a, const std::string& b) { return !a.empty() && !b.empty() && a != b; }

} // namespace

DifferenceCheck::DifferenceCheck(Session& session, const Source& a, const Source& b, Listener listener)
    : session_(session),
      a_(session.withChoices(a)),
      b_(session.withChoices(b)),
      listener_(std::move(listener)) {
    lookUp(a_);
}

void DifferenceCheck::lookUp(const Source& source) {
    ticket_ = session_.engine().send(
        protocol::DescribeRequest{source}, [this, source](Outcome<protocol::Description> outcome) {
            if (!outcome) return listener_.onFailure(outcome.failure, source);
            operands_.push_back({source, std::make_shared<protocol::Description>(std::move(*outcome.reply))});
            if (operands_.size() == 1) lookUp(b_);
            else checkOperands();
        });
}

void DifferenceCheck::checkOperands() {
    const Subject& a = operands_[0];
    const Subject& b = operands_[1];
    if (!a.dtype() || !b.dtype())
        return listener_.onFailure({Status::UnsupportedDatatype,
                                    "Only numbers have a difference. Compare lists how other values differ."},
                                   a_);
    if (a.extents() != b.extents()) {
        const AxisOrder order = session_.axisOrder();
        const QString shapes = order.shapeText(a.extents()) + " and " + order.shapeText(b.extents());
        return listener_.onFailure(
            {Status::TensorMismatch, "There is no difference of the shapes " + shapes.toStdString()}, a_);
    }
    if (areOtherUnits(a.description->meaning.units, b.description->meaning.units)) unlike_ << "units";
    checkAxis(0);
}

void DifferenceCheck::checkAxis(std::size_t axis) {
    const std::vector<AxisInfo>& ofA = operands_[0].description->meaning.axes;
    const std::vector<AxisInfo>& ofB = operands_[1].description->meaning.axes;
    if (axis >= std::min(ofA.size(), ofB.size())) return pass();
    if (!ofA[axis].scale || !ofB[axis].scale) return checkAxis(axis + 1);
    const QString name =
        ofA[axis].name.empty() ? session_.axisOrder().axisName(axis, ofA.size()) : oneLine(ofA[axis].name);
    const bool otherUnits = areOtherUnits(ofA[axis].units, ofB[axis].units);
    const protocol::GraduationRequest next{ofB[axis]};
    ticket_ = session_.engine().send(
        protocol::GraduationRequest{ofA[axis]}, [=, this](const Outcome<Graduation>& a) {
            ticket_ = session_.engine().send(next, [=, this](const Outcome<Graduation>& b) {
                if (otherUnits || (a && b && !haveSameCoordinates(*a.reply, *b.reply))) unlike_ << name;
                checkAxis(axis + 1);
            });
        });
}

void DifferenceCheck::pass() {
    if (!unlike_.isEmpty()) {
        session_.log().addOnce(LogLevel::Warning,
                               "'" + a_.text() + "' and '" + b_.text() + "' differ in " +
                                   unlike_.join(", ").toStdString() +
                                   ". Their difference pairs elements by index, and converts nothing",
                               Status::Ok);
    }
    listener_.onPassed();
}

} // namespace h5prism::ui
