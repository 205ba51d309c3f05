#include "engine/stream/upload.hpp"

#include "engine/core/parallel.hpp"
#include "engine/device/copy.hpp"
#include "engine/stream/pass.hpp"

#include <algorithm>
#include <array>

namespace h5prism::stream {
namespace {

constexpr std::uint64_t kLaneBytes = 8U << 20;

struct Lane {
    explicit Lane(Device gpu)
        : stream(gpu),
          copied{device::Event(gpu), device::Event(gpu)},
          pinned(device::Memory::pinned(gpu, kLaneBytes)) {}

    device::Stream stream;
    std::array<device::Event, 2> copied; // One for each half of the buffer.
    device::Memory pinned;               // Freeing it waits for the copies.
    std::size_t turn = 0;
};

/// Pinning memory takes longer than filling it, so lanes are kept.
class LanePool {
public:
    std::unique_ptr<Lane> take(Device gpu) {
        {
            const std::scoped_lock lock(mutex_);
            const auto found =
                std::ranges::find(idle_, gpu, [](const auto& lane) { return lane->stream.device(); });
            if (found != idle_.end()) {
                std::unique_ptr<Lane> lane = std::move(*found);
                idle_.erase(found);
                return lane;
            }
        }
        return std::make_unique<Lane>(gpu);
    }
    void giveBack(std::unique_ptr<Lane> lane) {
        const std::scoped_lock lock(mutex_);
        idle_.push_back(std::move(lane));
    }
    void clear() {
        const std::scoped_lock lock(mutex_);
        idle_.clear();
    }

private:
    std::mutex mutex_;
    std::vector<std::unique_ptr<Lane>> idle_;
};

LanePool& lanePool() {
    static auto* const pool = new LanePool; // Never destroyed: the GPU runtime may end first.
    return *pool;
}

/// The flags of missing values, which take GPU memory only once there is one.
class MissingOnGpu {
public:
    explicit MissingOnGpu(const Tensor& values) : values_(values) {}

    void copyIn(const Box& box, const ConstTensor& flags, device::Stream& stream) {
        std::call_once(allocating_, [&] {
            flags_.emplace(values_.device, DType::UInt8, values_.extents());
            device::fillBytes(flags_->view().data, values_.device, 0, values_.descriptor.size(), stream);
            stream.synchronize();
        });
        device::copy(flags_->view().sliced(box), flags, stream);
        stream.synchronize(); // The reader is about to reuse that memory.
    }
    [[nodiscard]] std::optional<device::OwnedTensor> take() { return std::move(flags_); }

private:
    const Tensor& values_;
    std::once_flag allocating_;
    std::optional<device::OwnedTensor> flags_;
};

} // namespace

std::optional<device::OwnedTensor> upload(const Array& array, const Tensor& target, const Job& job) {
    // Decoding takes far longer than copying, so there it is wider tiles that pay, not a second buffer.
    const std::size_t slots = array.isCompressed() ? 1 : 2;
    const std::uint64_t slotBytes = kLaneBytes / slots;
    const std::uint64_t slotElements = slotBytes / byteSize(array.dtype());

    Job reading = job;
    reading.settings.keepResident = false; // It will be resident on the GPU.
    const TilePlan plan{.inputs = {array},
                        .tiles = array.smallestTiles().joinedInRows(slotElements),
                        .scratchBytes = [](const Extents&) { return kLaneBytes; }};
    MissingOnGpu missing(target);
    std::vector<std::unique_ptr<Lane>> lanes(availableThreads());
    Pass(reading).forEachTile(plan, [&](PassTile& tile) {
        const unsigned worker = tile.worker();
        if (!lanes[worker]) lanes[worker] = lanePool().take(target.device);
        Lane& lane = *lanes[worker];
        // One chunk may be larger than a slot.
        const Tiling copies = tileInRows(tile.box().extents, slotElements);
        for (std::uint64_t index = 0; index < copies.size(); ++index) {
            const Box box = placeWithin(tile.box(), copies[index]);
            const std::size_t slot = lane.turn++ % slots;
            const Tensor staged{TensorDescriptor::rowMajor(array.dtype(), box.extents),
                                lane.pinned.data() + slot * slotBytes};
            lane.copied.at(slot).synchronize();
            tile.reader().readInto(box, staged);
            device::copy(target.sliced(box), staged, lane.stream);
            lane.copied.at(slot).record(lane.stream);
            if (const auto flags = tile.missing()) missing.copyIn(box, *flags, lane.stream);
        }
    });
    for (std::unique_ptr<Lane>& lane : lanes) {
        if (!lane) continue;
        lane->stream.synchronize();
        lanePool().giveBack(std::move(lane));
    }
    return missing.take();
}

void releaseUploadBuffers() { lanePool().clear(); }

} // namespace h5prism::stream
