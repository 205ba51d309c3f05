#pragma once

#include "engine/core/engine.hpp"
#include "engine/stream/pass.hpp"
#include "engine/stream/tile_buffer.hpp"

#include <mutex>

namespace h5prism::stream {

/// One trip of a Pass through its tiles, with the readers, buffers and memory that last as long as it does.
class Trip {
public:
    /// Both must outlive it.
    Trip(const Pass& pass, const TilePlan& plan);

    void run(const Pass::Kernel& kernel, const std::function<void(std::size_t slot)>& merge) &&;

    // For PassTile.

    [[nodiscard]] const Job& job() const { return pass_.job(); }
    [[nodiscard]] bool usesBuffers() const { return usesBuffers_; }
    [[nodiscard]] Box boxOfInput(std::size_t input, const Box& tile) const {
        return plan_.boxOfInput ? plan_.boxOfInput(input, tile) : tile;
    }
    /// The first input that gives a tile the same values as this one, so that they can share a buffer.
    [[nodiscard]] std::size_t firstAlike(std::size_t input, const Box& tile) const;
    [[nodiscard]] TileReader& reader(unsigned worker, std::size_t input);
    [[nodiscard]] TileBuffer& buffer(unsigned worker, std::size_t input);
    [[nodiscard]] double fetchSharePerInput() const {
        return plan_.fetchShare / static_cast<double>(plan_.inputs.size());
    }
    /// Reports that this share of a running tile is done.
    void reportWithin(const Box& tile, double share);

private:
    [[nodiscard]] Tiling tilesOnHost() const;
    [[nodiscard]] Tiling tilesOnGpu() const;
    [[nodiscard]] bool isMostlyUniform() const;
    [[nodiscard]] std::uint64_t scratchBytes(const Extents& tile) const;
    /// The GPU memory that a buffer of that many values takes, with what is needed to compute them.
    [[nodiscard]] std::uint64_t bytesOnGpu(const Array& input, std::uint64_t values) const;
    [[nodiscard]] std::uint64_t valuesOfInput(std::size_t input, const Extents& tile) const;
    /// Whether there is one tile at a time, however many cores there are.
    [[nodiscard]] bool isSerial() const;
    /// Sets the number of workers and slots, for at most this many batches.
    void reserveMemory(std::uint64_t batches);
    void reserveOnGpu(const Extents& tile);

    /// Throws unless all ranks have the same files and tiles.
    void agreeWithRanks(const TileLoop& loop) const;
    void runLoop(const TileLoop& loop, const TileLoop::Body& body);
    void requireUnchanged() const;
    void visitAroundHoles(const Pass::Kernel& kernel, const TileLoop::Step& step);
    void report(std::uint64_t values, double runningValues);
    void keepResident();

    const Pass& pass_;
    const TilePlan& plan_;
    const bool usesBuffers_;
    const bool joinsUniform_;
    const Tiling tiles_;
    const Box box_;
    /// For buffers: each input's key, and all its values if they are on the device already.
    std::vector<std::string> keys_;
    std::vector<std::optional<ResidentTensor>> present_;

    unsigned workers_ = 1;
    std::size_t slots_ = 1;
    Reservation onHost_;
    Reservation onGpu_;
    /// For each worker and input, made when first needed.
    std::vector<std::optional<TileReader>> readers_;
    std::vector<std::optional<TileBuffer>> buffers_;

    std::mutex mutex_; // Guards the holes and the progress.
    std::uint64_t progressBytes_ = 0;
    std::uint64_t doneValues_ = 0;
    /// How many ranks share the tiles. Each reckons that the others have come as far as it has.
    unsigned ranks_ = 1;
};

} // namespace h5prism::stream
