#include "engine/ops/reduce/cpu_folding.hpp"

#include "engine/ops/reduce/missing_counts.hpp"

#include <algorithm>
#include <cfenv>

namespace h5prism::ops {
namespace {

constexpr std::size_t kBandLocks = 509;

} // namespace

CpuFolding::CpuFolding(Totals& totals, const Reading& reading, std::uint64_t memory)
    : totals_(totals),
      missing_(totals.isSecondPass() ? nullptr : totals.missing_),
      division_(totals.folds_.empty() || reading.smallest.size() == 0
                    ? Division{reading.smallest, reading.smallest}
                    : divide(reading, totals.folds_, memory)),
      values_(targetsAmong(totals.states_)),
      flags_(missing_ != nullptr ? targetsAmong(missing_->states()) : Targets()),
      bandLocks_(division_.bands ? kBandLocks : 0) {}

CpuFolding::Targets CpuFolding::targetsAmong(std::vector<States>& totals) const {
    Targets targets;
    for (std::size_t i = 0; i < totals.size(); ++i) {
        const bool isLocked = division_.bands && division_.bands->fold == i;
        const bool isShared = !isLocked && boxesPerResult(division_.batches, totals[i].fold()) > 1;
        (isShared ? targets.shared : targets.exclusive).push_back(&totals[i]);
    }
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

void CpuFolding::Targets::add(const Box& batch, const Box& box, const ConstTensor& tensor,
                              Partial::Side& side) const {
    if (side.all.empty()) {
        for (std::size_t i = 0; i < shared.size(); ++i) {
            if (i == side.own.size()) side.own.emplace_back(shared[i]->fold(), shared[i]->rule(), batch);
            side.own[i].moveTo(batch);
            side.own[i].clear();
        }
        side.all = exclusive;
        for (States& own : side.own) side.all.push_back(&own);
    }
    States::addToAll(side.all, box, tensor);
}

void CpuFolding::Targets::merge(Partial::Side& side,
                                const std::function<void(States&, const States&)>& mergeOne) const {
    for (std::size_t i = 0; i < shared.size() && !side.all.empty(); ++i) mergeOne(*shared[i], side.own[i]);
    side.all.clear();
}

void CpuFolding::add(const TileLoop::Step& step, const ConstTensor& values,
                     const std::optional<ConstTensor>& flags, Partial& partial) {
    if (!division_.bands) return addBox(step.batch, step.tile, values, flags, partial);
    const std::size_t axis = division_.bands->axis;
    const std::uint64_t length = division_.bands->length;
    Box band = wholeBox(step.tile.extents);
    for (std::uint64_t& done = band.origin[axis]; done < step.tile.extents[axis];
         done += band.extents[axis]) {
        const std::uint64_t start = step.tile.origin[axis] + done;
        band.extents[axis] = std::min(length - start % length, step.tile.extents[axis] - done);
        const std::scoped_lock lock(bandLocks_[start / length % kBandLocks]);
        addBox(step.batch, placeWithin(step.tile, band), values.sliced(band),
               flags ? std::optional(flags->sliced(band)) : std::nullopt, partial);
    }
}

void CpuFolding::addBox(const Box& batch, const Box& box, const ConstTensor& values,
                        const std::optional<ConstTensor>& flags, Partial& partial) {
    values_.add(batch, box, values, partial.values);
    noteOverflow();
    if (!flags || missing_ == nullptr) return;
    missing_->start();
    flags_.add(batch, box, *flags, partial.flags);
}

void CpuFolding::merge(Partial& partial) {
    values_.merge(partial.values, [this](States& total, const States& own) { totals_.merge(total, own); });
    flags_.merge(partial.flags, &States::merge);
    noteOverflow();
}

// The flag may also be left from earlier work on this thread, which costs no more than a look at the totals.
void CpuFolding::noteOverflow() {
    if (std::fetestexcept(FE_OVERFLOW) == 0) return;
    totals_.mayHaveOverflowed_ = true;
    std::feclearexcept(FE_OVERFLOW);
}

} // namespace h5prism::ops
