#include "engine/datasets/summation.hpp"

#include "engine/core/ranks.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/datasets/reductions/reductions.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/ops/reduce/cpu_folding.hpp"
#include "engine/ops/reduce/missing_counts.hpp"
#include "engine/ops/reduce/moments.hpp"
#include "engine/stream/array_internals.hpp"

#include <cstring>

namespace h5prism::datasets {
namespace {

using stream::Pass;
using stream::PassTile;

/// What a cell's running state takes besides the cell itself.
std::uint64_t stateBytesPerCell(const Summation& sum, const ops::Fold& fold) {
    if (!isFold(sum.options.op)) return fold.parts() * ops::Moments::kBytesEach + 1;
    // The counts of its missing values, those of the others, and whether any is left.
    constexpr std::uint64_t kCountBytes = 3 * sizeof(double) + 1;
    return fold.extraBytesPerResult() + (sum.array.marksMissing() ? kCountBytes : 0);
}

void addOnCpu(const Summation& sum, stream::TilePlan plan, const Pass& pass, ops::Totals& totals) {
    using Partial = ops::CpuFolding::Partial;
    ops::CpuFolding folding(totals,
                            {stream::smallestTiles(sum.array), stream::readCostPerValue(sum.array),
                             stream::prefersBands(sum.array, plan.visits, pass.job())},
                            pass.memory());
    if (folding.division().tilesAreBands) {
        // At worst the reader holds a batch's chunks decoded.
        const std::uint64_t bytes =
            elementCount(folding.division().batches.tileExtents()) * stream::readCostPerValue(sum.array);
        plan.visits = stream::Visits::InBands;
        plan.scratchBytes = [bytes](const Extents&) { return bytes; };
    }
    plan.tiles = folding.division().tiles;
    plan.batches = folding.division().batches;
    plan.isUniform = [&](const Box& box) { return stream::isUnwritten(sum.array, box); };
    plan.partialBytes = folding.partialBytes();
    for (ranks::Mailing* mailing : plan.mailings) mailing->bytesPerBatch = folding.division().partialBytes;
    plan.onStart = [&] { folding.start(); };
    pass.fold<Partial>(
        plan,
        [&](PassTile& tile, Partial& partial) {
            const ConstTensor values = tile.view();
            folding.add(tile.step(), values, tile.missing(), partial);
        },
        [&](Partial& partial) { folding.merge(partial); });
}

void addOnGpu(const Summation& sum, stream::TilePlan plan, const Pass& pass, ops::Totals& totals) {
    plan.scratchBytes = [&](const Extents& tile) {
        constexpr std::uint64_t kStateBytes = 16;
        std::uint64_t bytes = elementCount(tile) * byteSize(sum.array.dtype()) / 4; // The kernels' workspace.
        for (const Axes& axes : sum.axisSets)
            bytes += kStateBytes * elementCount(ops::reducedExtents(tile, axes));
        return bytes;
    };
    // An array that fits stays whole, so that it can be resident.
    if (sum.array.bytes() > pass.memory())
        plan.isUniform = [&](const Box& box) { return stream::isUnwritten(sum.array, box); };
    const ops::Context& context = ops::Context::shared(pass.device());
    pass.forEachTile(plan, [&](PassTile& tile) {
        if (tile.step().isUniform) {
            stream::TileReader reader(sum.array, pass.job());
            const ConstTensor fill = reader.view(tile.box());
            return totals.add(tile.box(), fill, context, reader.missing());
        }
        const ConstTensor values = tile.view();
        totals.add(tile.box(), values, context, tile.missing());
    });
}

/// All the results from one trip through the array.
std::vector<SumResult> sumTogether(const Summation& sum, const Pass& pass) {
    if (!isFold(sum.options.op)) return momentsTogether(sum, pass);
    const stream::Array& array = sum.array;
    std::optional<ops::MissingCounts> missing;
    if (array.marksMissing()) missing.emplace(array.extents(), sum.axisSets);
    if (const auto mask = stream::fixedMaskOf(array, pass.job()); mask && missing)
        missing->setFixedMask(*mask);
    ops::Totals totals(array.dtype(), array.extents(), sum.axisSets, sum.options,
                       missing ? &*missing : nullptr);

    stream::TilePlan plan{.inputs = {array},
                          .visits = sum.repeated ? stream::Visits::Many : stream::Visits::One,
                          .heldBytes = totals.bytes(),
                          .isShared = true};
    if (sum.onPartial) plan.onPause = [&] { sum.onPartial(totals.finish(false)); };
    const auto addAll = [&](ranks::Mailing* mailing) {
        plan.mailings.assign(mailing != nullptr ? 1 : 0, mailing);
        (pass.device().isGpu() ? addOnGpu : addOnCpu)(sum, plan, pass, totals);
    };
    do totals.addAmongRanks(pass.device(), addAll);
    while (totals.needsSecondPass());
    return totals.finish(true);
}

void placeCells(SumResult& whole, const Box& cells, const SumResult& some) {
    if (some.values.dtype() != whole.values.dtype() && some.values.dtype() == DType::Float64) {
        HostTensor rounded(DType::Float64, whole.values.extents());
        ops::convert(rounded.view(), whole.values.view());
        whole.values = std::move(rounded);
    }
    const Tensor place = whole.values.view().sliced(cells);
    if (some.values.dtype() == place.dtype()) copyOnHost(place, some.values.view());
    else ops::convert(place, some.values.view());
    whole.missing += some.missing;
    if (some.empty.empty()) return;
    whole.empty.resize(elementCount(whole.values.extents()));
    const Tensor empty{TensorDescriptor::rowMajor(DType::UInt8, whole.values.extents()), whole.empty.data()};
    copyOnHost(empty.sliced(cells),
               {TensorDescriptor::rowMajor(DType::UInt8, cells.extents), some.empty.data()});
}

/// One result whose running states would not fit, some of its cells at a time.
SumResult sumByCells(const Summation& sum, const Axes& axes, const ops::Fold& fold, const Pass& pass) {
    SumResult whole{HostTensor(ops::reducedType(sum.array.dtype(), sum.options.op), fold.resultExtents)};
    std::memset(whole.values.view().data, 0, whole.values.bytes().size());
    Job quiet = pass.job().quiet();
    quiet.settings.keepResident = false;
    const stream::TilePlan plan{
        .tiles = tilesOfResult(sum.array, fold, pass.memoryForState() / stateBytesPerCell(sum, fold)),
        .inOrder = true,
        .heldBytes = pass.memoryForState(),
        .progressBytes = sum.array.bytes()};
    pass.forEachTile(plan, [&](PassTile& tile) {
        const Summation ofTile{sum.array.sliced(selectBox(tile.box())), {axes}, sum.options};
        placeCells(whole, fold.project(tile.box()), sumTogether(ofTile, pass.within(quiet))[0]);
    });
    return whole;
}

} // namespace

stream::Work Summation::work() const {
    const bool needsCpu = options.op == ReduceOp::Median || sumsSparseEntries(*this);
    return {.inputs = {array}, .repeated = repeated, .device = needsCpu ? Device::cpu() : DeviceChoice()};
}

std::vector<SumResult> Summation::run(const Pass& pass) const {
    static_cast<void>(ops::reducedType(array.dtype(), options.op)); // Refuses what complex values lack.
    if (auto ofEntries = sumSparseEntries(*this, pass)) return std::move(*ofEntries);
    std::vector<SumResult> results(axisSets.size());
    std::vector<SumResult*> places;
    Summation together = *this;
    together.axisSets.clear();
    for (std::size_t i = 0; i < results.size(); ++i) {
        const ops::Fold fold(array.dtype(), array.extents(), axisSets[i],
                             isFold(options.op) ? options : ops::ReductionOptions());
        const std::uint64_t stateBytes =
            checkedProduct(elementCount(fold.resultExtents), stateBytesPerCell(*this, fold));
        if (options.op == ReduceOp::Median) {
            results[i] = medians(*this, fold, pass);
        } else if (stateBytes > pass.memoryForState() && array.bytes() != 0) {
            results[i] = sumByCells(*this, axisSets[i], fold, pass);
            together.onPartial = {};
        } else {
            together.axisSets.push_back(axisSets[i]);
            places.push_back(&results[i]);
        }
    }
    if (places.empty()) return results;
    std::vector<SumResult> rest = sumTogether(together, pass);
    for (std::size_t i = 0; i < rest.size(); ++i) *places[i] = std::move(rest[i]);
    return results;
}

} // namespace h5prism::datasets
