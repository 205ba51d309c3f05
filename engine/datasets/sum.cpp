#include "engine/datasets/sum.hpp"

#include "engine/core/progress_meter.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/datasets/masked_result.hpp"
#include "engine/datasets/placement.hpp"
#include "engine/ops/convert/convert.hpp"
#include "engine/ops/reduce/missing_counts.hpp"
#include "engine/ops/reduce/totals.hpp"
#include "engine/stream/resident.hpp"
#include "engine/stream/tile_reader.hpp"
#include "engine/stream/traverse.hpp"

#include <algorithm>
#include <cstring>

namespace h5prism::datasets {
namespace {

using Result = ops::Totals::Result;

/// The counts of a cell's missing values, those of the others, and whether any is left.
constexpr std::uint64_t kCountBytesPerResult = 3 * sizeof(double) + 1;

std::uint64_t extraBytesPerResult(const stream::Array& array, const ops::Fold& fold) {
    return fold.extraBytesPerResult() + (array.marksMissing() ? kCountBytesPerResult : 0);
}

Sums described(std::vector<Result> results, const stream::Array& array, const SumOptions& options,
               Device device) {
    Sums sums{.device = device, .missing = results.empty() ? 0 : results.front().missing};
    sums.notes = array.notes(sums.missing);
    const DType planned = ops::reducedType(array.dtype(), options.op);
    if (std::ranges::any_of(results,
                            [planned](const Result& result) { return result.values.dtype() != planned; })) {
        sums.notes.push_back("A sum does not fit " + std::string(dtypeName(planned)) +
                             ", so its result is rounded to float64.");
    }
    // A minimum or a maximum is one of the values, so their own mark is free.
    const stream::Array marked = array.withExactIntegers();
    const bool keepsMark =
        (options.op == ReduceOp::Min || options.op == ReduceOp::Max) && marked.dtype() == planned;
    for (Result& result : results) {
        sums.missingMarks.push_back(
            markCells(result.values, result.empty, keepsMark ? marked.missingMark() : std::nullopt));
        sums.results.push_back(std::move(result.values));
    }
    return sums;
}

/// One pass over an array.
class Summation {
public:
    Summation(const stream::Array& array, const SumOptions& options, const Job& job, Device device)
        : array_(array),
          options_(options),
          job_(job),
          device_(device),
          missing_(array.marksMissing()
                       ? std::make_unique<ops::MissingCounts>(array.extents(), options.axisSets)
                       : nullptr),
          totals_(array.dtype(), array.extents(), options.axisSets, {options.op, options.skipNan},
                  missing_.get()) {}

    std::vector<Result> run(std::uint64_t memory) && {
        if (const auto mask = array_.fixedMask(job_)) missing_->setFixedMask(*mask);
        do {
            if (device_.isGpu()) addOnGpu(memory);
            else addOnCpu(memory);
        } while (totals_.needsSecondPass());
        return totals_.finish(true);
    }

private:
    void addOnCpu(std::uint64_t memory) {
        array_.requireReadable();
        const std::size_t elementBytes = byteSize(array_.dtype());
        ProgressMeter progress(job_, array_.bytes());
        stream::Readers readers(array_, job_, options_.repeated ? stream::Visits::Many : stream::Visits::One);
        totals_.add(
            {.grain = array_.runs(),
             .view =
                 [&](const Box& box, unsigned worker) {
                     ConstTensor values = readers[worker].view(box);
                     progress.add(values.descriptor.size() * elementBytes);
                     return values;
                 },
             .isUniform = [&](const Box& box) { return array_.isUnwritten(box); },
             .workers = [&](std::uint64_t bytes) { return stream::affordableReaders(array_, job_, bytes); },
             .budget = memory,
             .onPause = options_.onPartial ? [this] { showPartial(); } : std::function<void()>(),
             .weight = array_.readCostPerValue(),
             .missing = [&](unsigned worker) { return readers[worker].missing(); }});
        array_.requireUnchanged();
    }

    void addOnGpu(std::uint64_t memory) {
        const ops::Context& context = contextFor(device_);
        const Box whole = wholeBox(array_.extents());
        if (const auto held =
                options_.repeated ? findOnGpu(array_, device_, stream::Match::Within) : std::nullopt) {
            return totals_.add(whole, held->values, context, held->missing);
        }
        stream::forEachMaskedPanel(array_, device_, panelBytes(memory), job_,
                                   [&](const Box& box, const stream::ResidentTensor& panel) {
                                       totals_.add(box, panel.values, context, panel.missing);
                                       if (options_.onPartial && box != whole) showPartial();
                                   });
    }

    /// Leaves room for a panel's states and workspace.
    [[nodiscard]] std::uint64_t panelBytes(std::uint64_t memory) const {
        constexpr double kWorkspaceShare = 0.25;
        constexpr double kStateBytes = 16;
        const std::uint64_t valueBytes = byteSize(array_.dtype()) + (missing_ ? 1 : 0);
        const auto share = [&](std::uint64_t bytes) {
            const Extents panel = array_.grain().joinedInRows(bytes / byteSize(array_.dtype())).tileExtents();
            double total = (1 + kWorkspaceShare) * static_cast<double>(elementCount(panel) * valueBytes);
            for (const Axes& axes : options_.axisSets)
                total += kStateBytes * static_cast<double>(elementCount(ops::reducedExtents(panel, axes)));
            return total / static_cast<double>(memory);
        };
        std::uint64_t bytes = std::min(memory, array_.bytes());
        while (bytes > 1024 && share(bytes) > 1) bytes = bytes / 4 * 3;
        return bytes;
    }

    void showPartial() { options_.onPartial(described(totals_.finish(false), array_, options_, device_)); }

    const stream::Array& array_;
    const SumOptions& options_;
    const Job& job_;
    Device device_;
    std::unique_ptr<ops::MissingCounts> missing_;
    ops::Totals totals_;
};

/// Pieces of the array that each give a part of the result, with running states that fit the budget.
Tiling piecesFor(const stream::Array& array, const ops::Fold& fold, std::uint64_t budget) {
    Tiling pieces = array.grain();
    std::uint64_t terms = 1;
    for (std::size_t axis = 0; axis < fold.reduced.size(); ++axis) {
        while (fold.reduced[axis] && pieces.counts()[axis] > 1) pieces = pieces.doubled(axis);
        terms *= fold.reduced[axis] ? array.extents()[axis] : 1;
    }
    return pieces.joinedInRows(budget / extraBytesPerResult(array, fold) * terms);
}

Result sumInPieces(const stream::Array& array, const SumOptions& options, const Job& job, Device device,
                   std::uint64_t memory) {
    const ops::Fold fold(array.dtype(), array.extents(), options.axisSets[0], {options.op, options.skipNan});
    const Tiling pieces = piecesFor(array, fold, job.hostBudget() / 8);
    HostTensor result(fold.resultType, fold.resultExtents);
    std::memset(result.view().data, 0, result.bytes().size());
    std::vector<std::uint8_t> empty;
    std::uint64_t missing = 0;
    ProgressMeter progress(job, array.bytes());
    Job quiet = job.quiet();
    quiet.settings.keepResident = false;
    for (std::uint64_t index = 0; index < pieces.size(); ++index) {
        const stream::Array piece = array.sliced(selectBox(pieces[index]));
        const Result ofPiece = std::move(Summation(piece, options, quiet, device).run(memory)[0]);
        const HostTensor& part = ofPiece.values;
        if (part.dtype() != result.dtype() && part.dtype() == DType::Float64) {
            HostTensor rounded(DType::Float64, result.extents());
            ops::convert(rounded.view(), result.view());
            result = std::move(rounded);
        }
        const Tensor place = result.view().sliced(fold.project(pieces[index]));
        if (part.dtype() == result.dtype()) copyOnHost(place, part.view());
        else ops::convert(place, part.view());
        missing += ofPiece.missing;
        if (!ofPiece.empty.empty()) {
            empty.resize(elementCount(fold.resultExtents));
            const Tensor all{TensorDescriptor::rowMajor(DType::UInt8, fold.resultExtents), empty.data()};
            copyOnHost(all.sliced(fold.project(pieces[index])),
                       {TensorDescriptor::rowMajor(DType::UInt8, part.extents()), ofPiece.empty.data()});
        }
        progress.add(piece.bytes());
    }
    return {std::move(result), std::move(empty), missing};
}

/// A result whose running states would break the budget gets a pass of its own, piece by piece.
std::vector<Result> sumWithinBudget(const stream::Array& array, const SumOptions& options, const Job& job,
                                    Device device, std::uint64_t memory) {
    std::vector<Result> results(options.axisSets.size());
    std::vector<Result*> places;
    SumOptions together = options;
    together.axisSets.clear();
    for (std::size_t i = 0; i < results.size(); ++i) {
        const Axes& axes = options.axisSets[i];
        const ops::Fold fold(array.dtype(), array.extents(), axes, {options.op, options.skipNan});
        const std::uint64_t extraBytes =
            checkedProduct(elementCount(fold.resultExtents), extraBytesPerResult(array, fold));
        if (extraBytes > job.hostBudget() / 8 && array.bytes() != 0) {
            results[i] = sumInPieces(array, {{axes}, options.op, options.skipNan}, job, device, memory);
            together.onPartial = {};
        } else {
            together.axisSets.push_back(axes);
            places.push_back(&results[i]);
        }
    }
    if (places.empty()) return results;
    std::vector<Result> rest = Summation(array, together, job, device).run(memory);
    for (std::size_t i = 0; i < rest.size(); ++i) *places[i] = std::move(rest[i]);
    return results;
}

} // namespace

std::vector<Axes> eachAxis(std::size_t rank) {
    std::vector<Axes> sets(rank);
    for (std::size_t axis = 0; axis < rank; ++axis) sets[axis] = {axis};
    return sets;
}

stream::Array summedValues(const stream::Array& array, ReduceOp op, bool skipNan) {
    using stream::MissingAs;
    if (skipNan && !isInteger(array.valueType())) return array.withNeutral(MissingAs::SkippedNan);
    if (op == ReduceOp::Min) return array.withNeutral(MissingAs::Highest);
    return array.withNeutral(op == ReduceOp::Max ? MissingAs::Lowest : MissingAs::Zero);
}

Sums sum(const stream::Array& given, const SumOptions& options, const Job& job) {
    const stream::Array array = summedValues(given, options.op, options.skipNan);
    Sums sums;
    runOnBestDevice(
        {.inputs = {array}, .repeated = options.repeated}, job, [&](Device device, std::uint64_t memory) {
            sums = described(sumWithinBudget(array, options, job, device, memory), array, options, device);
        });
    return sums;
}

} // namespace h5prism::datasets
