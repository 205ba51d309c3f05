#include "engine/datasets/views/cut_values.hpp"

#include "engine/core/engine.hpp"
#include "engine/stream/array_internals.hpp"

#include <algorithm>

namespace h5prism::datasets {
namespace {

constexpr std::uint64_t kWidestCell = 16;
constexpr std::uint64_t kMostHeldBytes = 512U << 20;

} // namespace

CutValues::CutValues(const stream::Array& source, const Cut& cut, const Job& job)
    : input_(source.sliced(cut.selection).withExactIntegers()),
      computed_(input_),
      valueBytes_(byteSize(source.valueType())),
      skipNan_(cut.skipNan),
      device_(job.settings.device),
      mostHeldCells_(stream::Pass(job).valuesPerLoneTile(kWidestCell, kMostHeldBytes)) {
    const bool takesPart =
        isComplex(input_.dtype()) || (cut.part == ComplexPart::Abs && !isUnsigned(input_.dtype()));
    if (takesPart && cut.partFirst && !cut.folds.empty()) {
        partBeforeReducing_ = cut.part;
        input_ = input_.withPart(cut.part);
    } else if (takesPart) {
        part_ = cut.part;
    }
    std::size_t axis = 0;
    for (std::size_t sourceAxis = 0; sourceAxis < cut.selection.size(); ++sourceAxis) {
        if (cut.selection[sourceAxis].dropped) continue;
        const auto found = std::ranges::find(cut.folds, sourceAxis, &ReducedAxis::axis);
        if (found != cut.folds.end()) reductions_.push_back({axis, found->op});
        ++axis;
    }
    if (reductions_.empty()) return;
    reduce(IntegerSums::Exact);
    if (const std::string known = key(); !known.empty()) held_ = engine().cache().find<HeldReduction>(known);
}

// The last axis goes first, and neighbours with one operation go together.
void CutValues::reduce(IntegerSums sums) {
    computed_ = input_;
    for (auto last = reductions_.rbegin(); last != reductions_.rend();) {
        const ReduceOp op = last->op;
        Axes axes;
        for (; last != reductions_.rend() && last->op == op; ++last) axes.push_back(last->axis);
        computed_ = reduced(computed_, std::move(axes), {op, skipNan_}, sums, mostHeldCells_ / 4);
    }
}

CutValues CutValues::rounded() const {
    CutValues other = *this;
    other.reduce(IntegerSums::Rounded);
    return other;
}

std::string CutValues::key() const {
    const std::string ofValues = stream::keyOf(computed_);
    return ofValues.empty() ? "" : ofValues + '\n' + (device_ ? device_->name() : "auto");
}

bool CutValues::canBeHeld() const {
    const auto differs = [this](const ReducedAxis& other) { return other.op != reductions_.front().op; };
    return !reductions_.empty() && std::ranges::none_of(reductions_, differs) &&
           elementCount(extents()) <= mostHeldCells_;
}

void CutValues::remember() const {
    if (const std::string known = key(); !known.empty())
        engine().cache().keep(known, held_, {.bytes = held_->values.bytes(), .files = input_.origin().files});
}

stream::TilePlan CutValues::planFor(const Box& box, std::vector<Hole>* holes) const {
    return {.inputs = {values()},
            .box = box,
            .visits = stream::Visits::Many,
            .scratchBytes = stream::bytesPerValue(sizeof(double)),
            .holes = holes};
}

stream::TilePlan CutValues::joiningPlanFor(const Box& box, std::vector<Hole>* holes) const {
    stream::TilePlan plan = planFor(box, holes);
    plan.isUniform = [array = values()](const Box& region) { return stream::isUniform(array, region); };
    return plan;
}

} // namespace h5prism::datasets
