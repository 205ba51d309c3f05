#include "engine/ops/elementwise/step.hpp"

#include "engine/core/error.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace h5prism::ops::elementwise {
namespace {

template <class T>
Step constant(T value, Lane lane) {
    Step::Node node{.lane = lane};
    std::memcpy(node.value, &value, sizeof value);
    return Step(std::move(node));
}

template <class T>
T valueOf(const Step& step) {
    T value;
    std::memcpy(&value, step->value, sizeof value);
    return value;
}

} // namespace

Step::Step(Node node) {
    if (node.operands.empty() || !std::ranges::all_of(node.operands, &Step::isConstant)) {
        node_ = std::make_shared<const Node>(std::move(node));
    } else if (node.op == Op::Unless) {
        if (node.operands[1].integer() != 0) throw Error(Status::ValueOutOfRange, node.problem);
        node_ = node.operands[0].node_;
    } else {
        std::array<const void*, 3> values{};
        std::ranges::transform(node.operands, values.begin(), [](const Step& step) { return step->value; });
        Node folded{.lane = node.lane};
        kernelFor(node.op, node.operands[0]->lane, node.lane, node.narrow)(folded.value, values[0], values[1],
                                                                           values[2], 1);
        node_ = std::make_shared<const Node>(std::move(folded));
    }
}

Step Step::load(std::shared_ptr<const Input> input, bool isImaginary) {
    const Lane lane = laneOf(partType(input->dtype));
    return Step({.op = Op::Load, .lane = lane, .input = std::move(input), .isImaginary = isImaginary});
}

Step Step::ofInteger(Int128 value, Lane lane) { return constant(value, Lane::Int128).in(lane); }

Step Step::ofFloat(double value, Lane lane) { return constant(value, Lane::Float64).in(lane); }

Int128 Step::integer() const { return valueOf<Int128>(in(Lane::Int128)); }

double Step::number() const { return valueOf<double>(in(Lane::Float64)); }

Step Step::in(Lane lane) const { return lane == node_->lane ? *this : Step({Op::Convert, lane, {*this}}); }

Step Step::narrowed(DType smallFloat) const {
    return Step(
        {.op = Op::Narrow, .lane = Lane::Float32, .operands = {in(Lane::Float64)}, .narrow = smallFloat});
}

Step Step::unless(const Step& isBad, std::string problem) const {
    return Step(
        {.op = Op::Unless, .lane = node_->lane, .operands = {*this, isBad}, .problem = std::move(problem)});
}

Step apply(Op op, const Step& a, const Step& b) {
    if (b && b->lane != a->lane) throw Error(Status::Internal, "The operands of a step differ in type");
    const bool givesTruth = (op >= Op::Less && op <= Op::NotEqual) || op == Op::IsMissing;
    return Step({op, givesTruth ? Lane::Int32 : a->lane, b ? std::vector{a, b} : std::vector{a}});
}

Step select(const Step& condition, const Step& ifTrue, const Step& ifFalse) {
    return Step({Op::Select, ifTrue->lane, {ifTrue, ifFalse.in(ifTrue->lane), condition}});
}

Step either(const Step& a, const Step& b) {
    if (!a || a.node() == b.node()) return b;
    return b ? apply(Op::Or, a, b) : a;
}

Step negated(const Step& truth) { return apply(Op::Xor, truth, truth.like(1)); }

} // namespace h5prism::ops::elementwise
