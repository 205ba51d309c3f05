#include "engine/hdf5/storage/chunk_index.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/hdf5/library/chunk_compat.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/network_wait.hpp"

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

/// An extensible array lists wrong coordinates unless its unlimited axis is the first.
bool listsWrongCoordinates(hid_t dataset, hid_t space) {
    H5D_chunk_index_t kind{};
    check(H5Dget_chunk_index_type(dataset, &kind));
    std::array<hsize_t, kMaxRank> limits{};
    check(H5Sget_simple_extent_dims(space, nullptr, limits.data()));
    return kind == H5D_CHUNK_IDX_EARRAY && limits[0] != H5S_UNLIMITED;
}

} // namespace

std::shared_ptr<const ChunkIndex> ChunkIndex::of(const Object& dataset, const Extents& extents,
                                                 const Extents& chunk) {
    return givingWay([&]() -> std::shared_ptr<const ChunkIndex> {
        const std::string key = dataset.file->version().text() + ' ' + std::to_string(dataset.address) + ' ' +
                                formatExtents(extents);
        const Gate gate = dataset.enter();
        if (auto cached = engine().cache().find<ChunkIndex>(key)) return cached;
        const auto index = std::make_shared<ChunkIndex>();
        if (!index->list(dataset, extents, chunk)) return nullptr;
        if (index->entries_.size() < index->entries_.capacity() / 2) index->entries_.shrink_to_fit();
        engine().cache().keep(
            key, index,
            {.bytes = index->bytes(), .files = {&dataset.file->version(), 1}, .isMetadata = true});
        return index;
    });
}

bool ChunkIndex::list(const Object& dataset, const Extents& extents, const Extents& chunk) {
    for (std::size_t axis = 0; axis < chunk.size(); ++axis)
        grid_.push_back(divideUp(extents[axis], chunk[axis]));
    if (elementCount(grid_) == 0) return true;

    const Handle space = own(H5Dget_space(dataset.id()));
    if (listsWrongCoordinates(dataset.id(), space.get())) return probe(dataset.id(), space.get(), chunk);
    Coordinates cell(chunk.size());
    // Most datasets are written whole, and growing a long list takes as long as filling it.
    constexpr std::uint64_t kMostReserved = 1U << 20;
    entries_.reserve(std::min(elementCount(grid_), kMostReserved));
    const ChunkVisitor add = [&](const hsize_t* origin, unsigned skipped, haddr_t offset, hsize_t bytes) {
        Gate::step();
        for (std::size_t axis = 0; axis < cell.size(); ++axis) {
            cell[axis] = origin[axis] / chunk[axis];
            if (cell[axis] >= grid_[axis]) return; // A SWMR writer has appended it since.
        }
        entries_.push_back({ravel(cell, grid_), offset, bytes, skipped});
        storedBytes_ += bytes;
    };
    if (check(visitChunks(dataset.id(), space.get(), add), Status::Damaged, "list the chunks of") > 0)
        return probe(dataset.id(), space.get(), chunk);
    hasOffsets_ = kChunkOffsetsIncludeUserBlock || dataset.file->userBlock() == 0;
    if (!std::ranges::is_sorted(entries_, {}, &Entry::number))
        std::ranges::sort(entries_, {}, &Entry::number);
    // A repeated entry has taken another chunk's place, which would then pass for unwritten.
    if (std::ranges::adjacent_find(entries_, {}, &Entry::number) != entries_.end())
        throw Error(Status::Damaged,
                    "The chunk index of " + dataset.name() + " is damaged: it lists a chunk twice");
    return true;
}

/// Asks for each chunk in turn, which pays only where most are unwritten.
bool ChunkIndex::probe(std::int64_t dataset, std::int64_t space, const Extents& chunk) {
    constexpr std::uint64_t kMostCells = 1U << 23;
    hsize_t written = 0;
    check(H5Dget_num_chunks(dataset, space, &written), Status::Damaged, "list the chunks of");
    if (written != 0 && (elementCount(grid_) > kMostCells || written > elementCount(grid_) / 2)) return false;
    Coordinates cell(grid_.size());
    std::vector<hsize_t> origin(cell.size());
    for (bool more = true; more && entries_.size() < written; more = advance(cell, grid_)) {
        Gate::step();
        std::ranges::transform(cell, chunk, origin.begin(), std::multiplies());
        hsize_t bytes = 0;
        if (H5Dget_chunk_storage_size(dataset, origin.data(), &bytes) >= 0 && bytes != 0)
            entries_.push_back({ravel(cell, grid_)});
    }
    return entries_.size() == written; // A failed call may mean damage as well as an unwritten chunk.
}

const ChunkIndex::Entry* ChunkIndex::find(const Coordinates& cell) const {
    const std::uint64_t number = ravel(cell, grid_);
    if (number < entries_.size() && entries_[number].number == number) return &entries_[number];
    const auto found = std::ranges::lower_bound(entries_, number, {}, &Entry::number);
    return found != entries_.end() && found->number == number ? &*found : nullptr;
}

bool ChunkIndex::hasAnyIn(const Box& cells) const {
    if (find(cells.origin) != nullptr) return true;
    Coordinates last = cells.origin;
    for (std::size_t axis = 0; axis < last.size(); ++axis) last[axis] += cells.extents[axis] - 1;
    const auto begin = std::ranges::lower_bound(entries_, ravel(cells.origin, grid_), {}, &Entry::number);
    const auto end = std::ranges::upper_bound(entries_, ravel(last, grid_), {}, &Entry::number);
    return std::any_of(begin, end, [&](const Entry& entry) {
        std::uint64_t rest = entry.number;
        for (std::size_t axis = grid_.size(); axis-- > 0; rest /= grid_[axis]) {
            if (rest % grid_[axis] - cells.origin[axis] >= cells.extents[axis]) return false;
        }
        return true;
    });
}

} // namespace h5prism::hdf5
