#include "engine/stream/stored_array.hpp"

#include "engine/stream/pixel_mask.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::stream {
namespace {

std::vector<FileVersion> filesOf(const StoredArray& array) {
    std::vector<FileVersion> files = array.sources.versionsWith(*array.located.dataset.file);
    for (const hdf5::Located& mask : array.packing.masks) files.push_back(mask.dataset.file->version());
    return files;
}

std::string keyOfDataset(const StoredArray& array) {
    const hdf5::Object& dataset = array.located.dataset;
    if (array.plain || !array.sources.isComplete || dataset.file->belongsToCaller()) return {};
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

StoredArray::StoredArray(hdf5::Located place, bool isRaw, bool isPlain)
    : located(std::move(place)),
      raw(isRaw),
      plain(isPlain),
      storedType(hdf5::numberType(located)),
      packing(raw ? hdf5::Packing{} : hdf5::declaredPacking(located)),
      mask(packing.masks.empty() ? nullptr : std::make_shared<PixelMask>(packing.masks, located.extents)),
      storage(located),
      map(kind() == hdf5::Storage::Kind::Virtual ? hdf5::VirtualMap::of(located) : nullptr),
      sources(map ? map->found() : hdf5::visitSources(located)),
      files(filesOf(*this)),
      datasetKey(keyOfDataset(*this)),
      fieldKey(keyOfField(*this)) {}

void StoredArray::requireSources(const Selection& selection) const {
    if (sources.isComplete || std::ranges::count(selection, 0U, &Range::count) != 0) return;
    // The full check goes through every mapping, which is too much for each tile of a large dataset.
    if (!map || map->mayMeetGap(selection)) hdf5::requireSources(located, selection);
}

void StoredArray::requireUnchanged() const {
    located.dataset.file->requireUnchanged();
    std::ranges::for_each(sources.files, &hdf5::SourceFile::requireUnchanged);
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
