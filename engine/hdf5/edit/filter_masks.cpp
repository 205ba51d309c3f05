#include "engine/hdf5/edit/filter_masks.hpp"

#include "engine/hdf5/filters/register.hpp"
#include "engine/hdf5/library/chunk_compat.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/objects/layout.hpp"
#include "engine/hdf5/write/new_types.hpp"

namespace h5prism::hdf5 {
namespace {

/// It is 0 for a chunk that is not stored. Asking makes libhdf5 store a chunk that waits in its cache.
std::uint64_t storedBytesAt(const Object& dataset, const Coordinates& origin) {
    hsize_t bytes = 0;
    return H5Dget_chunk_storage_size(dataset.id(), toSizes(origin).data(), &bytes) < 0 ? 0 : bytes;
}

/// The origins of the chunks that hold any selected element.
std::vector<Coordinates> chunksOf(const Selection& selection, const Extents& chunk) {
    std::vector<Coordinates> origins(1);
    for (std::size_t axis = 0; axis < chunk.size(); ++axis) {
        const Range& range = selection[axis];
        std::vector<Coordinates> longer;
        for (std::uint64_t index = 0; index < range.count;) {
            const std::uint64_t first = range.at(index) / chunk[axis] * chunk[axis];
            for (const Coordinates& origin : origins) longer.emplace_back(origin).push_back(first);
            index = divideUp(first + chunk[axis] - range.start, static_cast<std::uint64_t>(range.step));
        }
        origins = std::move(longer);
    }
    return origins;
}

} // namespace

FilterMasks::FilterMasks(const Object& dataset, const Selection& selection) : dataset_(dataset) {
    const std::vector<FilterInfo> filters = listFilters(dataset);
    for (std::size_t step = 0; step < filters.size(); ++step)
        leftOut_ |= libraryCanEncode(filters[step].id) ? 0 : 1U << step;
    if (leftOut_ == 0) return;
    for (const Coordinates& origin : chunksOf(selection, chunkExtents(dataset))) {
        if (const std::uint64_t bytes = storedBytesAt(dataset, origin)) chunks_.push_back({origin, bytes});
    }
}

void FilterMasks::mend() const {
    for (const Chunk& chunk : chunks_) {
        const std::uint64_t bytes = storedBytesAt(dataset_, chunk.origin);
        if (bytes == 0) fail(Status::WriteFailed, "write");
        if (bytes != chunk.storedBytes) continue;
        const std::vector<hsize_t> origin = toSizes(chunk.origin);
        std::vector<std::byte> stored(bytes + 1);
        std::uint32_t mask = 0;
        check(readStoredChunk(dataset_.id(), origin.data(), mask, std::span(stored).first(bytes)));
        // Storing it with another size first makes libhdf5 update the entry.
        for (const std::uint64_t size : {bytes == 1 ? 2 : bytes - 1, bytes}) {
            checkWrite(H5Dwrite_chunk(dataset_.id(), H5P_DEFAULT, mask | leftOut_, origin.data(), size,
                                      stored.data()));
        }
    }
}

} // namespace h5prism::hdf5
