#include "engine/stream/send_stored.hpp"

#include "engine/core/error.hpp"
#include "engine/stream/batch_ring.hpp"
#include "engine/stream/gpu_shelf.hpp"
#include "engine/stream/pass.hpp"
#include "engine/stream/range_sender.hpp"
#include "engine/stream/read_ahead.hpp"

#include <algorithm>
#include <atomic>

namespace h5prism::stream {
namespace {

/// Sizes in decoded bytes, and the device memory that decoding them takes.
class Sizing {
public:
    Sizing(std::span<const Segment> segments, const ReadLoad& load) : load_(load) {
        const auto ratio = [](std::uint64_t a, std::uint64_t b) {
            return static_cast<double>(a) / static_cast<double>(std::max<std::uint64_t>(b, 1));
        };
        // A sparse array has few chunks, but they may all lie in one tile.
        double decodedIfDense = 0;
        for (const Segment& segment : segments) {
            const Array& array = segment.stored;
            const StoredArray& dataset = *array.stored();
            decodedIfDense +=
                dataset.isFiltered() && dataset.chunkBytes() != 0
                    ? static_cast<double>(dataset.chunksMet(array.selection())) *
                          static_cast<double>(dataset.chunkBytes())
                    : static_cast<double>(elementCount(array.extents()) * byteSize(dataset.storedType));
            smallestTileValues_ = std::max(smallestTileValues_, elementCount(array.chunks().tileExtents()));
        }
        decodedPerValue_ = decodedIfDense / static_cast<double>(load.values);
        storedPerDecoded_ = std::max(ratio(load.storedBytes, load.decodedBytes), 1e-3);
        for (const decode::Filter& filter : *load.gpuFilters) {
            const std::array alone{filter};
            const decode::Chunk sample{nullptr, load.chunkBytes, load.chunkBytes, alone};
            workspacePerDecoded_ += ratio(decode::workspaceBytes(sample), load.chunkBytes);
        }
    }

    /// What one batch needs for the smallest tile, even if that did not shrink at all.
    [[nodiscard]] std::uint64_t leastMemory() const {
        const double decoded = static_cast<double>(smallestTileValues_) * decodedPerValue_;
        return toBytes(std::max(decoded, static_cast<double>(load_.chunkBytes)) * worstPerDecoded()) +
               kSlackBytes;
    }

    [[nodiscard]] std::uint64_t wantedMemory() const {
        constexpr double kMostBytes = 8ULL << 30;
        const double decoded =
            static_cast<double>(std::min(BatchRing::kMostBatches * batchBytes(), load_.decodedBytes));
        return BatchRing::kMostBatches * leastMemory() +
               toBytes(std::min(kMostBytes, 1.1 * decoded * (storedPerDecoded_ + workspacePerDecoded_)));
    }

    [[nodiscard]] BatchRing::Limits limitsWithin(std::uint64_t memory) const {
        const std::uint64_t batches =
            std::clamp<std::uint64_t>(memory / leastMemory(), 1, BatchRing::kMostBatches);
        return {batches, memory / batches, batchBytes()};
    }

    /// A tile's stored bytes fill most of a pinned buffer, unless that would leave cores idle or overfill a
    /// batch.
    [[nodiscard]] std::uint64_t valuesPerTile(const BatchRing::Limits& limits) const {
        constexpr std::uint64_t kMostDecodedBytes = 32U << 20;
        constexpr std::uint64_t kMostChunks = 512;
        const std::uint64_t stored = std::clamp<std::uint64_t>(load_.storedBytes / (4 * availableThreads()),
                                                               kTileBytes, device::Lane::kHalfBytes / 4 * 3);
        const std::uint64_t decoded =
            std::min({toBytes(static_cast<double>(stored) / storedPerDecoded_), kMostDecodedBytes,
                      load_.chunkBytes != 0 ? kMostChunks * load_.chunkBytes : UINT64_MAX,
                      toBytes(static_cast<double>(limits.batchBytes) / 2 / worstPerDecoded())});
        return toBytes(static_cast<double>(decoded) / decodedPerValue_);
    }

private:
    static constexpr std::uint64_t kSlackBytes = 64U << 10;

    static std::uint64_t toBytes(double bytes) { return static_cast<std::uint64_t>(std::min(bytes, 0x1p56)); }
    [[nodiscard]] double worstPerDecoded() const { return 1.05 + workspacePerDecoded_; }
    /// Enough separate streams to keep a good part of the GPU busy.
    [[nodiscard]] std::uint64_t batchBytes() const {
        return std::max<std::uint64_t>(128U << 20, 256 * load_.serialBytes());
    }

    const ReadLoad& load_;
    std::uint64_t smallestTileValues_ = 1;
    double decodedPerValue_ = 1;
    double storedPerDecoded_ = 1;
    double workspacePerDecoded_ = 0;
};

bool isWholeChunk(const StoredRange& range) {
    return range.storage != nullptr && range.storage->isFiltered();
}

/// The state that all threads share while one array is sent. The tiles of all its segments go through one
/// ring, so the GPU does not run dry between two files.
class Sending {
public:
    Sending(const Array& array, std::span<const Segment> segments, const Tensor& target,
            std::uint64_t tileValues, std::uint64_t mayKeep, const Job& job)
        : array_(array),
          job_(job),
          device_(target.device),
          mayKeep_(mayKeep),
          lanes_(device_, availableThreads()),
          workers_(availableThreads()) {
        for (const Segment& segment : segments) {
            parts_.push_back({&segment, target.sliced(segment.place),
                              segment.stored.chunks().joinedInRows(tileValues), tiles_,
                              GpuShelf::find(*segment.stored.stored(), device_)});
            tiles_ += parts_.back().tiles.size();
        }
    }

    [[nodiscard]] SentStored run(const BatchRing::Limits& limits, decode::Launcher launcher) {
        try {
            sendTiles(limits, launcher);
        } catch (const Error& error) {
            // A live view cancels one request after another, and must not pin new memory for each.
            if (error.status() == Status::Cancelled) lanes_.giveBack();
            throw;
        }
        lanes_.giveBack();
        std::ranges::sort(left_);
        left_.erase(std::ranges::unique(left_).begin(), left_.end());
        SentStored sent{.sentBytes = sentBytes_};
        for (const std::uint64_t number : left_) {
            const Part& part = partWith(number);
            const Selection place =
                compose(part.segment->place, selectBox(part.tiles[number - part.firstTile]));
            Box& box = sent.left.emplace_back();
            for (const Range& range : place) {
                box.origin.push_back(range.start);
                box.extents.push_back(range.count);
            }
        }
        return sent;
    }

    /// Puts the chunks that are to stay on the device in the cache, and returns how many bytes that adds.
    [[nodiscard]] std::uint64_t shelve() {
        std::uint64_t added = 0;
        for (Part& part : parts_)
            added += GpuShelf::keep(*part.segment->stored.stored(), device_, std::move(part.pages));
        return added;
    }

private:
    struct Part {
        const Segment* segment;
        Tensor target;
        Tiling tiles;
        std::uint64_t firstTile;
        std::shared_ptr<const GpuShelf> shelf;
        std::vector<GpuShelf::Page> pages{};

        /// Null unless the range is on the device already.
        [[nodiscard]] const std::byte* shelved(const StoredRange& range) const {
            return shelf && isWholeChunk(range) ? shelf->find({range.source, range.entry.number}) : nullptr;
        }
    };

    struct Worker {
        std::optional<RangeSender> sender;
        /// The listers own the chunks' filters, so they must outlive the decoding.
        std::map<const Part*, RangeLister> listers;
    };

    [[nodiscard]] Part& partWith(std::uint64_t tile) {
        return *std::prev(std::ranges::upper_bound(parts_, tile, {}, &Part::firstTile));
    }

    [[nodiscard]] bool startsOnShelf(const Part& part) const {
        if (!part.shelf) return false;
        const auto ranges =
            RangeLister(part.segment->stored, job_).list(part.tiles[0], part.target.sliced(part.tiles[0]));
        return ranges && std::ranges::any_of(*ranges, [&](const StoredRange& range) {
                   return part.shelved(range) != nullptr;
               });
    }

    /// However it ends, no copy reads from the lanes afterwards.
    void sendTiles(const BatchRing::Limits& limits, decode::Launcher launcher) {
        const TilePlan plan{.tiles = Tiling({tiles_}, {1}),
                            .scratchBytes = [](const Extents&) { return device::Lane::kBytes; },
                            .progressBytes = array_.bytes()};
        BatchRing ring(device_, launcher, limits);
        // A remote array has only one part. If the shelf holds some of it, reading ahead would fetch bytes
        // that are not needed.
        const Part& first = parts_.front();
        const TilePlan reading{.inputs = {first.segment->stored}};
        const auto ahead = startsOnShelf(first)
                               ? nullptr
                               : ReadAhead::of(reading, first.tiles, wholeBox(first.tiles.extents()),
                                               availableThreads(), job_);
        Pass(job_).forEachTile(plan, [&](PassTile& tile) {
            const std::uint64_t number = tile.box().origin.front();
            Part& part = partWith(number);
            const Box box = part.tiles[number - part.firstTile];
            if (ahead) ahead->reach({.tile = box, .batch = box, .worker = tile.worker()});
            if (add(ring, number, part, box, tile.worker())) return;
            const std::scoped_lock lock(mutex_);
            left_.push_back(number);
        });
        std::ranges::copy(ring.finish(), std::back_inserter(left_));
    }

    bool add(BatchRing& ring, std::uint64_t number, Part& part, const Box& box, unsigned thread) {
        Worker& worker = workers_[thread];
        if (!worker.sender) worker.sender.emplace(lanes_[thread], job_);
        RangeLister& lister = worker.listers.try_emplace(&part, part.segment->stored, job_).first->second;
        std::optional<std::vector<StoredRange>> ranges = lister.list(box, part.target.sliced(box));
        if (!ranges) return false;
        std::vector<decode::Chunk> chunks;
        chunks.reserve(ranges->size());
        std::uint64_t bytes = 0;
        for (StoredRange& range : *ranges) {
            decode::Chunk& chunk = chunks.emplace_back(std::move(range.chunk));
            chunk.stored = part.shelved(range);
            if (chunk.stored == nullptr) bytes += roundUp(chunk.storedBytes, RangeSender::kAlignment);
        }
        return ring.add(number, chunks, bytes, [&](device::Stream& stream) {
            auto memory = std::make_shared<const device::Memory>(bytes, stream);
            worker.sender->send(*ranges, chunks, memory->data(), stream);
            sentBytes_ += bytes;
            keep(part, memory, *ranges, chunks);
            return memory;
        });
    }

    void keep(Part& part, const std::shared_ptr<const device::Memory>& memory,
              std::span<const StoredRange> ranges, std::span<const decode::Chunk> chunks) {
        const std::scoped_lock lock(mutex_);
        if (memory->size() == 0 || memory->size() > mayKeep_) return;
        mayKeep_ -= memory->size();
        GpuShelf::Page& page = part.pages.emplace_back(GpuShelf::Page{memory, {}});
        const std::less<> isBefore;
        for (std::size_t i = 0; i < ranges.size(); ++i) {
            const std::byte* const stored = chunks[i].stored;
            if (isWholeChunk(ranges[i]) && !isBefore(stored, memory->data()) &&
                isBefore(stored, memory->data() + memory->size()))
                page.chunks.emplace_back(GpuShelf::Name{ranges[i].source, ranges[i].entry.number}, stored);
        }
    }

    const Array& array_;
    const Job& job_;
    const Device device_;
    std::vector<Part> parts_;
    std::uint64_t tiles_ = 0;
    std::mutex mutex_; // Guards the pages, and the two members that follow.
    std::uint64_t mayKeep_;
    std::vector<std::uint64_t> left_;
    std::atomic<std::uint64_t> sentBytes_ = 0;
    device::Borrowed<device::Lane> lanes_;
    std::vector<Worker> workers_;
};

} // namespace

std::optional<SentStored> sendStored(const Array& array, std::span<const Segment> segments,
                                     const ReadLoad& load, const Tensor& target, ShelfTally* kept,
                                     decode::Launcher launcher, const Job& job) {
    const Device device = target.device;
    const Sizing sizing(segments, load);
    std::uint64_t mayKeep = 0;
    if (kept != nullptr && load.gpuCodec() != nullptr && !array.origin().key.empty()) {
        const std::uint64_t room = GpuShelf::roomWithin(engine().limit(device, job));
        const std::uint64_t taken = kept->bytesOf(array, device);
        mayKeep = std::min(room - std::min(room, taken), load.storedBytes / 4 * 5 + device::Lane::kHalfBytes);
    }
    // A shelf that is held is not evicted for this reservation.
    std::vector<std::shared_ptr<const GpuShelf>> shelves;
    shelves.reserve(segments.size());
    for (const Segment& segment : segments)
        shelves.push_back(GpuShelf::find(*segment.stored.stored(), device));
    Reservation reserved = engine().reserve(device, 0, sizing.wantedMemory() + mayKeep, job);
    if (reserved.bytes() < sizing.leastMemory()) return std::nullopt;
    mayKeep = std::min({mayKeep, reserved.bytes() / 4 * 3, reserved.bytes() - sizing.leastMemory()});
    const BatchRing::Limits limits = sizing.limitsWithin(reserved.bytes() - mayKeep);

    Sending sending(array, segments, target, sizing.valuesPerTile(limits), mayKeep, job);
    SentStored sent = sending.run(limits, launcher);
    reserved = {}; // Or the pages would count twice.
    if (mayKeep == 0) return sent;
    requireUnchanged(segments);
    kept->add(array, sending.shelve());
    return sent;
}

} // namespace h5prism::stream
