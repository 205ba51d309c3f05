#include "engine/stream/upload.hpp"

#include "engine/core/error.hpp"
#include "engine/core/log.hpp"
#include "engine/core/number_text.hpp"
#include "engine/decode/unpack.hpp"
#include "engine/device/copy.hpp"
#include "engine/device/devices.hpp"
#include "engine/device/lane.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/cost_model.hpp"
#include "engine/stream/gpu_computing.hpp"
#include "engine/stream/gpu_shelf.hpp"
#include "engine/stream/pass.hpp"
#include "engine/stream/send_stored.hpp"
#include "engine/stream/unpacking.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

/// The flags of missing values, which take GPU memory only while there may be one.
class MissingOnGpu {
public:
    explicit MissingOnGpu(const Tensor& values) : values_(values) {}

    /// Returns uninitialised flags, for a kernel that writes them all.
    [[nodiscard]] std::byte* allocate() {
        return static_cast<std::byte*>(
            flags_.emplace(values_.device, DType::UInt8, values_.extents()).view().data);
    }
    void forget() { flags_.reset(); }

    /// Sets those of a box, or clears them. Usable from any thread.
    void assign(const Box& box, const std::optional<ConstTensor>& flags, device::Stream& stream) {
        std::unique_lock lock(mutex_);
        if (!flags && (!flags_ || wereCleared_)) return;
        if (!flags_) {
            device::fillBytes(allocate(), values_.device, 0, values_.descriptor.size(), stream);
            stream.synchronize();
            wereCleared_ = true;
        }
        lock.unlock();
        const std::uint8_t none = 0;
        if (flags) device::copy(flags_->view().sliced(box), *flags, stream);
        else device::fill(flags_->view().sliced(box), &none, stream);
        stream.synchronize(); // The reader is about to reuse that memory.
    }

    [[nodiscard]] std::optional<device::OwnedTensor> take() { return std::move(flags_); }

private:
    const Tensor& values_;
    std::mutex mutex_;
    std::optional<device::OwnedTensor> flags_;
    bool wereCleared_ = false;
};

/// Turns the stored numbers in `target` into the array's values.
void unpackOnGpu(const Array& array, const Tensor& target, MissingOnGpu& missing, decode::Launcher launcher,
                 const Job& job) {
    const Unpacking& unpacking = array.unpacking();
    decode::UnpackRules rules{unpacking.conversion(), unpacking.missingValues().ranges(),
                              unpacking.missingBits()};
    std::optional<ConstTensor> mask = fixedMaskOf(array, job);
    HostTensor withoutGaps;
    if (mask && !mask->descriptor.isDense()) mask = (withoutGaps = device::copyToHost(*mask)).view();
    if (mask) rules.mask = {static_cast<const std::uint8_t*>(mask->data), mask->descriptor.size()};

    std::vector<double> factors;
    if (const std::vector<double>& scales = array.origin().packing.channelScales; !scales.empty()) {
        const Selection& selection = array.selection();
        for (std::uint64_t i = 0; i < selection[1].count; ++i) factors.push_back(scales[selection[1].at(i)]);
        for (const Range& range : std::span(selection).subspan(2)) rules.valuesPerFactor *= range.count;
        rules.factors = factors;
    }
    const bool needsFlags = unpacking.form().isNeutral() && !rules.missingRanges.empty();
    device::Borrowed<device::Lane> lane(target.device, 1);
    const bool anyFlagged =
        decode::unpack(rules, target, needsFlags ? missing.allocate() : nullptr, lane[0].stream(), launcher);
    lane.giveBack();
    if (!anyFlagged) missing.forget();
}

/// Each core decodes and unpacks some of the boxes into pinned buffers, and copies them on a stream of its
/// own. With no boxes, all of the array is sent.
void sendValues(const Array& array, const Tensor& target, std::span<const Box> boxes, MissingOnGpu& missing,
                const Job& job) {
    // Decoding takes far longer than copying, so there it is wider tiles that pay, not a second buffer.
    const std::uint64_t bufferBytes = isCompressed(array) ? device::Lane::kBytes : device::Lane::kHalfBytes;
    const std::uint64_t bufferValues = bufferBytes / byteSize(array.dtype());
    const Tiling smallest = smallestTiles(array);
    const std::uint64_t tileValues =
        std::min(bufferValues, elementCount(array.extents()) / (std::uint64_t{2} * availableThreads()));
    Job reading = job;
    reading.settings.keepResident = false; // It will be resident on the GPU.
    TilePlan plan{.inputs = {array},
                  .tiles = smallest.joinedInRows(tileValues),
                  .scratchBytes = [](const Extents&) { return device::Lane::kBytes; }};
    if (!boxes.empty()) {
        plan.tiles = Tiling({boxes.size()}, {1});
        plan.boxOfInput = [boxes](std::size_t /*input*/, const Box& tile) { return boxes[tile.origin[0]]; };
    }
    device::Borrowed<device::Lane> lanes(target.device, availableThreads());
    const auto send = [&](PassTile& tile, const Box& box) {
        device::Lane& lane = lanes[tile.worker()];
        const Tensor staged{TensorDescriptor::rowMajor(array.dtype(), box.extents),
                            lane.nextBuffer(elementCount(box.extents) * byteSize(array.dtype()))};
        tile.reader().readInto(box, staged);
        device::copy(target.sliced(box), staged, lane.stream());
        lane.noteCopied(lane.stream());
        missing.assign(box, tile.missing(), lane.stream());
    };
    const auto sendTile = [&](PassTile& tile) {
        const Box& box = boxes.empty() ? tile.box() : boxes[tile.box().origin[0]];
        if (array.origin().costs.valuesPerParallelRead != 0) {
            // Each read of such an array is a whole job, so it is not cut to the size of a buffer.
            device::Stream& stream = lanes[tile.worker()].stream();
            device::copy(target.sliced(box), tile.read(), stream);
            stream.synchronize();
            return missing.assign(box, tile.missing(), stream);
        }
        const Tiling inner = smallest.within(box).joinedInRows(bufferValues);
        for (std::uint64_t index = 0; index < inner.size(); ++index) {
            // One chunk may be larger than a buffer.
            const Box chunks = placeWithin(box, inner[index]);
            const Tiling rows = tileInRows(chunks.extents, bufferValues);
            for (std::uint64_t row = 0; row < rows.size(); ++row) send(tile, placeWithin(chunks, rows[row]));
        }
    };
    try {
        Pass(reading).forEachTile(plan, sendTile);
    } catch (const Error& error) {
        // A live view cancels one request after another, and must not pin new memory for each.
        if (error.status() == Status::Cancelled) lanes.giveBack();
        throw;
    }
    lanes.giveBack();
}

bool decodesOnGpu(const Array& array, std::span<const Segment> segments, const ReadLoad& load,
                  const Tensor& target, const UploadOptions& options) {
    const auto hasGaps = [&](const Segment& segment) {
        return segment.unpacked && !target.sliced(segment.place).descriptor.isDense();
    };
    if (!load.gpuFilters || (load.isUnpacked && !target.descriptor.isDense()) ||
        std::ranges::any_of(segments, hasGaps))
        return false;
    if (options.launcher != nullptr) return true;
    // Chunks that stay are sent once, for many requests.
    const bool isKept =
        (options.keepsStored && load.gpuCodec() != nullptr) || GpuShelf::bytesOf(array, target.device) != 0;
    return gpuDecodesSooner({.load = load, .keptBytes = isKept ? load.storedBytes : 0}, availableThreads(),
                            device::properties(target.device));
}

} // namespace

Uploaded upload(const Array& array, const Tensor& target, const Job& job, const UploadOptions& options) {
    const decode::Launcher launcher = options.launcher != nullptr ? options.launcher : decode::launchOnGpu;
    MissingOnGpu missing(target);
    const bool isUnpacked = array.unpacking().changesBytes() && !takesComplexPart(array);
    if (canCompute(array, target.device) && (!isUnpacked || target.descriptor.isDense())) {
        computeOnGpu(array, target, job, options);
        if (isUnpacked) unpackOnGpu(array, target, missing, launcher, job);
        return {missing.take()};
    }

    const ReadLoad load = ReadLoad::of(array);
    std::vector<Segment> segments = segmentsOf(array);
    std::optional<SentStored> sent;
    if (decodesOnGpu(array, segments, load, target, options)) {
        ShelfTally own;
        ShelfTally* const tally = options.tally != nullptr ? options.tally : &own;
        sent =
            sendStored(array, segments, load, target, options.keepsStored ? tally : nullptr, launcher, job);
    }
    if (!sent) {
        sendValues(array, target, {}, missing, job);
        return {missing.take(), 0, load.values};
    }

    for (Segment& segment : segments) {
        // Each segment may hold a mask of its own, which is freed before the next one is read.
        const std::optional<Array> values = std::exchange(segment.unpacked, std::nullopt);
        if (values) unpackOnGpu(*values, target.sliced(segment.place), missing, launcher, job);
    }
    if (isUnpacked) unpackOnGpu(array, target, missing, launcher, job);
    std::uint64_t valuesLeft = 0;
    for (const Box& box : sent->left) valuesLeft += elementCount(box.extents);
    if (valuesLeft != 0) sendValues(array, target, sent->left, missing, job.quiet());
    requireUnchanged(segments);
    log(LogLevel::Debug, target.device.name() + " was sent " + formatBytes(sent->sentBytes) +
                             " to decode; the CPU decoded " + std::to_string(valuesLeft) + " of " +
                             std::to_string(load.values) + " values");
    return {missing.take(), sent->sentBytes, valuesLeft};
}

std::uint64_t roomForTiles(std::span<const Array> inputs, std::uint64_t memory) {
    bool anyDecodes = false;
    std::uint64_t stored = 0;
    for (const Array& input : inputs) {
        for (const Array& operand : Computation::of(input).operands) {
            const ReadLoad load = ReadLoad::of(operand);
            anyDecodes |= load.gpuFilters.has_value();
            if (load.gpuCodec() != nullptr) stored += GpuShelf::shareOf(load.storedBytes, memory);
        }
    }
    // Reservations leave an eighth of the memory to views.
    return anyDecodes ? (memory / 8 * 7 - std::min(stored, GpuShelf::roomWithin(memory))) / 2 : memory;
}

void prepareUploads(Device gpu) {
    device::Borrowed<device::Lane> lanes(gpu, availableThreads());
    for (unsigned worker = 0; worker < availableThreads(); ++worker) static_cast<void>(lanes[worker]);
    lanes.giveBack();
}

void releaseUploadBuffers() { engine().cache().dropSpares(); }

} // namespace h5prism::stream
