#pragma once

#include "engine/core/engine.hpp"
#include "engine/stream/remote_bytes.hpp"
#include "engine/stream/tile_plan.hpp"

#include <deque>

namespace h5prism::stream {

/// Fetches the remote bytes of the tiles that a pass will come to next, so that no worker waits for a round
/// trip. It holds each piece until the last tile that needs it is done. Usable from any thread.
class ReadAhead {
public:
    /// Null unless an input of the plan is remote. The plan and the job must outlive it.
    [[nodiscard]] static std::unique_ptr<ReadAhead> of(const TilePlan& plan, const Tiling& tiles,
                                                       const Box& box, unsigned workers, const Job& job);
    ReadAhead(const TilePlan& plan, Tiling tiles, Box box, unsigned workers, const Job& job);

    /// A worker starts on this tile, and so is done with its last.
    void reach(const TileLoop::Step& step);

private:
    struct ListedTile {
        Coordinates origin;
        std::vector<RemoteBytes::FileSpan> spans;
        /// What it counts for in the window. Spans that the tile before it has too are not counted again.
        std::uint64_t cost = 0;
        hdf5::RemoteFile::Pieces pieces{};
    };
    /// One worker goes through a batch in order, so each batch is read ahead by itself.
    struct Batch {
        Box box;
        Tiling tiles;
        std::uint64_t nextTile = 0;
        std::deque<ListedTile> listed{};
        std::uint64_t cost = 0;
    };

    [[nodiscard]] Batch batchAt(const Box& box) const;
    [[nodiscard]] Batch takeBatch(const Box& box);
    /// Lists more tiles, and fetches their bytes together.
    void topUp();
    void list(Batch& batch, std::vector<ListedTile*>& added);
    void fetch(const std::vector<ListedTile*>& added);

    const TilePlan& plan_;
    const Tiling tiles_;
    const Box box_;
    const Tiling batches_;
    const Reservation window_;
    /// Whether the fetched bytes go into the cache too. They do if they are few, or will be wanted again.
    bool keeps_ = false;

    std::mutex mutex_; // Guards all that follows.
    RemoteBytes bytes_;
    std::vector<std::optional<Batch>> ofWorkers_;
    /// Listed batches that no worker has taken yet, by their origins.
    std::map<Coordinates, Batch> coming_;
    std::uint64_t nextBatch_ = 0;
    std::uint64_t cost_ = 0;
    std::map<const hdf5::RemoteFile*, std::shared_ptr<const hdf5::RemoteFile>> files_;
};

} // namespace h5prism::stream
