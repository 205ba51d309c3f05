#include "engine/stream/trip.hpp"

#include "engine/core/current_job.hpp"
#include "engine/core/error.hpp"
#include "engine/core/ranks.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/gpu_recipe.hpp"
#include "engine/stream/read_ahead.hpp"
#include "engine/stream/rounds.hpp"
#include "engine/stream/upload.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::stream {
namespace {

/// Past this many holes, or chunks to look for them in, the values count as unreadable.
constexpr std::uint64_t kMostHoles = 1U << 16;
/// On a GPU, the written parts of a mostly unwritten array go in tiles of this many values.
constexpr std::uint64_t kValuesAmongUniform = 1U << 20;

std::uint64_t bytesOfInputs(const TilePlan& plan, const Box& box) {
    Int128 bytes = 0;
    for (const Array& input : plan.inputs)
        bytes +=
            Int128{elementCount(plan.boxOfInput ? input.extents() : box.extents)} * byteSize(input.dtype());
    return static_cast<std::uint64_t>(std::min<Int128>(bytes, UINT64_MAX));
}

} // namespace

Trip::Trip(const Pass& pass, const TilePlan& plan)
    : pass_(pass),
      plan_(plan),
      usesBuffers_(plan.fetch == Fetch::ByAllCores ||
                   (plan.fetch == Fetch::ForDevice && pass.device().isGpu())),
      joinsUniform_(plan.isUniform && (!usesBuffers_ || isMostlyUniform())),
      tiles_(plan.tiles     ? *plan.tiles
             : usesBuffers_ ? tilesOnGpu()
                            : tilesOnHost()),
      box_(plan.box ? *plan.box : wholeBox(tiles_.extents())),
      progressBytes_(plan.progressBytes ? *plan.progressBytes : bytesOfInputs(plan, box_)) {
    if (plan.box) checkSelection(selectBox(box_), tiles_.extents());
    if (!usesBuffers_) return;
    for (const Array& input : plan.inputs) {
        keys_.push_back(keyOf(input));
        present_.push_back(
            findOnDevice(input, pass.device(), plan.visits == Visits::Many ? Match::Within : Match::Exact));
    }
}

Tiling Trip::tilesOnHost() const {
    const std::vector<Array>& inputs = plan_.inputs;
    if (inputs.size() == 1) return inputs[0].tiles();
    std::uint64_t valueBytes = scratchBytes(Extents(inputs[0].extents().size(), 1));
    std::uint64_t leastValues = 0;
    for (const Array& input : inputs) {
        valueBytes += byteSize(input.dtype());
        leastValues = std::max(leastValues, input.origin().costs.valuesPerParallelRead);
    }
    Tiling tiles = inputs[0].chunks();
    for (const Array& other : std::span(inputs).subspan(1))
        tiles = pass_.sharedTiles(tiles, other.chunks(), valueBytes, plan_.shortestRow);
    return tiles.joinedInRows(leastValues);
}

// Whether an input is there already makes no difference to the tiles, and so none to a result's bits.
Tiling Trip::tilesOnGpu() const {
    constexpr std::uint64_t kFewestValues = 128;
    const Tiling chunks = plan_.inputs[0].chunks();
    std::uint64_t memory = pass_.memory();
    const auto fits = [&](std::uint64_t values) {
        const Extents tile = chunks.joinedInRows(values).tileExtents();
        std::uint64_t bytes = scratchBytes(tile);
        for (const Array& input : plan_.inputs) bytes += bytesOnGpu(input, elementCount(tile));
        return bytes <= memory;
    };
    std::uint64_t values = std::min(elementCount(chunks.extents()), pass_.memory());
    if (joinsUniform_) values = std::min(values, kValuesAmongUniform);
    if (values < elementCount(chunks.extents()) || !fits(values)) memory = roomForTiles(plan_.inputs, memory);
    while (values > kFewestValues && !fits(values)) values = values / 4 * 3;
    return chunks.joinedInRows(values);
}

bool Trip::isMostlyUniform() const {
    const Tiling tiles = plan_.inputs[0].chunks().joinedInRows(kValuesAmongUniform);
    const std::uint64_t values = elementCount(tiles.extents());
    return tiles.size() >= 16 &&
           TileLoop(tiles, {}, wholeBox(tiles.extents()), plan_.isUniform).uniformValues() >= values / 4 * 3;
}

std::uint64_t Trip::scratchBytes(const Extents& tile) const {
    return plan_.scratchBytes ? plan_.scratchBytes(tile) : 0;
}

std::uint64_t Trip::bytesOnGpu(const Array& input, std::uint64_t values) const {
    const std::uint64_t working = pass_.device().isGpu() ? bytesToCompute(input, values, pass_.memory()) : 0;
    return TileBuffer::bytesFor(input, values) + working;
}

std::uint64_t Trip::valuesOfInput(std::size_t input, const Extents& tile) const {
    return elementCount(boxOfInput(input, wholeBox(tile)).extents);
}

bool Trip::isSerial() const {
    return plan_.inOrder || (pass_.device().isGpu() && usesBuffers_) ||
           std::ranges::any_of(plan_.inputs, [](const Array& input) {
               return input.origin().costs.valuesPerParallelRead != 0;
           });
}

void Trip::reserveMemory(std::uint64_t batches) {
    constexpr std::uint64_t kPartialBytesPerWorker = 1U << 20;
    const Extents tile = tiles_.within(box_).tileExtents();
    const bool isOnGpu = pass_.device().isGpu();
    const std::uint64_t slotsPerWorker = std::clamp<std::uint64_t>(
        kPartialBytesPerWorker / (plan_.partialBytes + 1), 2, Pass::kMostSlotsPerWorker);

    std::uint64_t workerBytes = 1 + slotsPerWorker * plan_.partialBytes;
    if (!isOnGpu || !usesBuffers_) workerBytes += scratchBytes(tile);
    for (std::size_t input = 0; input < plan_.inputs.size(); ++input) {
        const Array& array = plan_.inputs[input];
        if (!usesBuffers_) workerBytes += readerBytes(array, valuesOfInput(input, tile));
        else if (!isOnGpu && !present_[input])
            workerBytes += TileBuffer::bytesFor(array, valuesOfInput(input, tile));
    }
    // Workers leave the cache its half, unless they fill buffers: those take the cache's place.
    const std::uint64_t room =
        engine().limit(Device::cpu(), job()) - (usesBuffers_ ? 0 : hostCacheBytes(job()));
    workers_ = static_cast<unsigned>(std::clamp<std::uint64_t>(std::min(room / workerBytes, batches), 1,
                                                               isSerial() ? 1 : availableThreads()));

    // The GPU comes first, as only a thread's first reservation can wait its turn.
    if (isOnGpu) reserveOnGpu(tile);
    const std::uint64_t held = plan_.heldBytes + pass_.resultBytes_;
    onHost_ = engine().reserve(Device::cpu(), held + workerBytes, held + workers_ * workerBytes, job());
    workers_ = std::min<unsigned>(workers_, static_cast<unsigned>((onHost_.bytes() - held) / workerBytes));
    slots_ = workers_ * slotsPerWorker;
}

void Trip::reserveOnGpu(const Extents& tile) {
    std::uint64_t workerBytes = 1 + scratchBytes(tile);
    for (std::size_t input = 0; input < present_.size(); ++input) {
        if (!present_[input]) workerBytes += bytesOnGpu(plan_.inputs[input], valuesOfInput(input, tile));
    }
    const std::uint64_t wanted = std::clamp<std::uint64_t>(pass_.memory() / workerBytes, 1, workers_);
    onGpu_ = engine().reserve(pass_.device(), workerBytes, wanted * workerBytes, job());
    workers_ = static_cast<unsigned>(onGpu_.bytes() / workerBytes);
}

void Trip::run(const Pass::Kernel& kernel, const std::function<void(std::size_t)>& merge) && {
    const TileLoop::IsUniform isUniform = [this](const Box& box) {
        job().throwIfStopped();
        return plan_.isUniform(box);
    };
    const TileLoop loop(tiles_, plan_.batches, box_, joinsUniform_ ? isUniform : TileLoop::IsUniform());
    if (loop.size() != 0) reserveMemory(loop.size());
    if (usesBuffers_) buffers_.resize(workers_ * plan_.inputs.size());
    else readers_.resize(workers_ * plan_.inputs.size());
    if (plan_.onStart) plan_.onStart();

    const Job quiet = (job().stop.stop_possible() ? job() : CurrentJob::get()).quiet();
    const CurrentJob current(quiet); // It stops the waits for a server.
    // Buffers are filled by passes of their own.
    const auto ahead = usesBuffers_ ? nullptr : ReadAhead::of(plan_, tiles_, box_, workers_, job());
    const auto visit = [&](const TileLoop::Step& step) {
        job().throwIfStopped();
        if (ahead) ahead->reach(step);
        visitAroundHoles(kernel, step);
        report(elementCount(step.tile.extents), 0);
    };
    try {
        runLoop(loop, {visit, merge, plan_.onPause});
    } catch (const Error& error) {
        // A live view cancels its request to make the next, which wants the same values.
        if (error.status() == Status::Cancelled) keepResident();
        throw;
    }
    keepResident();
    if (plan_.holes != nullptr)
        std::ranges::sort(*plan_.holes, {}, [](const Hole& hole) { return hole.box.origin; });
}

void Trip::agreeWithRanks(const TileLoop& loop) const {
    std::vector<FileVersion> files;
    const std::string name = plan_.inputs.empty() ? "the files" : plan_.inputs[0].name();
    std::string layout;
    for (const Array& input : plan_.inputs) {
        files.insert(files.end(), input.origin().files.begin(), input.origin().files.end());
        layout += fmt::format("{} {} ", dtypeName(input.dtype()), formatExtents(input.extents()));
    }
    ranks::requireSameFiles(files, plan_.inputs.size() > 1 ? name + " or another input" : name);
    layout += fmt::format("{} {} {} {} {} {}", pass_.device().isGpu(), formatExtents(box_.extents),
                          formatExtents(tiles_.cell()), formatExtents(plan_.batches.value_or(tiles_).cell()),
                          loop.size(), isSerial());
    ranks::tellAll("how to divide the work\n" + layout, {}, [](Letter&) {});
}

void Trip::runLoop(const TileLoop& loop, const TileLoop::Body& body) {
    if (plan_.isShared && ranks::areTogether()) {
        agreeWithRanks(loop);
        ranks_ = ranks::count();
        const Rounds rounds{loop.size(), progressBytes_, isSerial(), pass_.memoryForState(), plan_.mailings};
        return rounds.run(
            [&](std::uint64_t first, std::uint64_t end) { loop.run(first, end, workers_, slots_, body); },
            [this] { requireUnchanged(); });
    }
    // In a serial trip all ranks come to each tile in turn, so they can share the trips within it.
    std::optional<ranks::Alone> alone;
    if (!isSerial()) alone.emplace();
    loop.run(workers_, slots_, body);
    requireUnchanged();
}

void Trip::requireUnchanged() const {
    plan_.files.during([] {});
    for (const Array& input : plan_.inputs) input.origin().requireUnchanged();
}

void Trip::visitAroundHoles(const Pass::Kernel& kernel, const TileLoop::Step& step) {
    try {
        PassTile tile(*this, step);
        kernel(tile);
    } catch (const Error& error) {
        if (plan_.holes == nullptr || !leavesHole(error.status())) throw;
        const Tiling chunks = plan_.inputs[0].chunks().within(step.tile);
        if (chunks.size() > kMostHoles) throw;
        if (chunks.size() == 1) {
            const std::scoped_lock lock(mutex_);
            if (plan_.holes->size() == kMostHoles) throw;
            return plan_.holes->push_back({step.tile, error.what(), error.status()});
        }
        TileLoop::Step smaller = step;
        for (std::uint64_t index = 0; index < chunks.size(); ++index) {
            smaller.tile = placeWithin(step.tile, chunks[index]);
            visitAroundHoles(kernel, smaller);
        }
    }
}

std::size_t Trip::firstAlike(std::size_t input, const Box& tile) const {
    for (std::size_t other = 0; other < input && !keys_[input].empty(); ++other) {
        if (keys_[other] == keys_[input] && boxOfInput(other, tile) == boxOfInput(input, tile)) return other;
    }
    return input;
}

TileReader& Trip::reader(unsigned worker, std::size_t input) {
    std::optional<TileReader>& reader = readers_.at(worker * plan_.inputs.size() + input);
    return reader ? *reader : reader.emplace(plan_.inputs[input], job(), plan_.visits);
}

TileBuffer& Trip::buffer(unsigned worker, std::size_t input) {
    std::optional<TileBuffer>& buffer = buffers_.at(worker * plan_.inputs.size() + input);
    return buffer ? *buffer : buffer.emplace(plan_.inputs[input], pass_.device(), present_[input]);
}

void Trip::reportWithin(const Box& tile, double share) {
    // With several tiles running, the shares of one and another would make the progress go back and forth.
    if (workers_ == 1) report(0, share * static_cast<double>(elementCount(tile.extents)));
    else job().throwIfStopped();
}

void Trip::report(std::uint64_t values, double runningValues) {
    job().throwIfStopped();
    if (!job().onProgress) return;
    const std::scoped_lock lock(mutex_);
    doneValues_ += values;
    const long double share =
        (static_cast<long double>(doneValues_) + runningValues) * ranks_ / elementCount(box_.extents);
    job().onProgress({static_cast<std::uint64_t>(std::min(share, 1.0L) * progressBytes_), progressBytes_});
}

void Trip::keepResident() {
    onGpu_ = {}; // Or the values would count twice.
    for (std::optional<TileBuffer>& buffer : buffers_) {
        if (buffer) std::move(*buffer).keepIfWhole(job());
    }
}

} // namespace h5prism::stream
