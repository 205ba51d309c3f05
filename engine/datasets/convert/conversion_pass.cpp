#include "engine/datasets/convert/conversion_pass.hpp"

#include "engine/core/host_memory.hpp"
#include "engine/core/log.hpp"
#include "engine/datasets/convert/largest_magnitude.hpp"
#include "engine/datasets/convert/tile_converter.hpp"
#include "engine/datasets/convert/wide_numbers.hpp"
#include "engine/ops/convert/layout.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/pass.hpp"

#include <algorithm>
#include <atomic>

namespace h5prism::datasets {
namespace {

// Each of these sizes counts a tile and its result together.
constexpr std::uint64_t kCachedTileBytes = 768 << 10; // It stays in a core's cache from reading to writing.
constexpr std::uint64_t kGpuTileBytes = 6 << 20;
// Only a large tile has long contiguous ranges in both files when the axes are reordered.
constexpr std::uint64_t kScatteredTileBytes = 24 << 20;

std::uint64_t elementBytes(const ConversionPlan& plan) {
    return byteSize(plan.array.dtype()) + byteSize(plan.target) +
           (plan.takesWideBits() ? plan.source->leaf.type->size + byteSize(plan.target) : 0);
}

/// How many values of a tile lie side by side in a contiguous result.
std::uint64_t longestWrite(const Tiling& tiles, const Axes& order) {
    const Extents tile = tiles.tileExtents();
    std::uint64_t values = 1;
    for (std::size_t at = order.size(); at-- > 0;) {
        values *= tile[order[at]];
        if (tiles.counts()[order[at]] > 1) break;
    }
    return values;
}

/// For a source whose chunks are costly to cut: tiles that hold whole chunks of it. Empty if those would be
/// too large, or would take longer to write than cutting the chunks takes.
std::optional<Tiling> tilesOfWholeChunks(const ConversionPlan& plan, const Tiling& ofResult,
                                         const stream::Pass& pass) {
    constexpr std::uint64_t kLargestTileBytes = 128 << 20;
    constexpr std::uint64_t kWantedWriteBytes = 64 << 10;
    constexpr std::uint64_t kShortestWriteBytes = 2 << 10;
    const stream::Origin::Costs& costs = plan.array.origin().costs;
    const std::uint64_t usual = pass.valuesPerTile(elementBytes(plan), kScatteredTileBytes);
    // Computing twice costs more than leaving some cores idle. Decoding twice does not.
    const std::uint64_t most = std::max(
        costs.computesWholeChunks ? pass.valuesPerTile(elementBytes(plan), kLargestTileBytes) : usual,
        costs.valuesPerParallelRead);
    const Tiling ofSource = plan.array.chunks();
    const Extents chunk = ofSource.tileExtents();
    if (elementCount(chunk) > most) return std::nullopt;

    if (elementCount(ofResult.cell()) != 1) {
        const Tiling tiles = ofResult.grownToSpan(chunk, most);
        const bool spans = std::ranges::equal(tiles.cell(), chunk, std::greater_equal());
        return spans || costs.computesWholeChunks ? std::optional(tiles.joinedInCubes(usual)) : std::nullopt;
    }
    // A contiguous result takes any box, but each of the box's rows costs a system call.
    const auto rowOf = [&](std::uint64_t bytes) {
        const Tiling rows =
            tileInRows(reordered(ofResult.extents(), plan.order), bytes / byteSize(plan.target));
        return reordered(rows.tileExtents(), inverseOrder(plan.order));
    };
    const Tiling tiles =
        ofSource.grownToSpan(rowOf(kShortestWriteBytes), most).grownToSpan(rowOf(kWantedWriteBytes), usual);
    const bool hasLongRows = longestWrite(tiles, plan.order) * byteSize(plan.target) >= kShortestWriteBytes;
    return hasLongRows || costs.computesWholeChunks ? std::optional(tiles) : std::nullopt;
}

/// Tiles are made of whole chunks of the result, and cut through few chunks and contiguous ranges of the
/// source.
Tiling chooseTiles(const ConversionPlan& plan, const hdf5::DatasetWriter* dataset, const stream::Pass& pass) {
    const auto elements = [&](std::uint64_t bytes) { return pass.valuesPerTile(elementBytes(plan), bytes); };
    if (dataset == nullptr) return plan.array.tiles();
    const Extents& extents = plan.array.extents();
    Tiling chunks(extents, reordered(dataset->chunks().cell(), inverseOrder(plan.order)));
    if (chunks.size() == 0) return chunks;

    const std::uint64_t cached = elements(pass.device().isGpu() ? kGpuTileBytes : kCachedTileBytes);
    Tiling inCache = chunks.joinedInRows(cached);
    if (stream::hasCostlyChunks(plan.array)) {
        // A slice may put the two grids out of step. Then chunks at a tile's edge are decoded again.
        if (plan.array.chunks().counts() == chunks.counts() && plan.array.chunks()[0] == chunks[0])
            return inCache;
        const std::optional<Tiling> whole = tilesOfWholeChunks(plan, chunks, pass);
        return whole ? whole->joinedInRows(cached) : chunks.joinedInCubes(elements(kScatteredTileBytes));
    }
    if (!dataset->layout().chunk.empty()) return chunks.joinedInRows(elements(kScatteredTileBytes / 2));
    if (std::ranges::is_sorted(plan.order)) return inCache;
    const auto result = TensorDescriptor::rowMajor(plan.array.dtype(), reordered(extents, plan.order))
                            .permuted(inverseOrder(plan.order));
    return {extents, ops::conversion::chooseTile({extents, rowMajorStrides(extents), result.strides()},
                                                 elements(kScatteredTileBytes))};
}

/// What one thread needs to convert tile after tile.
class TileWorker {
public:
    TileWorker(const ConversionPlan& plan, hdf5::DatasetWriter* dataset, Device device)
        : plan_(plan),
          dataset_(dataset),
          converter_(ops::Context::shared(device), plan.array.extents(), plan.target,
                     plan.takesWideBits() ? std::nullopt : plan.rules.part, plan.order) {
        if (plan.marks) marks_.emplace(*plan.marks, plan.array.extents());
        if (dataset == nullptr && plan.choosesMark())
            unused_.emplace(plan.target == DType::Bit ? DType::UInt8 : plan.target);
    }

    /// An unwritten region of any size is taken tile by tile, until one shows that the rest adds nothing.
    void takeUnwritten(stream::PassTile& region, const Tiling& tiles, std::atomic<bool>& doomed) {
        const Tiling inside = tiles.within(region.box());
        for (std::uint64_t index = 0; index < inside.size() && !skipsBlanks_; ++index) {
            take(placeWithin(region.box(), inside[index]), region.reader(), doomed);
            region.advance(1 / static_cast<double>(inside.size()));
        }
    }

    /// `doomed` is set once the conversion is sure to fail. The rest is then only counted.
    void take(const Box& box, stream::TileReader& reader, std::atomic<bool>& doomed) {
        const bool isBlank = stream::isUnwritten(plan_.array, box);
        if (isBlank && skipsBlanks_) return;
        const std::uint64_t faultsBefore = countFaults();
        const ConstTensor results = convert(box, reader);
        if (!plan_.rules.saturate && report().loss.clamped != 0) doomed = true;
        const bool needsWriting = dataset_ != nullptr &&
                                  !(isBlank && dataset_->layout().sparse && dataset_->holdsOnlyFill(results));
        if (needsWriting && !doomed) dataset_->write(reordered(box.origin, plan_.order), results);
        // All unwritten storage reads alike, so the next such tile has nothing to add.
        if (isBlank && !needsWriting && countFaults() == faultsBefore) skipsBlanks_ = true;
    }

    [[nodiscard]] PassReport report() const {
        PassReport report{converter_.loss(), marks_ ? marks_->tally() : TileMarks::MarkCounts{}};
        report.loss.merge(wideLoss_);
        report.firstConfused = firstConfused_;
        report.largestValue = largestValue_;
        return report;
    }
    [[nodiscard]] const std::optional<UnusedValues>& unused() const { return unused_; }

private:
    [[nodiscard]] std::uint64_t countFaults() const {
        const PassReport now = report();
        return now.loss.changed + now.marks.collisions;
    }

    ConstTensor convert(const Box& box, stream::TileReader& reader) {
        Tensor values = converter_.inbox(plan_.array.dtype(), box.extents);
        if (!plan_.takesWideBits() || marks_ || plan_.missingAfterwards) reader.readInto(box, values);
        values.descriptor = TensorDescriptor::rowMajor(plan_.readAs, box.extents);
        if (plan_.missingAfterwards) lookForConfusion(box, values);
        if (marks_) marks_->setAside(values);
        if (plan_.takesWideBits()) values = convertWideBits(box);
        const Tensor results = converter_.convert(box, values);
        if (plan_.mayLose())
            largestValue_ = std::max(largestValue_, largestMagnitude(plan_.rules.part ? results : values));
        if (unused_) unused_->add(results);
        if (marks_) marks_->restore(box, results, plan_.order);
        return results;
    }

    void lookForConfusion(const Box& box, const ConstTensor& stored) {
        const DType from = plan_.readAs;
        const DType to = partType(plan_.target);
        HostTensor rounded(to, box.extents);
        static_cast<void>(ops::convertAndReport(rounded.view(), stored));
        const auto* const before = static_cast<const std::byte*>(stored.data);
        const std::byte* const after = rounded.bytes().data();
        for (std::uint64_t index = 0, count = stored.descriptor.size(); index < count; ++index) {
            if (plan_.packing.excludes(numberAt(from, before + index * byteSize(from))) ==
                plan_.missingAfterwards->excludes(numberAt(to, after + index * byteSize(to))))
                continue;
            firstConfused_ = std::min(firstConfused_, indexInWhole(index, box, plan_.array.extents()));
            return;
        }
    }

    /// Converts into the target's type, so that only the axes remain to be reordered.
    Tensor convertWideBits(const Box& box) {
        const Tensor rounded =
            converter_.inbox(plan_.target == DType::Bit ? DType::UInt8 : plan_.target, box.extents);
        const hdf5::Values stored =
            hdf5::readValues(*plan_.source, compose(plan_.source->selection, selectBox(box)));
        LossReport loss =
            convertWide(stored, marks_ ? marks_->flags() : nullptr, plan_.target, plan_.rules.part, rounded);
        loss.place(box, plan_.array.extents());
        wideLoss_.merge(loss);
        return rounded;
    }

    const ConversionPlan& plan_;
    hdf5::DatasetWriter* dataset_;
    TileConverter converter_;
    std::optional<TileMarks> marks_;
    std::optional<UnusedValues> unused_;
    LossReport wideLoss_;
    std::uint64_t firstConfused_ = kNowhere;
    double largestValue_ = 0;
    bool skipsBlanks_ = false;
};

PassReport convertIn(const stream::Pass& pass, const ConversionPlan& plan, hdf5::DatasetWriter* dataset) {
    if (dataset != nullptr && dataset->layout().sparse) {
        dataset->omitWhere([array = plan.array, inverse = inverseOrder(plan.order)](const Box& chunk) {
            return stream::isUnwritten(array,
                                       {reordered(chunk.origin, inverse), reordered(chunk.extents, inverse)});
        });
    }
    // A GPU also holds a staged copy of each result.
    const std::uint64_t valueBytes = elementBytes(plan) * (pass.device().isGpu() ? 2 : 1);
    const std::uint64_t writerBytes = dataset != nullptr ? dataset->bytesPerThread() : 0;
    stream::TilePlan tiles{
        .inputs = {plan.array},
        .tiles = chooseTiles(plan, dataset, pass),
        .fetch = stream::Fetch::ByWorker,
        .scratchBytes = [=](const Extents& tile) { return elementCount(tile) * valueBytes + writerBytes; }};
    if (dataset == nullptr || dataset->layout().sparse)
        tiles.isUniform = [&](const Box& box) { return stream::isUnwritten(plan.array, box); };
    std::vector<std::optional<TileWorker>> workers(availableThreads());
    std::atomic<bool> doomed = false;
    pass.forEachTile(tiles, [&](stream::PassTile& tile) {
        std::optional<TileWorker>& worker = workers[tile.worker()];
        if (!worker) worker.emplace(plan, dataset, pass.device());
        if (tile.step().isUniform) worker->takeUnwritten(tile, *tiles.tiles, doomed);
        else worker->take(tile.box(), tile.reader(), doomed);
    });

    PassReport total{.device = pass.device()};
    std::optional<UnusedValues> unused;
    for (const std::optional<TileWorker>& worker : workers) {
        if (!worker) continue;
        const PassReport own = worker->report();
        total.loss.merge(own.loss);
        total.marks.merge(own.marks);
        total.firstConfused = std::min(total.firstConfused, own.firstConfused);
        total.largestValue = std::max(total.largestValue, own.largestValue);
        if (unused) unused->merge(*worker->unused());
        else unused = worker->unused();
    }
    if (unused) total.unused = unused->pick();
    return total;
}

} // namespace

PassReport runPassOnCpu(const ConversionPlan& plan, hdf5::DatasetWriter* dataset, Job job) {
    // The whole budget goes to the tiles.
    job.settings.keepResident = false;
    return convertIn(stream::Pass(job), plan, dataset);
}

PassReport runPass(const ConversionPlan& plan, hdf5::DatasetWriter* dataset, Job job) {
    const bool isPreview = dataset == nullptr;
    if (!job.settings.device) {
        log(isPreview ? LogLevel::Debug : LogLevel::Info,
            "Using cpu: one pass from file to file gains nothing from a GPU");
        return runPassOnCpu(plan, dataset, std::move(job));
    }
    job.settings.keepResident = false;
    PassReport report;
    stream::Pass::run({.inputs = {plan.array}, .repeated = isPreview}, job,
                      [&](const stream::Pass& pass) { report = convertIn(pass, plan, dataset); });
    return report;
}

} // namespace h5prism::datasets
