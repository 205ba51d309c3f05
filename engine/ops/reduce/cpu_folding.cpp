#include "engine/ops/reduce/cpu_folding.hpp"

#include "engine/ops/reduce/missing_counts.hpp"

#include <algorithm>
#include <cfenv>

namespace h5prism::ops {

CpuFolding::CpuFolding(Totals& totals, const Tiling& smallest, std::uint64_t valueBytes, std::uint64_t memory)
    : totals_(totals),
      missing_(totals.isSecondPass() ? nullptr : totals.missing_),
      division_(totals.folds_.empty() || smallest.size() == 0
                    ? Division{smallest, smallest}
                    : divide(smallest, std::max(byteSize(totals.input_), valueBytes), totals.folds_, memory)),
      values_(targetsAmong(totals.states_)),
      flags_(missing_ != nullptr ? targetsAmong(missing_->states()) : Targets()) {}

CpuFolding::Targets CpuFolding::targetsAmong(std::vector<States>& totals) const {
    Targets targets;
    for (States& states : totals)
        (boxesPerResult(division_.batches, states.fold()) > 1 ? targets.shared : targets.exclusive)
            .push_back(&states);
    return targets;
}

std::uint64_t CpuFolding::partialBytes() const {
    return division_.partialBytes * (missing_ != nullptr ? 2 : 1);
}

void CpuFolding::start() {
    totals_.clearOnce();
    for (States* const states : values_.shared) {
        if (boxesPerResult(division_.batches, states->fold()) > kManyMerges) states->compensate();
    }
}

void CpuFolding::Targets::add(const TileLoop::Step& step, const ConstTensor& tile,
                              Partial::Side& side) const {
    if (side.all.empty()) {
        for (std::size_t i = 0; i < shared.size(); ++i) {
            if (i == side.own.size()) side.own.emplace_back(shared[i]->fold(), shared[i]->rule(), step.batch);
            side.own[i].moveTo(step.batch);
            side.own[i].clear();
        }
        side.all = exclusive;
        for (States& own : side.own) side.all.push_back(&own);
    }
    States::addToAll(side.all, step.tile, tile);
}

void CpuFolding::Targets::merge(Partial::Side& side) const {
    for (std::size_t i = 0; i < shared.size() && !side.all.empty(); ++i) shared[i]->merge(side.own[i]);
    side.all.clear();
}

void CpuFolding::add(const TileLoop::Step& step, const ConstTensor& values,
                     const std::optional<ConstTensor>& flags, Partial& partial) {
    values_.add(step, values, partial.values);
    noteOverflow();
    if (!flags || missing_ == nullptr) return;
    missing_->start();
    flags_.add(step, *flags, partial.flags);
}

void CpuFolding::merge(Partial& partial) {
    values_.merge(partial.values);
    flags_.merge(partial.flags);
    noteOverflow();
}

// The flag may also be left from earlier work on this thread, which costs no more than a look at the totals.
void CpuFolding::noteOverflow() {
    if (std::fetestexcept(FE_OVERFLOW) == 0) return;
    totals_.mayHaveOverflowed_ = true;
    std::feclearexcept(FE_OVERFLOW);
}

} // namespace h5prism::ops
