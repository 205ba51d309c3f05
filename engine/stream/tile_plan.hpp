#pragma once

#include "engine/core/records/picture.hpp"
#include "engine/core/tile_loop.hpp"
#include "engine/stream/array.hpp"
#include "engine/stream/file_watch.hpp"
#include "engine/stream/origin.hpp"

namespace h5prism::ranks {
struct Mailing;
}

namespace h5prism::stream {

/// How the inputs' tiles get to the kernel.
enum class Fetch : std::uint8_t {
    /// ByWorker on the CPU, and ByAllCores on a GPU.
    ForDevice,
    /// Each worker reads its own tiles into host memory, where they are still in its cache for the kernel.
    ByWorker,
    /// All free cores fill a buffer on the pass's device, which is kept while the next tile needs the same
    /// box.
    ByAllCores,
};

/// What a job says about one trip through its inputs. Only `inputs` or `tiles` is needed.
struct TilePlan {
    /// They have the tiles' extents, unless `boxOfInput` is set.
    std::vector<Array> inputs{};
    /// Any further files that the kernel reads.
    FileWatch files{};

    /// Left out, the pass chooses tiles that suit the inputs, the device and the memory.
    std::optional<Tiling> tiles{};
    /// Groups of tiles that add to one partial result. Left out, each tile has its own.
    std::optional<Tiling> batches{};
    /// The only part of the array to go through.
    std::optional<Box> box{};
    /// The box of an input that a tile needs, if it is not the tile's own.
    std::function<Box(std::size_t input, const Box& tile)> boxOfInput{};
    /// If set, a region for which it is true becomes one uniform tile.
    TileLoop::IsUniform isUniform{};
    /// The tiles that the pass chooses for several inputs have rows of at least this many values, if they
    /// can.
    std::uint64_t shortestRow = 1;

    Fetch fetch = Fetch::ForDevice;
    /// One tile at a time, on the calling thread. The kernel may then use all cores itself.
    bool inOrder = false;
    Visits visits = Visits::One;

    /// The memory that the kernel needs on the pass's device while it works on a tile of these extents.
    std::function<std::uint64_t(const Extents& tile)> scratchBytes{};
    /// The host memory of one partial result.
    std::uint64_t partialBytes = 0;
    /// The host memory that the job fills during the whole trip.
    std::uint64_t heldBytes = 0;

    /// What the progress counts up to, if not the bytes of the inputs.
    std::optional<std::uint64_t> progressBytes{};
    /// How much of a tile's time goes into a fetch by all cores. The kernel reports the rest, or nothing.
    double fetchShare = 1;

    /// If set, a box whose values are damaged or missing is noted here, and the kernel gets the boxes around
    /// it. It must then read before it changes anything.
    std::vector<Hole>* holes = nullptr;
    /// Called once the memory is granted, before the first tile.
    std::function<void()> onStart{};
    /// Called a few times a second on the calling thread, while no kernel runs.
    std::function<void()> onPause{};

    /// The ranks of an MPI job each take some of the batches, and the job then combines what they found.
    /// Otherwise every rank goes through all of them. The tiles must be the same on every rank.
    bool isShared = false;
    /// The letters that the ranks exchange during a shared trip.
    std::vector<ranks::Mailing*> mailings{};
};

/// A TilePlan::scratchBytes for a kernel that needs this many bytes for each value.
[[nodiscard]] inline auto bytesPerValue(std::uint64_t bytes) {
    return [bytes](const Extents& tile) { return checkedProduct(elementCount(tile), bytes); };
}

/// Whether an error concerns some stored values only, so that a view can go on without them.
[[nodiscard]] bool leavesHole(Status status);

} // namespace h5prism::stream
