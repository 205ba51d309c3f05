#include "engine/datasets/browse/spool.hpp"

#include "engine/core/host_memory.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/hdf5/objects/layout.hpp"
#include "engine/stream/strided_read.hpp"

#include <algorithm>
#include <unistd.h>

namespace h5prism::datasets {
namespace {

using stream::kSystemCallBytes;

/// In the source's axes.
struct Grain {
    Tiling tiles;
    /// What must be read to get any value in it.
    Extents leastRead;
};

Grain grainOf(const ValueReader& reader) {
    const hdf5::Located& located = reader.located();
    const std::uint64_t size = reader.type().size;
    if (reader.isStreamed()) {
        const stream::Array array = stream::Array::open(located, true);
        const Extents cell = array.chunks().tileExtents();
        return {array.chunks(),
                array.isCompressed() ? cell : tileInRows(cell, kSystemCallBytes / size).tileExtents()};
    }
    const Extents chunk =
        hdf5::listFilters(located.dataset).empty() ? Extents() : hdf5::chunkExtents(located.dataset);
    Extents cell;
    for (std::size_t axis = 0; axis < located.selection.size(); ++axis) {
        const Range& range = located.selection[axis];
        if (!range.dropped)
            cell.push_back(axis < chunk.size() ? divideUp(chunk[axis], std::abs(range.step)) : 1);
    }
    const Tiling tiles(reader.extents(), cell);
    return {tiles, tiles.tileExtents()};
}

} // namespace

std::unique_ptr<Spool> Spool::ifWorthwhile(const ValueReader& reader, const Axes& order,
                                           std::uint64_t slabValues, const std::string& file) {
    constexpr std::uint64_t kPasses = 3; // Reading the source, then writing and reading the spool.
    const Extents extents = reordered(reader.extents(), order);
    if (elementCount(extents) <= slabValues || reader.type().isIndirect()) return nullptr;
    const Grain grain = grainOf(reader);
    const Extents slab = tileInRows(extents, slabValues).tileExtents();
    const Extents first = reordered(grain.tiles[0].extents, order);
    const Extents cell = reordered(grain.tiles.tileExtents(), order);
    Coordinates phase(cell.size());
    std::ranges::transform(cell, first, phase.begin(), std::minus());
    Tiling tiles = Tiling(extents, cell, phase).joinedInRows(slabValues);

    std::uint64_t rereads = 1;
    std::uint64_t pieceBytes = reader.type().size; // What a slab takes of a tile.
    for (std::size_t axis = 0; axis < slab.size(); ++axis) {
        rereads *= divideUp(grain.leastRead[order[axis]], slab[axis]);
        pieceBytes *= std::min(slab[axis], tiles.cell()[axis]);
    }
    if (rereads <= kPasses + kSystemCallBytes / pieceBytes) return nullptr;
    try {
        return std::make_unique<Spool>(reader, std::move(tiles), file);
    } catch (const Error&) {
        return nullptr; // The export itself may still fit.
    }
}

Spool::Spool(const ValueReader& reader, Tiling tiles, const std::string& file)
    : reader_(reader), tiles_(std::move(tiles)), firstTile_(tiles_[0].extents), file_(file + ".spool") {
    constexpr std::uint64_t kShareOfDisk = 4; // Text may take thrice the room of the values.
    file_.requireSpace(checkedProduct(elementCount(tiles_.extents()), kShareOfDisk * reader.type().size));
}

std::uint64_t Spool::offsetOf(const Coordinates& at) const {
    std::uint64_t before = 0; // Elements in earlier tiles.
    std::uint64_t within = 0;
    std::uint64_t face = 1; // The tile's elements across the axes so far.
    for (std::size_t axis = 0; axis < at.size(); ++axis) {
        const std::uint64_t extent = tiles_.extents()[axis], cell = tiles_.cell()[axis],
                            first = firstTile_[axis];
        const std::uint64_t start = at[axis] < first ? 0 : at[axis] - (at[axis] - first) % cell;
        const std::uint64_t length = start == 0 ? first : std::min(cell, extent - start);
        before = before * extent + start * face;
        within = within * length + at[axis] - start;
        face *= length;
    }
    return (before + within) * reader_.type().size;
}

void Spool::fill(const stream::Pass& pass, const Read& read, ProgressMeter& progress) {
    const std::uint64_t size = reader_.type().size;
    HostBytes packed;
    const stream::TilePlan plan{
        .tiles = tiles_, .inOrder = true, .scratchBytes = stream::bytesPerValue(2 * size)};
    pass.forEachTile(plan, [&](const stream::PassTile& current) {
        const Box& tile = current.box();
        const hdf5::Values values = read(tile);
        const Strides strides = hdf5::packedStrides(tile.extents, size);
        const std::uint64_t bytes = values.size() * size;
        const bool isPacked = values.strides == strides;
        if (!isPacked)
            copyStrided(packed.reserve(bytes), strides, values.first, values.strides, tile.extents, size);
        file_.writeAt(offsetOf(tile.origin), {isPacked ? values.first : packed.data(), bytes});
        progress.add(bytes);
    });
}

hdf5::Values Spool::read(const Box& slab) const {
    const std::uint64_t size = reader_.type().size;
    const Strides strides = hdf5::packedStrides(slab.extents, size);
    const auto values = std::make_shared<HostBytes>(elementCount(slab.extents) * size);
    HostBytes buffer;
    const Tiling pieces = tiles_.within(slab);
    for (std::uint64_t index = 0; index < pieces.size(); ++index) {
        // A run of the output meets each tile in a run of that tile.
        const Box piece = pieces[index];
        const std::uint64_t bytes = elementCount(piece.extents) * size;
        const auto offset = static_cast<off_t>(offsetOf(placeWithin(slab, piece).origin));
        if (std::cmp_not_equal(pread(file_.descriptor(), buffer.reserve(bytes), bytes, offset), bytes))
            throw systemError(Status::ReadFailed, "Cannot read the temporary file " + file_.path());
        copyStrided(values->data() + ravel(piece.origin, slab.extents) * size, strides, buffer.data(),
                    hdf5::packedStrides(piece.extents, size), piece.extents, size);
    }
    return {reader_.located().dataset, &reader_.type(), slab.extents, strides, values->data(), values};
}

} // namespace h5prism::datasets
