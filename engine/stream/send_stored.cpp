#include "engine/stream/send_stored.hpp"

#include "engine/core/error.hpp"
#include "engine/device/copy.hpp"
#include "engine/stream/batch_ring.hpp"
#include "engine/stream/gpu_shelf.hpp"
#include "engine/stream/pass.hpp"
#include "engine/stream/range_lister.hpp"
#include "engine/stream/read_ahead.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace h5prism::stream {
namespace {

/// Each range starts at a multiple of this on the device, where the widest loads are aligned.
constexpr std::uint64_t kAlignment = 16;

/// Sizes in decoded bytes, and the device memory that decoding them takes.
class Sizing {
public:
    Sizing(const Array& array, const ReadLoad& load) : load_(load), chunks_(array.chunks()) {
        const auto ratio = [](std::uint64_t a, std::uint64_t b) {
            return static_cast<double>(a) / static_cast<double>(std::max<std::uint64_t>(b, 1));
        };
        // A sparse array has few chunks, but they may all lie in one tile.
        const double decodedIfDense =
            load.chunkBytes == 0 ? static_cast<double>(load.decodedBytes)
                                 : static_cast<double>(array.stored()->chunksMet(array.selection())) *
                                       static_cast<double>(load.chunkBytes);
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
        const double decoded = static_cast<double>(elementCount(chunks_.tileExtents())) * decodedPerValue_;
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
    [[nodiscard]] Tiling tilesWithin(const BatchRing::Limits& limits) const {
        constexpr std::uint64_t kMostDecodedBytes = 32U << 20;
        constexpr std::uint64_t kMostChunks = 512;
        const std::uint64_t stored = std::clamp<std::uint64_t>(load_.storedBytes / (4 * availableThreads()),
                                                               kTileBytes, device::Lane::kHalfBytes / 4 * 3);
        const std::uint64_t decoded =
            std::min({toBytes(static_cast<double>(stored) / storedPerDecoded_), kMostDecodedBytes,
                      load_.chunkBytes != 0 ? kMostChunks * load_.chunkBytes : UINT64_MAX,
                      toBytes(static_cast<double>(limits.batchBytes) / 2 / worstPerDecoded())});
        return chunks_.joinedInRows(toBytes(static_cast<double>(decoded) / decodedPerValue_));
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
    Tiling chunks_;
    double decodedPerValue_ = 1;
    double storedPerDecoded_ = 1;
    double workspacePerDecoded_ = 0;
};

/// One thread's way from the file to the device.
class RangeSender {
public:
    RangeSender(device::Lane& lane, const Job& job) : lane_(lane), job_(job) {}

    /// Copies the ranges that are not on the device yet to `to`, one after another, and points their chunks
    /// there.
    void send(std::span<const StoredRange> ranges, std::span<decode::Chunk> chunks, std::byte* to,
              device::Stream& stream) {
        to_ = to;
        for (std::size_t i = 0; i < ranges.size(); ++i) {
            if (chunks[i].stored != nullptr) continue;
            chunks[i].stored = to_ + filled_;
            const StoredRange& range = ranges[i];
            for (std::uint64_t done = 0; done < range.entry.bytes;) {
                if (buffer_ == nullptr) buffer_ = lane_.nextBuffer(device::Lane::kHalfBytes);
                const std::uint64_t bytes =
                    std::min(range.entry.bytes - done, device::Lane::kHalfBytes - filled_);
                if (range.storage == nullptr) std::memcpy(buffer_ + filled_, range.fill + done, bytes);
                else queueRead(*range.storage, range.entry.offset + done, bytes);
                done += bytes;
                filled_ += roundUp(bytes, kAlignment);
                if (filled_ == device::Lane::kHalfBytes) flush(stream);
            }
        }
        if (filled_ != 0) flush(stream);
    }

private:
    void queueRead(const hdf5::Storage& storage, std::uint64_t offset, std::uint64_t bytes) {
        if (std::exchange(storage_, &storage) != &storage) {
            read();
            reader_.turnTo(storage);
        }
        entries_.push_back({.offset = offset, .bytes = bytes});
        reads_.push_back({nullptr, buffer_ + filled_});
    }

    void read() {
        for (std::size_t i = 0; i < reads_.size(); ++i) reads_[i].entry = &entries_[i];
        if (!reads_.empty()) reader_.readStored(reads_, job_);
        reads_.clear();
        entries_.clear();
    }

    void flush(device::Stream& stream) {
        read();
        device::copyBytes(to_, stream.device(), buffer_, Device::cpu(), filled_, stream);
        lane_.noteCopied(stream);
        to_ += std::exchange(filled_, 0);
        buffer_ = nullptr;
    }

    device::Lane& lane_;
    const Job& job_;
    hdf5::StorageReader reader_;
    const hdf5::Storage* storage_ = nullptr;
    std::vector<hdf5::ChunkIndex::Entry> entries_;
    std::vector<hdf5::StorageReader::StoredChunk> reads_;
    /// The pinned buffer, how much of it is spoken for, and where it goes.
    std::byte* buffer_ = nullptr;
    std::uint64_t filled_ = 0;
    std::byte* to_ = nullptr;
};

bool isWholeChunk(const StoredRange& range) {
    return range.storage != nullptr && range.storage->isFiltered();
}

/// The state that all threads share while one array is sent.
class Sending {
public:
    Sending(const Array& array, const Tensor& target, std::shared_ptr<const GpuShelf> shelf,
            std::uint64_t mayKeep, const Job& job)
        : array_(array),
          target_(target),
          job_(job),
          shelf_(std::move(shelf)),
          mayKeep_(mayKeep),
          lanes_(target.device, availableThreads()),
          workers_(availableThreads()) {}

    /// Returns the pages that are to stay on the device.
    std::vector<GpuShelf::Page> run(SentStored& sent, const BatchRing::Limits& limits,
                                    decode::Launcher launcher) {
        try {
            sendTiles(sent, limits, launcher);
        } catch (const Error& error) {
            // A live view cancels one request after another, and must not pin new memory for each.
            if (error.status() == Status::Cancelled) lanes_.giveBack();
            throw;
        }
        lanes_.giveBack();
        std::ranges::sort(sent.left);
        sent.left.erase(std::ranges::unique(sent.left).begin(), sent.left.end());
        sent.sentBytes = sentBytes_;
        return std::move(pages_);
    }

private:
    struct Worker {
        Worker(const Array& array, device::Lane& lane, const Job& job)
            : lister(array, job), sender(lane, job) {}

        RangeLister lister;
        RangeSender sender;
    };

    /// However it ends, no copy reads from the lanes afterwards.
    void sendTiles(SentStored& sent, const BatchRing::Limits& limits, decode::Launcher launcher) {
        const Tiling& tiles = sent.tiles;
        const TilePlan plan{.tiles = Tiling({tiles.size()}, {1}),
                            .scratchBytes = [](const Extents&) { return device::Lane::kBytes; },
                            .progressBytes = array_.bytes()};
        BatchRing ring(target_.device, launcher, limits);
        const TilePlan reading{.inputs = {array_}};
        // What the shelf holds is not read again, so there only the readers can tell what to fetch.
        const auto ahead =
            shelf_ && shelf_->bytes() != 0
                ? nullptr
                : ReadAhead::of(reading, tiles, wholeBox(tiles.extents()), availableThreads(), job_);
        Pass(job_).forEachTile(plan, [&](PassTile& tile) {
            const std::uint64_t number = tile.box().origin.front();
            if (ahead) ahead->reach({.tile = tiles[number], .batch = tiles[number], .worker = tile.worker()});
            if (add(ring, number, tiles[number], tile.worker())) return;
            const std::scoped_lock lock(mutex_);
            sent.left.push_back(number);
        });
        std::ranges::copy(ring.finish(), std::back_inserter(sent.left));
    }

    bool add(BatchRing& ring, std::uint64_t number, const Box& box, unsigned thread) {
        std::optional<Worker>& worker = workers_[thread];
        if (!worker) worker.emplace(array_, lanes_[thread], job_);
        std::optional<std::vector<StoredRange>> ranges = worker->lister.list(box, target_.sliced(box));
        if (!ranges) return false;
        std::vector<decode::Chunk> chunks;
        chunks.reserve(ranges->size());
        std::uint64_t bytes = 0;
        for (StoredRange& range : *ranges) {
            decode::Chunk& chunk = chunks.emplace_back(std::move(range.chunk));
            if (shelf_ && isWholeChunk(range))
                chunk.stored = shelf_->find({range.source, range.entry.number});
            if (chunk.stored == nullptr) bytes += roundUp(chunk.storedBytes, kAlignment);
        }
        return ring.add(number, chunks, bytes, [&](device::Stream& stream) {
            auto memory = std::make_shared<const device::Memory>(bytes, stream);
            worker->sender.send(*ranges, chunks, memory->data(), stream);
            sentBytes_ += bytes;
            keep(memory, *ranges, chunks);
            return memory;
        });
    }

    void keep(const std::shared_ptr<const device::Memory>& memory, std::span<const StoredRange> ranges,
              std::span<const decode::Chunk> chunks) {
        const std::scoped_lock lock(mutex_);
        if (memory->size() == 0 || memory->size() > mayKeep_) return;
        mayKeep_ -= memory->size();
        GpuShelf::Page& page = pages_.emplace_back(GpuShelf::Page{memory, {}});
        const std::less<> isBefore;
        for (std::size_t i = 0; i < ranges.size(); ++i) {
            const std::byte* const stored = chunks[i].stored;
            if (isWholeChunk(ranges[i]) && !isBefore(stored, memory->data()) &&
                isBefore(stored, memory->data() + memory->size()))
                page.chunks.emplace_back(GpuShelf::Name{ranges[i].source, ranges[i].entry.number}, stored);
        }
    }

    const Array& array_;
    const Tensor& target_;
    const Job& job_;
    const std::shared_ptr<const GpuShelf> shelf_;
    std::mutex mutex_;
    std::uint64_t mayKeep_;
    std::vector<GpuShelf::Page> pages_;
    std::atomic<std::uint64_t> sentBytes_ = 0;
    device::Borrowed<device::Lane> lanes_;
    std::vector<std::optional<Worker>> workers_;
};

} // namespace

std::optional<SentStored> sendStored(const Array& array, const ReadLoad& load, const Tensor& target,
                                     bool keepsStored, decode::Launcher launcher, const Job& job) {
    const StoredArray& dataset = *array.stored();
    const Device device = target.device;
    const Sizing sizing(array, load);
    std::shared_ptr<const GpuShelf> shelf = GpuShelf::find(dataset, device);
    std::uint64_t mayKeep = 0;
    if (keepsStored && load.gpuCodec() != nullptr && !dataset.datasetKey.empty()) {
        const std::uint64_t room = GpuShelf::roomWithin(engine().limit(device, job));
        mayKeep = std::min(room - std::min(room, shelf ? shelf->bytes() : 0),
                           load.storedBytes / 4 * 5 + device::Lane::kHalfBytes);
    }
    Reservation reserved = engine().reserve(device, 0, sizing.wantedMemory() + mayKeep, job);
    if (reserved.bytes() < sizing.leastMemory()) return std::nullopt;
    mayKeep = std::min({mayKeep, reserved.bytes() / 4 * 3, reserved.bytes() - sizing.leastMemory()});
    const BatchRing::Limits limits = sizing.limitsWithin(reserved.bytes() - mayKeep);

    SentStored sent{sizing.tilesWithin(limits)};
    std::vector<GpuShelf::Page> pages =
        Sending(array, target, shelf, mayKeep, job).run(sent, limits, launcher);
    reserved = {}; // Or the pages would count twice.
    if (pages.empty()) return sent;
    dataset.requireUnchanged();
    GpuShelf::keep(dataset, device, std::move(pages));
    return sent;
}

} // namespace h5prism::stream
