#include "engine/core/tile_loop.hpp"

#include "engine/core/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <map>
#include <mutex>

namespace h5prism {
namespace {

using Clock = std::chrono::steady_clock;

/// Within a region of this many values, each batch is asked whether it is uniform when its turn comes.
constexpr std::uint64_t kSmallRegion = 1U << 22;
constexpr auto kPauseInterval = std::chrono::milliseconds(250);

} // namespace

class TileLoop::Run {
public:
    Run(const TileLoop& loop, std::uint64_t first, std::uint64_t end, std::size_t slots, const Body& body)
        : loop_(loop), body_(body), end_(end), next_(first), merged_(first) {
        while (slots > 0) freeSlots_.push_back(--slots);
    }

    /// Returns false, with all that was started also merged, if it stopped for the deadline.
    bool until(Clock::time_point deadline, unsigned workers) {
        parallelFor(std::min<std::uint64_t>(workers, end_ - next_), workers,
                    [&](std::uint64_t, unsigned worker) {
                        try {
                            while (takeBatch(worker) && Clock::now() < deadline) {
                            }
                        } catch (...) {
                            const std::scoped_lock lock(mutex_);
                            // The error that is reported must not depend on timing either.
                            if (!failure_ || running_.at(worker) < failedBatch_) {
                                failure_ = std::current_exception();
                                failedBatch_ = running_.at(worker);
                            }
                            changed_.notify_all();
                        }
                    });
        if (failure_) std::rethrow_exception(failure_);
        return next_ == end_;
    }

private:
    bool takeBatch(unsigned worker) {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [&] { return failure_ || next_ == end_ || !freeSlots_.empty(); });
        if (failure_ || next_ == end_) return false;
        const std::uint64_t index = running_[worker] = next_++;
        // The slot that was freed last is the likeliest to be in cache.
        const std::size_t slot = freeSlots_.back();
        freeSlots_.pop_back();
        lock.unlock();
        visitBatch(index, worker, slot);
        lock.lock();
        if (!body_.merge) {
            freeSlots_.push_back(slot);
            return true;
        }
        finished_.emplace(index, slot);
        mergeWhatIsDue(lock);
        return true;
    }

    void visitBatch(std::uint64_t index, unsigned worker, std::size_t slot) const {
        Step step = loop_.firstStepOf(index);
        step.worker = worker;
        step.slot = slot;
        if (step.isUniform || !loop_.hasBatches_) return body_.visit(step);
        const Tiling tiles = loop_.tiles_.within(step.batch);
        for (std::uint64_t tile = 0; tile < tiles.size() && failedBatch_ > index; ++tile) {
            step.tile = placeWithin(step.batch, tiles[tile]);
            step.startsBatch = tile == 0;
            body_.visit(step);
        }
    }

    /// Only one worker finds the batch that is due, and the next is due once that one is merged.
    void mergeWhatIsDue(std::unique_lock<std::mutex>& lock) {
        while (!failure_) {
            const auto due = finished_.extract(merged_);
            if (!due) return;
            lock.unlock();
            body_.merge(due.mapped());
            lock.lock();
            ++merged_;
            freeSlots_.push_back(due.mapped());
            changed_.notify_all();
        }
    }

    const TileLoop& loop_;
    const Body& body_;
    std::mutex mutex_;
    std::condition_variable changed_;
    const std::uint64_t end_;
    std::uint64_t next_;
    std::uint64_t merged_;
    std::vector<std::size_t> freeSlots_;
    std::map<unsigned, std::uint64_t> running_;     // Each worker's batch.
    std::map<std::uint64_t, std::size_t> finished_; // The slot of each batch that waits to be merged.
    std::exception_ptr failure_;
    std::atomic<std::uint64_t> failedBatch_ = UINT64_MAX;
};

TileLoop::TileLoop(Tiling tiles, std::optional<Tiling> batches, const Box& box, IsUniform isUniform)
    : tiles_(std::move(tiles)), hasBatches_(batches.has_value()), isUniform_(std::move(isUniform)) {
    if (std::ranges::count(box.extents, 0U) == 0) addRegions(batches ? *batches : tiles_, box);
}

// Halving the slowest axis first keeps the batches in row-major order.
void TileLoop::addRegions(const Tiling& batches, const Box& box) {
    Tiling inside = batches.within(box);
    const bool isUniform = isUniform_ && isUniform_(box);
    if (isUniform || !isUniform_ || inside.size() == 1 || elementCount(box.extents) <= kSmallRegion) {
        const std::uint64_t count = isUniform ? 1 : inside.size();
        regions_.push_back({box, std::move(inside), isUniform, size_});
        size_ += count;
        uniformValues_ += isUniform ? elementCount(box.extents) : 0;
        return;
    }
    const Extents& counts = inside.counts();
    const auto axis = static_cast<std::size_t>(
        std::ranges::find_if(counts, [](auto count) { return count > 1; }) - counts.begin());
    const std::uint64_t middle = inside[counts[axis] / 2 * (inside.size() / counts[axis])].origin[axis];
    const std::size_t first = regions_.size();
    Box half = box;
    half.extents[axis] = middle;
    addRegions(batches, half);
    half.origin[axis] += middle;
    half.extents[axis] = box.extents[axis] - middle;
    addRegions(batches, half);
    // Halves that hold nothing uniform are joined again, or the list would grow with the array's size.
    if (regions_.size() != first + 2 || regions_[first].isUniform || regions_.back().isUniform) return;
    regions_.pop_back();
    regions_.back() = {box, std::move(inside), false, regions_.back().firstBatch};
}

TileLoop::Step TileLoop::firstStepOf(std::uint64_t batchIndex) const {
    const Region& region =
        *std::prev(std::ranges::upper_bound(regions_, batchIndex, {}, &Region::firstBatch));
    const bool isWhole = region.isUniform || region.batches.size() == 1;
    const Box batch =
        isWhole ? region.box : placeWithin(region.box, region.batches[batchIndex - region.firstBatch]);
    return {.tile = batch,
            .batch = batch,
            .batchIndex = batchIndex,
            .isUniform = isWhole ? region.isUniform : isUniform_ && isUniform_(batch)};
}

void TileLoop::run(std::uint64_t first, std::uint64_t end, unsigned workers, std::size_t slots,
                   const Body& body) const {
    Run run(*this, first, end, slots, body);
    while (!run.until(body.onPause ? Clock::now() + kPauseInterval : Clock::time_point::max(), workers))
        body.onPause();
}

} // namespace h5prism
