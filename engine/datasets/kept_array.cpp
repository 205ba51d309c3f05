#include "engine/datasets/kept_array.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/core/number_text.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/datasets/selection_reader.hpp"
#include "engine/stream/array_internals.hpp"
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
/// A reduction that cannot be kept is given up once computing it over and over has passed both of these.
constexpr double kMostRepeats = 16;
constexpr double kMostBytesReadAgain = 0x1p33;

/// Some of the values, in memory.
struct KeptBlock {
    Selection selection;
    HostTensor values;

    /// Empty unless it has them all. Dropped axes stay.
    [[nodiscard]] std::optional<ConstTensor> find(const Selection& wanted, const Extents& extents) const {
        if (selection == selectAll(extents)) return values.view().sliced(undropped(wanted));
        const std::optional<Box> box = boxWithin(selection, wanted);
        return box ? std::optional(values.view().sliced(*box)) : std::nullopt;
    }
};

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
        const stream::Array part = values().sliced(selection);
        return stream::isUniform(part, wholeBox(part.extents()));
    }
    void requireReadable(const Selection& selection) const override {
        datasets::requireReadable(values(), selection);
    }

    void prepare(const Selection& selection, const Job& job) const override {
        const std::scoped_lock computing(computing_);
        if (blockWith(selection)) return;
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

    /// How often a box is wanted depends on the order of the job's tiles, so it cannot be known beforehand.
    void countAsComputed(const Selection& selection, const Job& job) const {
        const std::uint64_t count = computedValues_ += elementCount(selectedExtents(selection));
        const double times = static_cast<double>(count) / static_cast<double>(elementCount(extents));
        if (!isReduction_ || times <= kMostRepeats || times * sourceBytes_ <= kMostBytesReadAgain) return;
        throw Error(Status::LimitExceeded,
                    fmt::format("{} is computed over and over, since its {} cannot be kept when the memory "
                                "allowed is {}; write it to a file first, or allow more memory",
                                text, formatBytes(values().bytes()), formatBytes(job.hostBudget())));
    }

private:
    /// How much may be read in order to compute all of an array.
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

    /// It does not depend on what the cache has, since the last bits of a sum depend on the part.
    [[nodiscard]] std::optional<Selection> partToHold(const Selection& selection, const Job& job) const {
        const std::uint64_t mostValues = std::max(kSmallBytes, job.hostBudget() / 4) / byteSize(storedType);
        const bool takesMuch = sourceBytes_ <= kQuickBytes ||
                               (isReduction_ && chunks(selection, 1).size() > values().chunks().size() / 4);
        if (takesMuch && elementCount(extents) <= mostValues) return selectAll(extents);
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

    /// Null if there is no room.
    [[nodiscard]] std::shared_ptr<const KeptBlock> findOrCompute(const Selection& selection,
                                                                 const Job& job) const {
        Cache& cache = engine().cache();
        const std::string name =
            fmt::format("{} {} {} {}", key, formatSlice(selection, extents), job.settings.memory,
                        job.settings.device ? job.settings.device->name() : "auto");
        if (auto known = key.empty() ? nullptr : cache.find<KeptBlock>(name)) return known;
        const stream::Array part = values().sliced(selection);
        if (!makeRoom(part.bytes(), job)) return nullptr;
        if (selection != selectAll(extents)) countAsComputed(selection, job);
        const auto block = std::make_shared<KeptBlock>(KeptBlock{selection, {storedType, part.extents()}});
        stream::readInto(part, block->values.view(), job.quiet());
        if (!key.empty()) cache.keep(name, block, {.bytes = part.bytes(), .files = files});
        return block;
    }

    double sourceBytes_ = 0;
    /// Then its chunks are those of its operands, so they tell how much of those a selection reads anyway.
    bool isReduction_ = false;
    mutable std::atomic<std::uint64_t> computedValues_ = 0;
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
        origin_.countAsComputed(selection, onCpu_);
        afresh_.read(selection, target, targetStrides);
    }

    std::optional<ConstTensor> inPlace(const Selection& selection) override {
        const std::optional<ConstTensor> held = find(selection);
        if (!held) origin_.countAsComputed(selection, onCpu_);
        return withoutDropped(held ? *held : afresh_.view(selection), selection);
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

bool isAtHand(const stream::Array& array) {
    return array.origin().tensor || dynamic_cast<const KeptArray*>(&array.origin()) != nullptr;
}

} // namespace h5prism::datasets
