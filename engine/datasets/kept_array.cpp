#include "engine/datasets/kept_array.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/core/ranks.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/datasets/tile_job.hpp"
#include "engine/device/copy.hpp"
#include "engine/device/lane.hpp"
#include "engine/stream/gpu_recipe.hpp"
#include "engine/stream/traverse.hpp"

#include <fmt/format.h>

#include <atomic>
#include <deque>

namespace h5prism::datasets {
namespace {

/// Values of this size are held however small the budget is. Computing them for each tile would take ages.
constexpr std::uint64_t kSmallBytes = 1U << 20;
/// Operands of this size take a moment, so all the values are computed whatever part is wanted.
constexpr double kQuickBytes = 256U << 20;
constexpr std::size_t kMostBlocks = 8;
/// A reduction that cannot be kept is refused if computing it over and over would pass both of these limits.
constexpr double kMostRepeats = 16;
constexpr double kMostBytesReadAgain = 0x1p33;
/// The first few boxes say too little about how often a job will ask for each.
constexpr std::uint64_t kBoxesBeforeForecast = 32;
constexpr std::string_view kWhatIsKept = "which values to keep";

/// Some of the values, in memory.
struct KeptBlock {
    Selection selection;
    HostTensor values;

    /// The wanted values, if the block has them all. Dropped axes stay, with an extent of 1.
    [[nodiscard]] std::optional<ConstTensor> find(const Selection& wanted, const Extents& extents) const {
        if (selection == selectAll(extents)) return values.view().sliced(undropped(wanted));
        const std::optional<Box> box = boxWithin(selection, wanted);
        return box ? std::optional(values.view().sliced(*box)) : std::nullopt;
    }
};

/// Fills a host tensor. Values that take much arithmetic, as a long transform does, may come from a GPU.
void readOnBestDevice(const stream::Array& array, const Tensor& target, const Job& job) {
    constexpr double kManyFlops = 1e8;
    if (stream::Computation::of(array).flops < kManyFlops) return stream::readInto(array, target, job);
    Job once = job;
    once.settings.keepResident = false; // The host keeps them.
    stream::Pass::run({.inputs = {array}}, once, [&](const stream::Pass& pass) {
        if (!pass.device().isGpu() || !stream::canCompute(array, pass.device()))
            return stream::readInto(array, target, job);
        pass.forEachTile({.inputs = {array}}, [&](stream::PassTile& tile) {
            const ConstTensor values = tile.read();
            const Tensor place = target.sliced(tile.box());
            if (!place.descriptor.isDense()) return device::copyFinished(place, values);
            device::download(static_cast<std::byte*>(place.data), static_cast<const std::byte*>(values.data),
                             pass.device(), values.descriptor.spanBytes());
        });
    });
}

class KeptArray final : public ComputedOrigin {
public:
    KeptArray(const stream::Array& costly, std::string name, Labelling labels,
              const std::vector<stream::Array>& operands) {
        takeValuesOf(costly);
        sourceBytes_ = operands.empty() ? bytesBehind(costly) : 0;
        for (const stream::Array& operand : operands) {
            addNotesOf(operand.origin().packing);
            sourceBytes_ += bytesBehind(operand);
        }
        isReduction_ = !operands.empty();
        text = std::move(name);
        labelling = std::move(labels);
        extents = costly.extents();
        costs = {.readerBytes = costs.readerBytes};
        setKey("kept");
    }

    [[nodiscard]] const stream::Array& values() const { return inputs()[0]; }

    [[nodiscard]] std::unique_ptr<Reader> reader(const stream::Array& array, const Job& job,
                                                 stream::Visits visits) const override;
    [[nodiscard]] Tiling chunks(const Selection& selection, std::uint64_t /*valueBytes*/) const override {
        return values().sliced(selection).chunks();
    }
    [[nodiscard]] bool isUnwritten(const Selection& selection) const override {
        if (blockWith(selection)) return false;
        return datasets::isUniform(values(), selection);
    }
    void requireReadable(const Selection& selection) const override {
        datasets::requireReadable(values(), selection);
    }

    void prepare(const Selection& selection, const Job& job) const override {
        const std::scoped_lock computing(computing_);
        // Ranks compute the values together, so all of them must if one has to.
        if (ranks::isTrueOnAll(kWhatIsKept, blockWith(selection) != nullptr)) return;
        // Another job may hold the memory and be waiting for that lock.
        const NeverWait whileLocked;
        const std::optional<Selection> wanted = partToHold(undropped(selection), job);
        const std::shared_ptr<const KeptBlock> block = wanted ? findOrCompute(*wanted, job) : nullptr;
        if (!block) return datasets::prepare(values(), selection, job);
        const std::scoped_lock lock(mutex_);
        blocks_.push_front(block);
        if (blocks_.size() > kMostBlocks) blocks_.pop_back();
    }

    [[nodiscard]] std::shared_ptr<const KeptBlock> blockWith(const Selection& selection) const {
        const std::scoped_lock lock(mutex_);
        for (const auto& block : blocks_) {
            if (block->find(selection, extents)) return block;
        }
        return nullptr;
    }

    /// Counts a box that had to be computed because not all of the values are kept.
    void countAsComputed(const Selection& selection, const Job& job) const {
        computedValues_ += elementCount(selectedExtents(selection));
        ++computedBoxes_;
        refuseRepeats(timesComputed(), job);
    }

    /// How often a box is wanted depends on the order of the job's tiles, so it cannot be known beforehand.
    /// This assumes that the rest of the job will go as its first `shareDone` did.
    void forecastRepeats(double shareDone, const Job& job) const {
        if (computedBoxes_ < kBoxesBeforeForecast) return;
        if (timesComputed() * sourceBytes_ > kQuickBytes) refuseRepeats(timesComputed() / shareDone, job);
        if (!isReduction_) requireFewRepeats(values(), shareDone, job);
    }

private:
    [[nodiscard]] double timesComputed() const {
        return static_cast<double>(computedValues_) / static_cast<double>(elementCount(extents));
    }

    void refuseRepeats(double times, const Job& job) const {
        if (!isReduction_ || times <= kMostRepeats || times * sourceBytes_ <= kMostBytesReadAgain) return;
        throw Error(
            Status::LimitExceeded,
            fmt::format(
                "{} is computed over and over, about {:.0f} times for this job, since its {} cannot be kept "
                "when the memory allowed is {}; write it to a file first, or allow more memory",
                text, times, formatBytes(values().bytes()), formatBytes(job.hostBudget())));
    }

    /// The most bytes that are read in order to compute all of an array.
    [[nodiscard]] static double bytesBehind(const stream::Array& array) {
        if (const auto* const other = dynamic_cast<const KeptArray*>(&array.origin()))
            return other->sourceBytes_;
        double ofInputs = 0;
        if (const ComputedOrigin* const computed = computedOriginOf(array)) {
            for (const stream::Array& input : computed->inputs()) ofInputs += bytesBehind(input);
        }
        return std::max(ofInputs,
                        static_cast<double>(elementCount(array.extents())) * byteSize(array.valueType()));
    }

    /// What to compute and keep for a selection: all the values, only those selected, or nothing if they do
    /// not fit. What the cache holds must play no part, since the last bits of a sum depend on this choice.
    [[nodiscard]] std::optional<Selection> partToHold(const Selection& selection, const Job& job) const {
        const std::uint64_t mostValues = std::max(kSmallBytes, job.hostBudget() / 4) / byteSize(storedType);
        const bool allCostsLittleMore =
            sourceBytes_ <= kQuickBytes ||
            (isReduction_ && chunks(selection, 1).size() > values().chunks().size() / 4);
        if (allCostsLittleMore && elementCount(extents) <= mostValues) return selectAll(extents);
        return elementCount(selectedExtents(selection)) <= mostValues ? std::optional(selection)
                                                                      : std::nullopt;
    }

    /// Lets go of earlier blocks until this many bytes fit. False if other kept values have taken the room.
    [[nodiscard]] bool makeRoom(std::uint64_t bytes, const Job& job) const {
        const std::scoped_lock lock(mutex_);
        while (bytes > kSmallBytes &&
               engine().cache().bytesInUse(Device::cpu()) + bytes > job.hostBudget() / 2) {
            if (blocks_.empty()) return false;
            blocks_.pop_back();
        }
        return true;
    }

    /// A reduction is often a single tile, so its progress must come from the job that runs within that tile.
    void compute(const stream::Array& part, const Tensor& target, const Job& job) const {
        if (part.origin().costs.valuesPerParallelRead == 0) return readOnBestDevice(part, target, job);
        const double share =
            static_cast<double>(part.bytes()) / std::max(static_cast<double>(values().bytes()), 1.0);
        const stream::TilePlan plan{.inputs = {part},
                                    .inOrder = true,
                                    .progressBytes =
                                        static_cast<std::uint64_t>(std::min(share * sourceBytes_, 0x1p63))};
        stream::Pass(job).forEachTile(plan, [&](stream::PassTile& tile) {
            const Job withinTile = jobWithin(tile, job);
            stream::TileReader(part, withinTile).readInto(tile.box(), target.sliced(tile.box()));
        });
    }

    /// Null if there is no room.
    [[nodiscard]] std::shared_ptr<const KeptBlock> findOrCompute(const Selection& selection,
                                                                 const Job& job) const {
        Cache& cache = engine().cache();
        const std::string name =
            fmt::format("{} {} {} {}", key, formatSlice(selection, extents), job.settings.memory,
                        job.settings.device ? job.settings.device->name() : "auto");
        auto known = key.empty() ? nullptr : cache.find<KeptBlock>(name);
        if (ranks::isTrueOnAll(kWhatIsKept, known != nullptr)) return known;
        const stream::Array part = values().sliced(selection);
        if (!ranks::isTrueOnAll(kWhatIsKept, makeRoom(part.bytes(), job))) return nullptr;
        if (selection != selectAll(extents)) countAsComputed(selection, job);
        const auto block = std::make_shared<KeptBlock>(KeptBlock{selection, {storedType, part.extents()}});
        compute(part, block->values.view(), job);
        if (!key.empty()) cache.keep(name, block, {.bytes = part.bytes(), .files = files});
        return block;
    }

    double sourceBytes_ = 0;
    /// A reduction's chunks follow those of its operands, so they tell how much of the operands a selection
    /// reads.
    bool isReduction_ = false;
    mutable std::atomic<std::uint64_t> computedValues_ = 0;
    mutable std::atomic<std::uint64_t> computedBoxes_ = 0;
    mutable std::mutex computing_;
    mutable std::mutex mutex_;
    /// What has been prepared, the latest first.
    mutable std::deque<std::shared_ptr<const KeptBlock>> blocks_;
};

class KeptReader final : public stream::Origin::Reader {
public:
    KeptReader(const KeptArray& origin, const Selection& expected, const Job& job, stream::Visits visits)
        : origin_(origin), onCpu_(job.quiet()), afresh_(origin.values(), expected, onCpu_, visits) {
        onCpu_.settings.device = Device::cpu();
    }

    void read(const Selection& selection, std::byte* target, const Strides& targetStrides) override {
        const std::optional<ConstTensor> held = find(selection);
        if (held)
            return copyOnHost(targetTensor(origin_.storedType, selection, target, targetStrides), *held);
        afresh_.read(selection, target, targetStrides);
        origin_.countAsComputed(selection, onCpu_);
    }

    std::optional<ConstTensor> inPlace(const Selection& selection) override {
        if (const std::optional<ConstTensor> held = find(selection)) return withoutDropped(*held, selection);
        const ConstTensor& computed = afresh_.view(selection);
        origin_.countAsComputed(selection, onCpu_);
        return withoutDropped(computed, selection);
    }

private:
    std::optional<ConstTensor> find(const Selection& selection) {
        if (auto held = block_ ? block_->find(selection, origin_.extents) : std::nullopt) return held;
        block_ = origin_.blockWith(selection);
        return block_ ? block_->find(selection, origin_.extents) : std::nullopt;
    }

    const KeptArray& origin_;
    std::shared_ptr<const KeptBlock> block_;
    /// Every worker may compute boxes at once, while the pass that it works for holds the GPU's memory.
    Job onCpu_;
    SelectionReader afresh_;
};

std::unique_ptr<stream::Origin::Reader> KeptArray::reader(const stream::Array& array, const Job& job,
                                                          stream::Visits visits) const {
    return std::make_unique<KeptReader>(*this, array.selection(), job, visits);
}

} // namespace

stream::Array kept(const stream::Array& costly, std::string name, Labelling labelling,
                   const std::vector<stream::Array>& operands) {
    return stream::Array(
        std::make_shared<const KeptArray>(costly, std::move(name), std::move(labelling), operands));
}

void requireFewRepeats(const stream::Array& array, double shareDone, const Job& job) {
    if (const auto* const origin = dynamic_cast<const KeptArray*>(&array.origin())) {
        origin->forecastRepeats(shareDone, job);
    } else if (const ComputedOrigin* const computed = computedOriginOf(array)) {
        for (const stream::Array& input : computed->inputs()) requireFewRepeats(input, shareDone, job);
    }
}

bool isAtHand(const stream::Array& array) {
    return array.origin().tensor || dynamic_cast<const KeptArray*>(&array.origin()) != nullptr;
}

} // namespace h5prism::datasets
