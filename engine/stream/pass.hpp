#pragma once

// Every job goes through its arrays by a Pass. The job brings a kernel, which gets one tile at a time, and
// says what the kernel needs. The pass chooses the device, the tiles and the number of workers, reserves the
// memory, fetches the values, merges partial results in a fixed order, reports progress, stops when the job
// is stopped, tries again if a GPU runs out of memory, and fails if a file changed meanwhile.

#include "engine/core/parallel.hpp"
#include "engine/stream/placement.hpp"
#include "engine/stream/tile_plan.hpp"
#include "engine/stream/tile_reader.hpp"

namespace h5prism::stream {

class Trip;

/// The tile that a kernel is to work on. Nothing is read until the kernel asks, and what it gets is valid
/// until it asks for that input again, or returns.
class PassTile {
public:
    PassTile(Trip& trip, const TileLoop::Step& step) : trip_(trip), step_(step) {}

    [[nodiscard]] const TileLoop::Step& step() const { return step_; }
    [[nodiscard]] const Box& box() const { return step_.tile; }
    /// Below availableThreads(). A worker has one tile at a time.
    [[nodiscard]] unsigned worker() const { return step_.worker; }
    /// The box that `read` gives: of a uniform tile, only its first value.
    [[nodiscard]] Box distinctBox() const;
    /// How many of the tile's values each one of that box stands for.
    [[nodiscard]] std::uint64_t repeats() const { return step_.isUniform ? elementCount(box().extents) : 1; }

    /// Row-major without gaps.
    [[nodiscard]] ConstTensor read(std::size_t input = 0);
    /// The whole tile with any strides, which may save a copy. Unwritten storage may have strides of 0.
    [[nodiscard]] ConstTensor view(std::size_t input = 0);
    /// What TileReader::missing tells of the values that were just read, on the same device.
    [[nodiscard]] std::optional<ConstTensor> missing(std::size_t input = 0);
    /// This worker's reader, for reading in another way. There is one only if each worker fetches its own
    /// tiles.
    [[nodiscard]] TileReader& reader(std::size_t input = 0);

    /// For a kernel that takes long: this share of the tile's time has passed since the last call. Throws
    /// Cancelled if the job was stopped.
    void advance(double share);

private:
    [[nodiscard]] ConstTensor fetch(std::size_t input, const Box& box, bool withoutGaps);

    Trip& trip_;
    const TileLoop::Step& step_;
    double done_ = 0;
};

/// Whether the job's memory can hold a result of this size.
[[nodiscard]] bool hasRoomForResult(std::uint64_t bytes, const Job& job);
/// Throws LimitExceeded if the job's memory cannot hold the work's result.
void requireRoomForResult(const Work& work, const Job& job);

class Pass {
public:
    using Kernel = std::function<void(PassTile&)>;

    /// A pass on the CPU. The job must outlive it.
    explicit Pass(const Job& job) : Pass(job, Device::cpu(), job.hostBudget(), 0) {}

    /// Calls `attempt` with a pass on the best device for the work, and returns the device that finished.
    /// When a GPU runs out of memory, it is called again: first with less of that memory, then, under auto,
    /// with the CPU. Under auto the CPU also takes over from a GPU that fails without a fault.
    static Device run(const Work& work, const Job& job, const std::function<void(const Pass&)>& attempt,
                      GpuStanding& standing = GpuStanding::ofProcess());

    [[nodiscard]] const Job& job() const { return job_; }
    [[nodiscard]] Device device() const { return device_; }
    /// On the same device, for work within one of this one's tiles. The job must outlive it.
    [[nodiscard]] Pass within(const Job& job) const { return {job, device_, memory_, 0}; }

    // What a job may plan with. None of it depends on what else is running, so neither do a result's bits.

    /// The memory on the pass's device.
    [[nodiscard]] std::uint64_t memory() const { return memory_; }
    /// The host memory that one running result may take besides the result itself.
    [[nodiscard]] std::uint64_t memoryForState() const { return job_.hostBudget() / 8; }
    /// How many values of `valueBytes` a tile can have if each core holds one, and at most `wantedBytes`.
    [[nodiscard]] std::uint64_t valuesPerTile(std::uint64_t valueBytes, std::uint64_t wantedBytes) const;
    /// The same if there is only one tile at a time.
    [[nodiscard]] std::uint64_t valuesPerLoneTile(std::uint64_t valueBytes, std::uint64_t wantedBytes) const;
    /// The coarser of two grids of chunks, grown as far as memory allows until a tile also spans the other,
    /// so that no chunk is decoded over and over.
    [[nodiscard]] Tiling sharedTiles(Tiling chunks, Tiling other, std::uint64_t valueBytes,
                                     std::uint64_t shortestRow = 1) const;

    void forEachTile(const TilePlan& plan, const Kernel& kernel) const { runTrip(plan, kernel, {}); }

    /// Calls `add(tile, partial)` for each tile, and `merge(partial)` for each batch in order. A partial is
    /// used again for a later batch, so `merge` must leave it empty.
    template <class Partial, class Add, class Merge>
    void fold(const TilePlan& plan, const Add& add, const Merge& merge) const {
        std::vector<std::unique_ptr<Partial>> partials(kMostSlotsPerWorker * availableThreads());
        runTrip(
            plan,
            [&](PassTile& tile) {
                std::unique_ptr<Partial>& partial = partials[tile.step().slot];
                if (!partial) partial = std::make_unique<Partial>();
                add(tile, *partial);
            },
            [&](std::size_t slot) { merge(*partials[slot]); });
    }

    /// The results of `measure(tile)`, joined in order by their `merge`. The plan has no batches and no
    /// holes.
    template <class Measure>
    [[nodiscard]] auto gather(const TilePlan& plan, const Measure& measure) const {
        using Result = std::invoke_result_t<Measure, PassTile&>;
        Result total{};
        fold<Result>(
            plan, [&](PassTile& tile, Result& partial) { partial = measure(tile); },
            [&](const Result& partial) { total.merge(partial); });
        return total;
    }

private:
    friend class Trip;
    static constexpr std::size_t kMostSlotsPerWorker = 32;

    Pass(const Job& job, Device device, std::uint64_t memory, std::uint64_t resultBytes)
        : job_(job), device_(device), memory_(memory), resultBytes_(resultBytes) {}

    void runTrip(const TilePlan& plan, const Kernel& kernel,
                 const std::function<void(std::size_t slot)>& merge) const;

    const Job& job_;
    Device device_;
    std::uint64_t memory_;
    std::uint64_t resultBytes_;
};

} // namespace h5prism::stream
