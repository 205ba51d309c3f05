#include "engine/ops/reduce/missing_counts.hpp"

#include "engine/core/parallel.hpp"
#include "engine/core/ranks.hpp"
#include "engine/core/strided_copy.hpp"

#include <algorithm>
#include <atomic>

namespace h5prism::ops {
namespace {

constexpr std::uint64_t kCellsAtOnce = 1U << 18;

} // namespace

MissingCounts::MissingCounts(const Extents& extents, const std::vector<Axes>& axisSets) : extents_(extents) {
    folds_.reserve(axisSets.size());
    for (const Axes& axes : axisSets) folds_.emplace_back(DType::UInt8, extents, axes, ReductionOptions());
    for (const Fold& fold : folds_) states_.emplace_back(fold, fold.rule, wholeBox(extents));
}

void MissingCounts::setFixedMask(const ConstTensor& mask) {
    fixedMask_ = mask;
    // It takes one core as long as a GPU needs for a few hundred frames, so it goes on beside the reduction.
    masked_ = std::async(mask.descriptor.size() < kCellsAtOnce ? std::launch::deferred : std::launch::async,
                         [this] {
                             std::vector<HostTensor> all;
                             all.reserve(folds_.size());
                             for (const Fold& fold : folds_) all.push_back(maskedIn(fold));
                             return all;
                         });
}

void MissingCounts::start() {
    std::call_once(starting_, [this] {
        for (States& states : states_) states.clear();
        started_ = true;
    });
}

void MissingCounts::startAsWritten() {
    std::call_once(starting_, [this] { started_ = true; });
}

void MissingCounts::combineRanks() {
    if (ranks::isTrueOnAll("which values are missing", !started_)) return;
    start();
    for (States& states : states_) states.combineRanks();
}

HostTensor MissingCounts::maskedIn(const Fold& fold) const {
    const Extents& frame = fixedMask_->extents();
    Axes axes;
    for (std::size_t axis = 0; axis < frame.size(); ++axis) {
        if (fold.reduced[extents_.size() - frame.size() + axis]) axes.push_back(axis);
    }
    if (axes.empty()) {
        HostTensor pixels(DType::UInt8, frame);
        copyOnHost(pixels.view(), *fixedMask_);
        return pixels;
    }
    const Fold inFrame(DType::UInt8, frame, axes, {});
    States sums(inFrame, inFrame.rule, wholeBox(frame));
    sums.clear();
    sums.add(wholeBox(frame), *fixedMask_);
    return std::move(sums).finishInPlace(nullptr);
}

MissingCounts::Cells MissingCounts::cells(std::size_t index, bool withPresent) const {
    Cells cells;
    if ((!started_ && !fixedMask_) || elementCount(extents_) == 0) return cells;
    const Fold& fold = folds_[index];
    const std::uint64_t size = elementCount(fold.resultExtents);
    const std::uint64_t terms = elementCount(extents_) / size;
    std::uint64_t frames = 1;
    for (std::size_t axis = 0; fixedMask_ && axis < extents_.size() - fixedMask_->extents().size(); ++axis)
        frames *= fold.reduced[axis] ? extents_[axis] : 1;

    const States& flagged = states_[index];
    const auto flaggedIn = [&](std::uint64_t cell) {
        if (flagged.rule().wide)
            return static_cast<std::uint64_t>(reinterpret_cast<const Int128*>(flagged.data())[cell]);
        return static_cast<std::uint64_t>(reinterpret_cast<const double*>(flagged.data())[cell]);
    };
    if (withPresent) cells.present.emplace(DType::Float64, fold.resultExtents);
    double* const present = withPresent ? cells.present->values<double>().data() : nullptr;
    cells.empty.resize(size);
    const auto count = [&]<class Count>(std::span<const Count> masked) {
        std::uint8_t* const empty = cells.empty.data();
        std::atomic<std::uint64_t> total = 0;
        parallelFor(
            divideUp(size, kCellsAtOnce), availableThreads(), [&](std::uint64_t tile, unsigned /*worker*/) {
                const std::uint64_t end = std::min(size, (tile + 1) * kCellsAtOnce);
                std::uint64_t pixel = tile * kCellsAtOnce % masked.size();
                std::uint64_t inTile = 0;
                for (std::uint64_t cell = tile * kCellsAtOnce; cell < end; ++cell) {
                    const std::uint64_t missing = masked[pixel] * frames + (started_ ? flaggedIn(cell) : 0);
                    if (present != nullptr) present[cell] = static_cast<double>(terms - missing);
                    empty[cell] = missing == terms ? 1 : 0;
                    inTile += missing;
                    if (++pixel == masked.size()) pixel = 0;
                }
                total += inTile;
            });
        cells.missing = total;
    };
    constexpr std::uint8_t kNone = 0;
    if (!fixedMask_) count(std::span(&kNone, 1));
    else if (const HostTensor& masked = masked_.get()[index]; masked.dtype() == DType::UInt64)
        count(masked.values<std::uint64_t>());
    else count(masked.values<std::uint8_t>());
    if (std::ranges::find(cells.empty, 1) == cells.empty.end()) cells.empty = {};
    return cells;
}

} // namespace h5prism::ops
