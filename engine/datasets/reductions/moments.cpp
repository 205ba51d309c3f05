#include "engine/ops/reduce/moments.hpp"

#include "engine/core/ranks.hpp"
#include "engine/datasets/reductions/reductions.hpp"
#include "engine/device/copy.hpp"
#include "engine/ops/reduce/division.hpp"
#include "engine/ops/reduce/stripes.hpp"
#include "engine/stream/array_internals.hpp"

#include <algorithm>
#include <atomic>

namespace h5prism::datasets {
namespace {

using stream::PassTile;

/// As many values as a core takes at once from a tile that all cores share.
constexpr std::uint64_t kPieceValues = 1U << 17;

/// Whether few of the small boxes are written, and they lie far apart. Each makes a whole large box count as
/// written, so with the large ones most of the time would go into fill values.
bool areScattered(const Tiling& small, const Tiling& large, const TileLoop::IsUniform& isUniform) {
    if (small.size() == large.size()) return false;
    const Box whole = wholeBox(small.extents());
    const std::uint64_t values = elementCount(whole.extents);
    const auto writtenIn = [&](const Tiling& boxes) {
        return values - TileLoop(boxes, {}, whole, isUniform).uniformValues();
    };
    const std::uint64_t inSmall = writtenIn(small);
    return inSmall <= values / 4 && 2 * inSmall < writtenIn(large);
}

std::uint64_t countMissingOnGpu(const ConstTensor& values, const ops::Context& context) {
    const ops::Fold all(values.dtype(), values.extents(), allAxes(values.extents().size()), {});
    ops::Moments present(all, ReduceOp::Count);
    present.start(wholeBox(values.extents()));
    present.takeOnGpu(values, true, false, context);
    return values.descriptor.size() - present.finish().values<std::int64_t>()[0];
}

class MomentJob {
public:
    MomentJob(const Summation& sum, const stream::Pass& pass)
        : sum_(sum), pass_(pass), smallest_(stream::smallestTiles(sum.array)) {
        const stream::Array& array = sum.array;
        for (const Axes& axes : sum.axisSets)
            folds_.emplace_back(isComplex(array.dtype()) ? DType::Complex128 : DType::Float64,
                                array.extents(), axes, ops::ReductionOptions());
        for (const ops::Fold& fold : folds_) totals_.emplace_back(fold, sum.options.op);
        for (unsigned i = 0; i < availableThreads(); ++i)
            makers_.emplace_back(array.marksMissing(), sum.options.skipNan);
    }

    std::vector<SumResult> run() && {
        const stream::Array& array = sum_.array;
        const auto start = [&] {
            for (ops::Moments& totals : totals_) totals.start(wholeBox(array.extents()));
        };
        if (smallest_.size() == 0) {
            start();
            return results();
        }
        const auto isUniform = [&](const Box& box) {
            pass_.job().throwIfStopped();
            return stream::isUniform(array, box);
        };
        stream::TilePlan plan{.inputs = {array},
                              .isUniform = isUniform,
                              .visits = sum_.repeated ? stream::Visits::Many : stream::Visits::One,
                              .onStart = start};
        for (const ops::Fold& fold : folds_)
            plan.heldBytes += elementCount(fold.resultExtents) * fold.parts() * ops::Moments::kBytesEach;
        if (sum_.onPartial) plan.onPause = [&] { sum_.onPartial(results()); };
        const auto hasLargeFrames = [&](const ops::Fold& fold) {
            return ops::boxesPerResult(smallest_, fold) > 1 &&
                   elementCount(fold.project(wholeBox(smallest_.tileExtents())).extents) >= kPieceValues;
        };
        const auto framed = std::ranges::find_if(folds_, hasLargeFrames);
        if (pass_.device().isGpu()) addOnGpu(plan);
        else if (framed != folds_.end()) addFrames(plan, *framed);
        else addBatches(plan);
        return results();
    }

private:
    void addUniform(PassTile& tile, ops::Moments& moments, bool isFirst) {
        const HostTensor value = device::copyToHost(tile.read());
        const ops::Terms terms = makers_[tile.worker()].view(value.view());
        moments.addRepeated(tile.box(), terms);
        if (isFirst) missing_ += terms.missing * tile.repeats();
    }

    /// Calls `add(tile, momentsOf)` for each tile, where `momentsOf(fold)` gives what to add it to. A batch
    /// has its own moments for the cells that other batches add to as well.
    template <class Add>
    void foldBatches(stream::TilePlan plan, const Add& add) {
        using Partial = std::vector<ops::Moments>;
        const auto isShared = [&](std::size_t i) {
            return ops::boxesPerResult(*plan.batches, folds_[i]) > 1;
        };
        ops::Stripes<ops::Moments> stripes(totals_, plan.partialBytes);
        plan.isShared = true;
        plan.mailings = {&stripes.mailing()};
        pass_.fold<Partial>(
            plan,
            [&](PassTile& tile, Partial& partial) {
                const auto momentsOf = [&](std::size_t i) -> ops::Moments& {
                    if (i == partial.size()) partial.emplace_back(folds_[i], sum_.options.op);
                    if (!isShared(i)) return totals_[i];
                    if (tile.step().startsBatch) partial[i].start(tile.step().batch);
                    return partial[i];
                };
                if (!tile.step().isUniform) return add(tile, momentsOf);
                for (std::size_t i = 0; i < folds_.size(); ++i) addUniform(tile, momentsOf(i), i == 0);
            },
            [&](const Partial& partial) {
                for (std::size_t i = 0; i < folds_.size(); ++i) {
                    if (isShared(i)) stripes.merge(totals_[i], partial[i]);
                }
            });
        combineRanks();
    }

    /// Each tile is a batch.
    void addOnGpu(stream::TilePlan plan) {
        const std::uint64_t stateBytes = plan.heldBytes;
        plan.heldBytes *= 2; // A tile's moments are on the host until they are merged.
        plan.scratchBytes = [&](const Extents& tile) {
            std::uint64_t bytes = elementCount(tile); // The kernels' workspace.
            for (const ops::Fold& fold : folds_)
                bytes += elementCount(fold.project(wholeBox(tile)).extents) * fold.parts() *
                         ops::Moments::kBytesEach;
            return bytes;
        };
        ops::Stripes<ops::Moments> stripes(totals_, stateBytes);
        plan.isShared = true;
        plan.mailings = {&stripes.mailing()};
        const ops::Context& context = ops::Context::shared(pass_.device());
        const bool marksMissing = sum_.array.marksMissing();
        pass_.forEachTile(plan, [&](PassTile& tile) {
            const bool isUniform = tile.step().isUniform;
            for (ops::Moments& totals : totals_) {
                if (!isUniform && tile.box() == totals.input() && !ranks::areTogether()) {
                    totals.takeOnGpu(tile.view(), marksMissing, sum_.options.skipNan, context);
                    continue;
                }
                ops::Moments partial = totals.alikeOver(tile.box());
                if (isUniform) addUniform(tile, partial, &totals == totals_.data());
                else partial.takeOnGpu(tile.view(), marksMissing, sum_.options.skipNan, context);
                stripes.merge(totals, partial);
            }
            if (marksMissing && !isUniform) missing_ += countMissingOnGpu(tile.view(), context);
        });
        combineRanks();
    }

    void combineRanks() {
        for (ops::Moments& totals : totals_) totals.combineRanks();
        missing_ = ranks::sumOverAll("which values are missing", missing_);
    }

    /// Each core reads its own tiles.
    void addBatches(stream::TilePlan plan) {
        // Updating a moment costs as much as adding several values, so tiles are twice the size of a sum's.
        ops::Reading reading{smallest_, divideUp(stream::readCostPerValue(sum_.array), 2)};
        const ops::Division withLong = ops::divide(reading, folds_, pass_.memory() / 3);
        reading.allowsLongBatches = false;
        const ops::Division withShort = ops::divide(reading, folds_, pass_.memory() / 3);
        const ops::Division& division =
            areScattered(withShort.batches, withLong.batches, plan.isUniform) ? withShort : withLong;
        plan.tiles = division.tiles;
        plan.batches = division.batches;
        plan.partialBytes = division.partialBytes * 3;
        plan.scratchBytes = stream::bytesPerValue(folds_[0].parts() * sizeof(double));
        foldBatches(plan, [&](PassTile& tile, const auto& momentsOf) {
            const ops::Terms terms = makers_[tile.worker()].view(tile.view());
            missing_ += terms.missing;
            for (std::size_t i = 0; i < folds_.size(); ++i) momentsOf(i).add(tile.box(), terms);
        });
    }

    /// The moments of a large frame take many times its memory, so a core has none of its own. All cores
    /// decode some frames, and then share out the cells. A batch is a stack of frames, for one rank.
    void addFrames(stream::TilePlan plan, const ops::Fold& framed) {
        constexpr std::uint64_t kFramesInTile = 16;
        constexpr std::uint64_t kFramesInBatch = 256;
        const auto stacked = [&](Tiling boxes, std::uint64_t frames, std::uint64_t mostValues) {
            for (std::size_t axis = framed.reduced.size(); axis-- > 0;) {
                while (framed.reduced[axis] && boxes.counts()[axis] > 1 &&
                       termsPerCell(boxes.tileExtents(), framed) < frames &&
                       elementCount(boxes.tileExtents()) <= mostValues / 2)
                    boxes = boxes.doubled(axis);
            }
            return boxes;
        };
        plan.tiles = stacked(smallest_, kFramesInTile,
                             pass_.valuesPerLoneTile(byteSize(sum_.array.dtype()), 256U << 20));
        plan.fetch = stream::Fetch::ByAllCores;
        plan.inOrder = true;
        const Tiling stacks = stacked(*plan.tiles, kFramesInBatch, UINT64_MAX);
        if (areScattered(*plan.tiles, stacks, plan.isUniform)) return addScatteredFrames(plan);
        plan.batches = stacks;
        for (const ops::Fold& fold : folds_) {
            if (ops::boxesPerResult(*plan.batches, fold) == 1) continue;
            const Box cells = fold.project(wholeBox(plan.batches->tileExtents()));
            plan.partialBytes += elementCount(cells.extents) * fold.parts() * ops::Moments::kBytesEach;
        }
        foldBatches(plan, [&](PassTile& tile, const auto& momentsOf) {
            for (std::size_t i = 0; i < folds_.size(); ++i)
                addByCells(tile.box(), tile.view(), i, momentsOf(i));
        });
    }

    /// Without stacks, so every rank reads all that is written.
    void addScatteredFrames(const stream::TilePlan& plan) {
        pass_.forEachTile(plan, [&](PassTile& tile) {
            for (std::size_t i = 0; i < folds_.size(); ++i) {
                if (tile.step().isUniform) addUniform(tile, totals_[i], i == 0);
                else addByCells(tile.box(), tile.view(), i, totals_[i]);
            }
        });
    }

    void addByCells(const Box& box, const ConstTensor& values, std::size_t fold, ops::Moments& moments) {
        const Tiling columns =
            tilesOfCells(box.extents, folds_[fold],
                         std::max<std::uint64_t>(kPieceValues / termsPerCell(box.extents, folds_[fold]), 1));
        parallelFor(columns.size(), availableThreads(), [&](std::uint64_t index, unsigned worker) {
            const Box column = columns[index];
            const Tiling pieces = tileInRows(column.extents, kPieceValues);
            for (std::uint64_t i = 0; i < pieces.size(); ++i) {
                const Box piece = placeWithin(column, pieces[i]);
                const ops::Terms terms = makers_[worker].view(values.sliced(piece));
                moments.add(placeWithin(box, piece), terms);
                if (fold == 0) missing_ += terms.missing;
            }
        });
    }

    [[nodiscard]] std::vector<SumResult> results() const {
        const bool marksEmpty =
            sum_.array.marksMissing() && sum_.options.op != ReduceOp::Count && smallest_.size() != 0;
        std::vector<SumResult> all;
        all.reserve(totals_.size());
        for (const ops::Moments& totals : totals_)
            all.push_back(
                {totals.finish(), marksEmpty ? totals.emptyCells() : std::vector<std::uint8_t>(), missing_});
        return all;
    }

    const Summation& sum_;
    const stream::Pass& pass_;
    Tiling smallest_;
    std::vector<ops::Fold> folds_;
    std::vector<ops::Moments> totals_;
    std::vector<ops::TermMaker> makers_; ///< One for each worker.
    std::atomic<std::uint64_t> missing_ = 0;
};

} // namespace

std::vector<SumResult> momentsTogether(const Summation& sum, const stream::Pass& pass) {
    return MomentJob(sum, pass).run();
}

} // namespace h5prism::datasets
