#include "engine/ops/reduce/totals.hpp"

#include "engine/ops/reduce/fold_to_host.hpp"
#include "engine/ops/reduce/missing_counts.hpp"
#include "engine/ops/reduce/stripes.hpp"

#include <algorithm>
#include <cfenv>

namespace h5prism::ops {
namespace {

/// Overwrites the states with the folds of their box's values, which lie on the context's GPU or on the host.
void foldInto(std::vector<States>& targets, const ConstTensor& values, const Context& context) {
    if (!values.device.isGpu()) {
        for (States& states : targets) {
            states.clear();
            states.add(states.input(), values);
        }
        return;
    }
    std::vector<HostStates> places;
    places.reserve(targets.size());
    for (const States& states : targets)
        places.push_back({{states.rule(), states.strides()}, {states.data(), states.bytes()}});
    foldToHost(places, values, context);
}

void addBox(std::vector<States>& totals, const Box& box, const ConstTensor& values, const Context& context,
            const std::function<void(States&, const States&)>& merge) {
    std::vector<States> partials;
    partials.reserve(totals.size());
    for (const States& states : totals) partials.emplace_back(states.fold(), states.rule(), box);
    foldInto(partials, values, context);
    for (std::size_t i = 0; i < partials.size(); ++i) merge(totals[i], partials[i]);
}

std::span<double> doublesOf(HostTensor& tensor) {
    return {static_cast<double*>(tensor.view().data), tensor.bytes().size() / sizeof(double)};
}

} // namespace

Totals::Totals(DType input, const Extents& extents, const std::vector<Axes>& axisSets,
               const ReductionOptions& options, MissingCounts* missing)
    : input_(input), whole_(wholeBox(extents)), isMean_(options.op == ReduceOp::Mean), missing_(missing) {
    folds_.reserve(axisSets.size());
    for (const Axes& axes : axisSets) folds_.emplace_back(input, extents, axes, options);
    makeStates();
}

void Totals::makeStates() {
    states_.clear();
    for (const Fold& fold : folds_) states_.emplace_back(fold, fold.rule, whole_);
    for (const Fold& fold : folds_) {
        if (fold.countRule) states_.emplace_back(fold, *fold.countRule, whole_);
    }
    started_ = false;
}

void Totals::clearOnce() {
    if (std::exchange(started_, true)) return;
    for (States& states : states_) states.clear();
}

void Totals::prepareForTilesOfGpu() {
    clearOnce();
    for (States& states : states_) {
        if (states.size() * kManyMerges < elementCount(whole_.extents) / kManyMerges) states.compensate();
    }
}

void Totals::merge(States& total, const States& partial) {
    if (stripes_ != nullptr) stripes_->merge(total, partial);
    else total.merge(partial);
}

std::uint64_t Totals::bytes() const {
    std::uint64_t bytes = 0;
    for (const States& states : states_) bytes += states.bytes();
    return bytes;
}

void Totals::add(const Box& box, const ConstTensor& values, const Context& context,
                 const std::optional<ConstTensor>& missing) {
    mayHaveOverflowed_ = true; // A GPU keeps no flag for it.
    if (!started_ && box == whole_) {
        foldInto(states_, values, context);
        started_ = true;
    } else {
        prepareForTilesOfGpu();
        addBox(states_, box, values, context, std::bind_front(&Totals::merge, this));
    }
    if (!missing || isSecondPass()) return;
    if (box == whole_) {
        foldInto(missing_->states(), *missing, context);
        missing_->startAsWritten();
    } else {
        missing_->start();
        addBox(missing_->states(), box, *missing, context, &States::merge);
    }
}

void Totals::addAmongRanks(Device device, const std::function<void(ranks::Mailing*)>& trip) {
    if (!ranks::areTogether() || folds_.empty()) return trip(nullptr);
    // A rank merges its stripes even if it gets no tile of its own.
    if (device.isGpu()) prepareForTilesOfGpu();
    Stripes<States> stripes(states_, bytes());
    // No order can change an integer, so each rank adds up its own.
    stripes_ = isInteger(folds_[0].rule.part) ? nullptr : &stripes;
    trip(stripes_ != nullptr ? &stripes.mailing() : nullptr);
    stripes_ = nullptr;

    clearOnce();
    for (States& states : states_) states.combineRanks();
    if (missing_ != nullptr && !isSecondPass()) missing_->combineRanks();
    const bool hasOverflowed = mayHaveOverflowed_ || std::fetestexcept(FE_OVERFLOW) != 0;
    mayHaveOverflowed_ = !ranks::isTrueOnAll("whether a sum has overflowed", !hasOverflowed);
}

bool Totals::needsSecondPass() {
    if (!isMean_ || partType(input_) != DType::Float64 || !mayHaveOverflowed_ || isSecondPass()) return false;
    const auto isFinite = [](const States& states) {
        return std::ranges::all_of(std::span(reinterpret_cast<const double*>(states.data()), states.size()),
                                   isFiniteMean);
    };
    if (std::ranges::all_of(states_, isFinite)) return false;
    firstPass_ = finish(false);
    for (Fold& fold : folds_) fold.rule.shrinks = true;
    makeStates();
    return true;
}

const double* Totals::countsOf(std::size_t fold) const {
    for (std::size_t i = folds_.size(); i < states_.size(); ++i) {
        if (&states_[i].fold() == &folds_[fold]) return reinterpret_cast<const double*>(states_[i].data());
    }
    return nullptr;
}

std::vector<Totals::Result> Totals::finish(bool isLast) {
    clearOnce();
    std::vector<Result> results(folds_.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
        MissingCounts::Cells cells = missing_ != nullptr ? missing_->cells(i, isMean_ && !folds_[i].countRule)
                                                         : MissingCounts::Cells();
        const double* const counts = cells.present ? cells.present->values<double>().data() : countsOf(i);
        results[i] = {isLast ? std::move(states_[i]).finishInPlace(counts) : states_[i].finish(counts),
                      std::move(cells.empty), cells.missing};
        if (!isSecondPass()) continue;
        const std::span<double> first = doublesOf(firstPass_[i].values);
        const std::span<double> second = doublesOf(results[i].values);
        std::ranges::transform(first, second, second.begin(), mendedMean);
    }
    return results;
}

std::vector<HostTensor> Totals::results() && {
    std::vector<HostTensor> tensors;
    for (Result& result : finish(true)) tensors.push_back(std::move(result.values));
    return tensors;
}

} // namespace h5prism::ops
