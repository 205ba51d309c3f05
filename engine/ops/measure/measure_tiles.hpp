#pragma once

// The algorithm that statistics and comparisons share: measure each tile, and merge in order.

#include "engine/core/parallel.hpp"
#include "engine/core/tile_loop.hpp"
#include "engine/device/devices.hpp"
#include "engine/device/stream.hpp"
#include "engine/ops/measure/dense_tiles.hpp"

#include <algorithm>

namespace h5prism::ops {

/// A tile whose elements follow one another in the tensor's row-major order.
struct DenseTile {
    Box box;
    std::uint64_t start = 0;
    std::uint64_t count = 0;
    std::byte* scratch = nullptr;
};

struct TileLayout {
    Tiling tiles;
    /// The scratch memory for one tile.
    std::uint64_t scratchBytes = 0;
    std::uint64_t movedBytes = 0;

    [[nodiscard]] DenseTile tile(std::uint64_t index, void* scratch) const {
        const Box box = tiles[index];
        return {box, indexInWhole(0, box, tiles.extents()), elementCount(box.extents),
                static_cast<std::byte*>(scratch)};
    }
    [[nodiscard]] double seconds(Device device) const {
        return static_cast<double>(movedBytes) / device::properties(device).bytesPerSecond;
    }
};

/// `measure(operands, tile, stream)` returns a tile's result. Tiles go to all cores.
template <class Operation, class Measure>
Algorithm<typename Operation::Addresses> measureTilesOnCpu(const TileLayout& layout, const Measure& measure) {
    const auto slots = static_cast<unsigned>(
        std::clamp<std::uint64_t>(layout.tiles.size(), 1, device::properties(Device::cpu()).multiprocessors));
    return {{"runs", slots * layout.scratchBytes, layout.seconds(Device::cpu())},
            [=](const typename Operation::Addresses& operands, Workspace workspace, device::Stream& stream) {
                const unsigned workers = std::min(slots, availableThreads());
                typename Operation::State total{};
                std::vector<typename Operation::State> partials(workers == 1 ? 1 : 8 * workers);
                const auto visit = [&](const TileLoop::Step& step) {
                    std::byte* scratch =
                        static_cast<std::byte*>(workspace.data) + step.worker * layout.scratchBytes;
                    partials[step.slot] = measure(operands, layout.tile(step.batchIndex, scratch), stream);
                };
                TileLoop(layout.tiles, {}, wholeBox(layout.tiles.extents()))
                    .run(workers, partials.size(),
                         {visit, [&](std::size_t slot) { total.merge(partials[slot]); }});
                *operands.result = total;
            }};
}

/// `queue(operands, tile, partials, stream)` merges a tile into the result, which the tile that starts
/// at 0 overwrites. An empty tensor has one empty tile.
template <class Operation, class Queue>
Algorithm<typename Operation::Addresses> measureTilesOnGpu(const TileLayout& layout, Device gpu,
                                                           std::uint64_t partialBytes, const Queue& queue) {
    return {{"runs", layout.scratchBytes + partialBytes, layout.seconds(gpu)},
            [=](const typename Operation::Addresses& operands, Workspace workspace, device::Stream& stream) {
                void* partials = static_cast<std::byte*>(workspace.data) + layout.scratchBytes;
                if (layout.tiles.size() == 0)
                    queue(operands, DenseTile{wholeBox(layout.tiles.extents())}, partials, stream);
                for (std::uint64_t index = 0; index < layout.tiles.size(); ++index) {
                    queue(operands, layout.tile(index, workspace.data), partials, stream);
                }
            }};
}

} // namespace h5prism::ops
