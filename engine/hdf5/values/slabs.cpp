#include "engine/hdf5/values/slabs.hpp"

#include "engine/core/tiling.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/storage/sources.hpp"
#include "engine/hdf5/storage/storage.hpp"

namespace h5prism::hdf5 {
namespace {

using Visit = std::function<void(const Box&, const Values&)>;

constexpr std::uint64_t kSlabBytes = 1U << 20;

void visitInSlabs(const Located& dataset, const Box& region, std::uint64_t elements, const Visit& visit) {
    const Tiling slabs = tileInRows(region.extents, elements);
    for (std::uint64_t index = 0; index < slabs.size(); ++index) {
        const Box slab = placeWithin(region, slabs[index]);
        Selection selection = selectBox(slab);
        for (const std::uint64_t extent : dataset.leaf.extents) selection.push_back({0, extent});
        Values values;
        try {
            values = readValues(dataset, selection);
        } catch (const Error& error) { // Values of variable length may be too long to be read many at once.
            if (error.status() != Status::LimitExceeded || elementCount(slab.extents) == 1) throw;
            visitInSlabs(dataset, slab, elementCount(slab.extents) / 16, visit);
            continue;
        }
        visit(slab, values);
    }
}

bool hasNoStorage(const Object& dataset) {
    const Gate gate = dataset.enter();
    return H5Dget_storage_size(dataset.id()) == 0 && check(H5Pget_external_count(dataset.creation())) == 0;
}

} // namespace

void forEachWrittenSlab(const Located& dataset, const Visit& visit) {
    const Extents& extents = dataset.space.extents;
    if (elementCount(extents) == 0 || hasNoStorage(dataset.dataset)) return;
    requireSources(dataset, selectAll(dataset.extents));
    const std::uint64_t elements = kSlabBytes / dataset.type->size;
    const Storage storage(dataset);
    if (storage.chunk().empty()) return visitInSlabs(dataset, wholeBox(extents), elements, visit);

    const Tiling chunks(extents, storage.chunk());
    if (const ChunkIndex* const index = storage.index(); index != nullptr && index->size() < chunks.size()) {
        for (const ChunkIndex::Entry& entry : index->entries())
            visitInSlabs(dataset, chunks[entry.number], elements, visit);
        return;
    }
    const Tiling regions = chunks.joinedInRows(elements);
    for (std::uint64_t index = 0; index < regions.size(); ++index)
        visitInSlabs(dataset, regions[index], elements, visit);
}

} // namespace h5prism::hdf5
