#include "engine/datasets/measure/same_chunks.hpp"

#include "engine/core/parallel.hpp"
#include "engine/hdf5/objects/layout.hpp"
#include "engine/hdf5/storage/storage_reader.hpp"
#include "engine/stream/array_internals.hpp"
#include "engine/stream/origin.hpp"
#include "engine/stream/pass.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

namespace h5prism::datasets {
namespace {

bool isWholeDataset(const hdf5::Located& side) {
    return side.fields.empty() && !side.padding && side.selection == selectAll(side.extents);
}

bool unpackAlike(const hdf5::Packing& a, const hdf5::Packing& b) {
    const auto rules = [](const hdf5::Packing& each) {
        return std::tie(each.shift, each.scale, each.offset, each.channelScales, each.allowsFloat32,
                        each.isUnsigned, each.missing, each.lowest, each.highest, each.nanIsMissing);
    };
    return a.masks.empty() && b.masks.empty() && rules(a) == rules(b);
}

bool filterAlike(const hdf5::Object& a, const hdf5::Object& b) {
    return std::ranges::equal(hdf5::listFilters(a), hdf5::listFilters(b),
                              [](const FilterInfo& one, const FilterInfo& other) {
                                  return one.id == other.id && one.parameters == other.parameters;
                              });
}

/// Chunks with other values nearly always have other sizes, so this spares reading them twice.
bool haveSameChunkSizes(const hdf5::ChunkIndex* a, const hdf5::ChunkIndex* b) {
    const auto facts = [](const hdf5::ChunkIndex::Entry& entry) {
        return std::tuple(entry.number, entry.bytes, entry.skippedFilters);
    };
    return a != nullptr && b != nullptr && a->hasOffsets() && b->hasOffsets() &&
           std::ranges::equal(a->entries(), b->entries(), {}, facts, facts);
}

bool haveSameChunkBytes(const hdf5::Storage& a, const hdf5::Storage& b, const Job& job) {
    const auto aChunks = a.index()->entries();
    const auto bChunks = b.index()->entries();
    std::vector<std::array<hdf5::StorageReader, 2>> readers(availableThreads());
    for (auto& [aReader, bReader] : readers) {
        aReader.turnTo(a);
        bReader.turnTo(b);
    }
    std::atomic<bool> differ = false;
    parallelFor(aChunks.size(), availableThreads(), [&](std::uint64_t at, unsigned worker) {
        if (differ) return;
        job.throwIfStopped();
        const auto aBytes = readers[worker][0].readStored(aChunks[at], 0);
        const auto bBytes = readers[worker][1].readStored(bChunks[at], 0);
        if (!aBytes.empty() && std::memcmp(aBytes.data(), bBytes.data(), aBytes.size()) != 0) differ = true;
    });
    return !differ;
}

/// Throws if a chunk is damaged.
void decodeAll(const stream::Array& values, const Job& job) {
    stream::Pass(job).forEachTile(
        {.inputs = {values}, .isUniform = [&](const Box& box) { return stream::isUniform(values, box); }},
        [](stream::PassTile& tile) { static_cast<void>(tile.read()); });
}

} // namespace

bool haveSameChunks(const hdf5::Located& a, const stream::Array& aValues, const hdf5::Located& b,
                    const stream::Array& bValues, const Job& job) {
    if (!stream::isCompressed(aValues) || !isWholeDataset(a) || !isWholeDataset(b) || *a.type != *b.type ||
        !unpackAlike(aValues.origin().packing, bValues.origin().packing))
        return false;
    const hdf5::Storage aStored(a);
    const hdf5::Storage bStored(b);
    const bool areSame =
        aStored.kind() == hdf5::Storage::Kind::Chunked && bStored.kind() == aStored.kind() &&
        aStored.extents() == bStored.extents() && aStored.chunk() == bStored.chunk() &&
        std::memcmp(aStored.fill(), bStored.fill(), a.type->size) == 0 && filterAlike(a.dataset, b.dataset) &&
        haveSameChunkSizes(aStored.index(), bStored.index()) && haveSameChunkBytes(aStored, bStored, job);
    // A copy has the damage of its original, and must not pass for sound.
    if (areSame) decodeAll(aValues, job);
    return areSame;
}

} // namespace h5prism::datasets
