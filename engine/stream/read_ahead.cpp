#include "engine/stream/read_ahead.hpp"

#include "engine/core/error.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

using hdf5::RemoteFile;
using FileSpan = RemoteBytes::FileSpan;

/// With a round trip of 50 ms, this much in flight fills a link of 20 Gbit/s.
constexpr std::uint64_t kWindowBytes = 128U << 20;
/// What a tile and a request count for besides their bytes. They bound the lists.
constexpr std::uint64_t kTileCost = 4096;
constexpr std::uint64_t kRequestCost = 8192;

Reservation reserveWindow(const Job& job) {
    const std::uint64_t most = std::min(kWindowBytes, job.hostBudget() / 4);
    const NeverWait helping;
    return engine().reserve(Device::cpu(), most / 8, most, job);
}

/// An input may have further axes, such as the bytes of each struct. A tile needs all of those.
Box boxOfInput(const TilePlan& plan, std::size_t input, const Box& tile) {
    Box box = plan.boxOfInput ? plan.boxOfInput(input, tile) : tile;
    const Extents& extents = plan.inputs[input].extents();
    for (std::size_t axis = box.extents.size(); axis < extents.size(); ++axis) {
        box.origin.push_back(0);
        box.extents.push_back(extents[axis]);
    }
    return box;
}

} // namespace

std::unique_ptr<ReadAhead> ReadAhead::of(const TilePlan& plan, const Tiling& tiles, const Box& box,
                                         unsigned workers, const Job& job) {
    if (std::ranges::none_of(plan.inputs, RemoteBytes::isRemote) || std::ranges::count(box.extents, 0U) != 0)
        return nullptr;
    return std::make_unique<ReadAhead>(plan, tiles, box, workers, job);
}

ReadAhead::ReadAhead(const TilePlan& plan, Tiling tiles, Box box, unsigned workers, const Job& job)
    : plan_(plan),
      tiles_(std::move(tiles)),
      box_(std::move(box)),
      batches_(plan.batches.value_or(tiles_).within(box_)),
      window_(reserveWindow(job)),
      bytes_(job, window_.bytes() / 2),
      ofWorkers_(workers) {
    const std::uint64_t most = job.settings.keepResident ? job.hostBudget() / 4 : window_.bytes() / 2;
    keeps_ = std::ranges::all_of(plan.inputs, [&](const Array& input) { return input.bytes() <= most; });
}

ReadAhead::Batch ReadAhead::batchAt(const Box& box) const { return {box, tiles_.within(box)}; }

ReadAhead::Batch ReadAhead::takeBatch(const Box& box) {
    // Batches that lie further back than our workers can be were unwritten, or went to other processes.
    const auto behind = std::distance(coming_.begin(), coming_.lower_bound(box.origin));
    for (auto count = behind; count >= std::ssize(ofWorkers_); --count)
        cost_ -= coming_.extract(coming_.begin()).mapped().cost;
    if (auto listed = coming_.extract(box.origin)) return std::move(listed.mapped());
    for (std::uint64_t end = batches_.size(); nextBatch_ < end;) {
        const std::uint64_t middle = nextBatch_ + (end - nextBatch_) / 2;
        if (placeWithin(box_, batches_[middle]).origin <= box.origin) nextBatch_ = middle + 1;
        else end = middle;
    }
    return batchAt(box);
}

void ReadAhead::reach(const TileLoop::Step& step) {
    if (step.isUniform) return;
    const std::scoped_lock lock(mutex_);
    std::optional<Batch>& own = ofWorkers_.at(step.worker);
    // The next tile may need the same pieces, so they are let go of only after it has been listed.
    std::optional<Batch> finished;
    std::vector<ListedTile> done;
    if (!own || own->box != step.batch) {
        finished = std::exchange(own, takeBatch(step.batch));
        if (finished) cost_ -= finished->cost;
    }
    for (; !own->listed.empty() && own->listed.front().origin != step.tile.origin; own->listed.pop_front()) {
        own->cost -= own->listed.front().cost;
        cost_ -= own->listed.front().cost;
        done.push_back(std::move(own->listed.front()));
    }
    // Waiting until there is room for much lets the bytes of many tiles be joined.
    const bool runsLow =
        own->nextTile < own->tiles.size() && own->cost <= window_.bytes() / ofWorkers_.size() / 2;
    const bool hasRoom = cost_ <= window_.bytes() / 8 * 7;
    if (own->listed.empty() || (hasRoom && (runsLow || own->nextTile == own->tiles.size()))) topUp();
}

void ReadAhead::topUp() {
    std::vector<ListedTile*> added;
    for (std::optional<Batch>& batch : ofWorkers_) {
        if (batch) list(*batch, added);
    }
    // Long batches leave the whole window to those that are being read.
    const bool goesFurther = std::ranges::none_of(ofWorkers_, [](const std::optional<Batch>& batch) {
        return batch && batch->nextTile < batch->tiles.size();
    });
    // The window may have ended within the last batch. Its worker would wait a round trip for the rest.
    if (goesFurther && !coming_.empty()) list(coming_.rbegin()->second, added);
    for (; goesFurther && cost_ < window_.bytes() && nextBatch_ < batches_.size(); ++nextBatch_) {
        const Box box = placeWithin(box_, batches_[nextBatch_]);
        list(coming_.emplace(box.origin, batchAt(box)).first->second, added);
    }
    fetch(added);
}

void ReadAhead::list(Batch& batch, std::vector<ListedTile*>& added) {
    const std::uint64_t share = window_.bytes() / ofWorkers_.size();
    for (; batch.nextTile < batch.tiles.size() &&
           (batch.listed.empty() || (batch.cost < share && cost_ < window_.bytes()));
         ++batch.nextTile) {
        const Box box = placeWithin(batch.box, batch.tiles[batch.nextTile]);
        try {
            for (std::size_t input = 0; input < plan_.inputs.size(); ++input)
                bytes_.addValues(plan_.inputs[input], selectBox(boxOfInput(plan_, input, box)));
        } catch (const Error& error) {
            if (!leavesHole(error.status())) throw; // Damage is reported by whoever reads the tile.
        }
        ListedTile tile{box.origin, bytes_.take(), kTileCost};
        if (batch.listed.empty() || batch.listed.back().spans != tile.spans) {
            for (const FileSpan& span : tile.spans) tile.cost += kRequestCost + span.end - span.offset;
        }
        batch.cost += tile.cost;
        cost_ += tile.cost;
        added.push_back(&batch.listed.emplace_back(std::move(tile)));
    }
}

void ReadAhead::fetch(const std::vector<ListedTile*>& added) {
    std::vector<FileSpan> all;
    for (const ListedTile* const tile : added) all.insert(all.end(), tile->spans.begin(), tile->spans.end());
    std::vector<RemoteFile::Pieces> held;
    for (const auto& [file, offset, end] : RemoteBytes::joined(std::move(all))) {
        if (!files_.contains(file)) files_.emplace(file, file->withoutGuesses());
        held.push_back(file->fetch(offset, end - offset));
        if (keeps_) file->keep(held.back(), false);
    }
    for (ListedTile* const tile : added) {
        for (const auto& [file, offset, end] : tile->spans)
            std::ranges::move(file->fetch(offset, end - offset), std::back_inserter(tile->pieces));
    }
}

} // namespace h5prism::stream
