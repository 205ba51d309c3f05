#include "engine/datasets/browse/spool.hpp"

#include "engine/core/host_memory.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/hdf5/objects/layout.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/strided_read.hpp"

#include <algorithm>
#include <unistd.h>

namespace h5prism::datasets {
namespace {

using stream::kSystemCallBytes;

/// The chunks of the source, in its own order of axes.
struct SourceChunks {
    Tiling tiles;
    /// The smallest box that has to be read to get any one value.
    Extents leastRead;
};

SourceChunks sourceChunksOf(const ValueReader& reader) {
    const hdf5::Located& located = reader.located();
    const std::uint64_t size = reader.type().size;
    if (reader.isStreamed()) {
        const stream::Array& array = *reader.numbers();
        const Extents cell = array.chunks().tileExtents();
        return {array.chunks(), stream::hasCostlyChunks(array)
                                    ? cell
                                    : tileInRows(cell, kSystemCallBytes / size).tileExtents()};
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
                                           std::uint64_t tileValues, const std::string& file) {
    constexpr std::uint64_t kPasses = 3; // Reading the source, then writing and reading the spool.
    const Extents extents = reordered(reader.extents(), order);
    if (elementCount(extents) <= tileValues || reader.type().isIndirect() || reader.records()) return nullptr;
    const SourceChunks source = sourceChunksOf(reader);
    const Extents rows = tileInRows(extents, tileValues).tileExtents();
    const Extents first = reordered(source.tiles[0].extents, order);
    const Extents cell = reordered(source.tiles.tileExtents(), order);
    Coordinates phase(cell.size());
    std::ranges::transform(cell, first, phase.begin(), std::minus());
    Tiling tiles = Tiling(extents, cell, phase).joinedInRows(tileValues);

    std::uint64_t rereads = 1;
    // The bytes that one tile of the output takes from one tile of the spool.
    std::uint64_t overlapBytes = reader.type().size;
    for (std::size_t axis = 0; axis < rows.size(); ++axis) {
        rereads *= divideUp(source.leastRead[order[axis]], rows[axis]);
        overlapBytes *= std::min(rows[axis], tiles.cell()[axis]);
    }
    if (rereads <= kPasses + kSystemCallBytes / overlapBytes) return nullptr;
    try {
        return std::make_unique<Spool>(reader, std::move(tiles), file);
    } catch (const Error&) {
        return nullptr; // The export itself may still fit.
    }
}

Spool::Spool(const ValueReader& reader, Tiling tiles, const std::string& file)
    : reader_(reader), tiles_(std::move(tiles)), firstTile_(tiles_[0].extents), file_(file + ".spool") {
    // Room is left for the export itself, whose text may take three times the bytes of the values.
    constexpr std::uint64_t kRoomFactor = 4;
    file_.requireSpace(checkedProduct(elementCount(tiles_.extents()), kRoomFactor * reader.type().size));
}

std::uint64_t Spool::offsetOf(const Coordinates& at) const {
    std::uint64_t before = 0; // Elements in earlier tiles.
    std::uint64_t within = 0;
    // The number of the tile's elements across the axes so far.
    std::uint64_t face = 1;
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

hdf5::Values Spool::read(const Box& rows) const {
    const std::uint64_t size = reader_.type().size;
    const Strides strides = hdf5::packedStrides(rows.extents, size);
    const auto values = std::make_shared<HostBytes>(elementCount(rows.extents) * size);
    HostBytes buffer;
    const Tiling overlaps = tiles_.within(rows);
    for (std::uint64_t index = 0; index < overlaps.size(); ++index) {
        // The output's tile is contiguous, so what it takes from each of the spool's tiles is contiguous too.
        const Box overlap = overlaps[index];
        const std::uint64_t bytes = elementCount(overlap.extents) * size;
        const auto offset = static_cast<off_t>(offsetOf(placeWithin(rows, overlap).origin));
        if (std::cmp_not_equal(pread(file_.descriptor(), buffer.reserve(bytes), bytes, offset), bytes))
            throw systemError(Status::ReadFailed, "Cannot read the temporary file " + file_.path());
        copyStrided(values->data() + ravel(overlap.origin, rows.extents) * size, strides, buffer.data(),
                    hdf5::packedStrides(overlap.extents, size), overlap.extents, size);
    }
    return {reader_.located().dataset, &reader_.type(), rows.extents, strides, values->data(), values};
}

} // namespace h5prism::datasets
