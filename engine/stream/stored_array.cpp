#include "engine/stream/stored_array.hpp"

#include "engine/stream/chunk_reader.hpp"
#include "engine/stream/pixel_mask.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace h5prism::stream {
namespace {

constexpr std::uint64_t kSlabBytes = 4U << 20; // Each H5Dread has a large fixed cost.

/// The stored grid as a selection sees it. Under a step that does not divide the chunk, the borders recur
/// only every few chunks; if those are too many, one chunk in several is cut.
Tiling chunksWithin(const Selection& selection, const Extents& chunk) {
    Extents cell;
    Coordinates phase;
    for (std::size_t axis = 0; axis < selection.size(); ++axis) {
        const Range& range = selection[axis];
        if (range.dropped) continue;
        if (axis >= chunk.size()) {
            cell.push_back(range.count);
            phase.push_back(0);
            continue;
        }
        constexpr std::uint64_t kMostChunks = 8;
        const auto step = static_cast<std::uint64_t>(std::abs(range.step));
        const std::uint64_t period = chunk[axis] / std::gcd(chunk[axis], step);
        const std::uint64_t within = range.start % chunk[axis];
        const std::uint64_t inFirst = (range.step > 0 ? chunk[axis] - 1 - within : within) / step + 1;
        cell.push_back(step >= chunk[axis] ? 1 : std::min(period, chunk[axis] / step * kMostChunks));
        phase.push_back(cell.back() - inFirst % cell.back());
    }
    return {selectedExtents(selection), std::move(cell), std::move(phase)};
}

/// Refuses what holds no numbers before anything else is asked of it.
hdf5::Located ofNumbers(hdf5::Located located) {
    static_cast<void>(hdf5::numberType(located));
    return located;
}

std::string keyOfDataset(const StoredArray& array) {
    const hdf5::Object& dataset = array.located.dataset;
    if (array.viaLibhdf5 || !array.sources.isComplete || dataset.file->belongsToCaller()) return {};
    std::string key = fmt::format("{} {} {}", dataset.file->version().text(), dataset.address,
                                  formatExtents(array.located.space.extents));
    for (const hdf5::SourceFile& source : array.sources.files) key += ' ' + source.version.text();
    return key;
}

std::string keyOfField(const StoredArray& array) {
    if (array.datasetKey.empty() || (array.mask && array.mask->key().empty())) return {};
    std::string key = array.datasetKey + (array.mask ? array.mask->key() : "");
    for (const std::string& field : array.located.fields) key += fmt::format(" {}:{}", field.size(), field);
    return key;
}

} // namespace

StoredArray::StoredArray(hdf5::Located place, bool isRaw, bool onlyLibhdf5)
    : located(ofNumbers(std::move(place))),
      raw(isRaw),
      viaLibhdf5(onlyLibhdf5),
      storage(located),
      map(kind() == hdf5::Storage::Kind::Virtual ? hdf5::VirtualMap::of(located) : nullptr),
      sources(map ? map->found() : hdf5::visitSources(located)),
      datasetKey(keyOfDataset(*this)) {
    storedType = hdf5::numberType(located);
    extents = located.extents;
    elementAxes = located.leaf.extents.size();
    if (!raw) packing = hdf5::declaredPacking(located);
    std::vector<Array> masks;
    masks.reserve(packing.masks.size());
    for (const hdf5::Located& each : packing.masks) masks.push_back(Array::open(each, true));
    if (!masks.empty()) mask = std::make_shared<PixelMask>(std::move(masks), extents);
    key = keyOfField(*this);
    files = sources.versionsWith(*located.dataset.file);
    for (const hdf5::Located& each : packing.masks) files.push_back(each.dataset.file->version());
    // A reader holds a chunk as it is stored, between two filters, and decoded.
    if (isFiltered())
        costs = {.isCompressed = true,
                 .allowsBands = OpenChunks::suit(pipeline()) && kind() != hdf5::Storage::Kind::Opaque &&
                                !(map && map->needsLibrary()),
                 .readerBytes = 3 * std::min(chunkBytes(), hdf5::kMaxChunkBytes)};
    // A mask for each frame is read in whole chunks, and so would be decoded again for every band.
    if (mask && !mask->isFixed()) costs.allowsBands = false;
}

StoredArray::StoredArray(const StoredArray& open, hdf5::Located place)
    : located(std::move(place)),
      raw(open.raw),
      viaLibhdf5(open.viaLibhdf5),
      storage(open.storage.withoutFile()),
      map(open.map),
      sources(open.sources),
      datasetKey(open.datasetKey) {
    storedType = open.storedType;
    extents = open.extents;
    elementAxes = open.elementAxes;
    key = open.key;
    files = open.files;
    costs = open.costs;
    packing = open.packing;
    packing.masks.clear();
}

std::shared_ptr<const StoredArray> StoredArray::withoutFile() const {
    hdf5::Located place = located;
    place.dataset = {};
    place.memoryType.reset();
    return std::shared_ptr<const StoredArray>(new StoredArray(*this, std::move(place)));
}

std::unique_ptr<Origin::Reader> StoredArray::reader(const Array& array, const Job& job, Visits visits) const {
    return std::make_unique<ChunkReader>(array, job, visits);
}

std::uint64_t StoredArray::wastedBytesPerValue(const Selection& selection) const {
    constexpr std::uint64_t kPassedOverPerByte = 16;
    std::uint64_t read = located.type->size; // For each value that is taken.
    std::uint64_t gap = 1;
    const bool isEmpty = std::ranges::count(selection, 0U, &Range::count) != 0;
    for (std::size_t axis = located.space.extents.size(); axis-- > 0 && !isEmpty;) {
        const Range& range = selection[axis];
        const std::uint64_t step = std::abs(range.step);
        if (isFiltered()) {
            read *= chunk()[axis] / std::min(range.count, divideUp(chunk()[axis], step));
        } else if (range.count > 1) {
            read *= std::min(gap * step, kSystemCallBytes); // A wider gap is jumped.
            break;
        }
        gap *= located.space.extents[axis];
    }
    return std::min(read, kSystemCallBytes) / kPassedOverPerByte;
}

Tiling StoredArray::chunks(const Selection& selection, std::uint64_t valueBytes) const {
    if (!chunk().empty() && (isFiltered() || chunkBytes() <= 2 * kTileBytes))
        return chunksWithin(selection, chunk());
    // What is stored as it is can be read a few rows at a time. A field of a wide struct costs the whole
    // struct.
    const bool isOpaque = kind() == hdf5::Storage::Kind::Opaque || (map && map->needsLibrary());
    const std::uint64_t costBytes = std::max(
        valueBytes, located.type->size / std::max<std::uint64_t>(elementCount(located.leaf.extents), 1));
    const Extents selected = selectedExtents(selection);
    const Extents adjacent = chunk().empty() ? selected : chunksWithin(selection, chunk()).tileExtents();
    Extents rows = tileInRows(adjacent, (isOpaque ? kSlabBytes : kSmallestTileBytes) / costBytes).cell();
    for (std::size_t axis = 0; axis < rows.size(); ++axis) {
        if (rows[axis] < adjacent[axis] && rows[axis] > 1)
            rows[axis] -= rows[axis] % 2; // Kernels take rows in pairs.
    }
    return {selected, std::move(rows)};
}

bool StoredArray::isUnwritten(const Selection& selection) const {
    if (viaLibhdf5 || located.padding) return false;
    if (map) return map->cover(selection) == hdf5::VirtualMap::Cover::None;
    return storage.isUnwritten(cellsAround(selection));
}

hdf5::Located StoredArray::locate(Selection selection) const {
    hdf5::Located place = located;
    place.selection = std::move(selection);
    return place;
}

void StoredArray::requireReadable(const Selection& selection) const {
    if (sources.isComplete || std::ranges::count(selection, 0U, &Range::count) != 0) return;
    // The full check goes through every mapping, which is too much for each tile of a large dataset.
    if (!map || map->mayMeetGap(selection)) hdf5::requireSources(located, selection);
}

void StoredArray::requireUnchanged() const {
    located.dataset.file->requireUnchanged();
    std::ranges::for_each(sources.files, &hdf5::SourceFile::requireUnchanged);
}

std::uint64_t StoredArray::chunksMet(const Selection& selection) const {
    Extents cells = cellsAround(selection).extents;
    for (std::size_t axis = 0; axis < cells.size(); ++axis)
        cells[axis] = std::min(cells[axis], selection[axis].count);
    if (!map) return elementCount(cells);
    const std::uint64_t perCell = divideUp(elementCount(chunk()) * located.type->size, chunkBytes());
    return std::min(elementCount(cells) * perCell, map->chunks());
}

Box StoredArray::cellsAround(const Selection& selection) const {
    const Extents& chunk = this->chunk();
    Box cells = wholeBox(chunk);
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
        const Range& range = selection[axis];
        const auto [low, high] = std::minmax({range.start, range.at(range.count - 1)});
        cells.origin[axis] = low / chunk[axis];
        cells.extents[axis] = high / chunk[axis] - cells.origin[axis] + 1;
    }
    return cells;
}

} // namespace h5prism::stream
