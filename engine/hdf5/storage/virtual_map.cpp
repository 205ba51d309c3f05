#include "engine/hdf5/storage/virtual_map.hpp"

#include "engine/core/engine.hpp"
#include "engine/core/error.hpp"
#include "engine/hdf5/library/compat.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace h5prism::hdf5 {
namespace {

/// An unlimited mapping takes what its source has so far. False unless all that is taken is there.
bool fitToSource(std::vector<Lattice>& region, std::vector<Lattice>& taken, const Extents& extents) {
    for (std::size_t axis = 0; axis < taken.size(); ++axis) {
        const std::uint64_t there = taken[axis].countBelow(extents[axis]);
        const auto growing = std::ranges::find_if(region, &Lattice::isUnlimited);
        if (taken[axis].isUnlimited() && growing != region.end()) growing->size = taken[axis].size = there;
        if (there != taken[axis].size) return false;
    }
    return std::ranges::none_of(region, &Lattice::isUnlimited);
}

std::shared_ptr<const Storage> storageOf(const Located& source, const TypeNode& type) {
    try {
        return *source.type == type ? Storage::detached(source) : nullptr;
    } catch (const Error& error) {
        if (error.status() != Status::Damaged) throw;
        return nullptr; // Only a read from this source is to fail.
    }
}

} // namespace

std::shared_ptr<const VirtualMap> VirtualMap::of(const Located& located) {
    const Object& dataset = located.dataset;
    const std::string key =
        fmt::format("{} {} {} {} {}", dataset.file->version().text(), dataset.address,
                    formatExtents(located.space.extents), located.source.allowExternal, dataset.file->path());
    if (auto known = engine().cache().find<VirtualMap>(key);
        known && std::ranges::all_of(known->found_.files, &SourceFile::isCurrent))
        return known;

    const std::shared_ptr<const VirtualMap> map(new VirtualMap(located));
    if (!map->found_.isComplete || map->canGrow_) return map;
    // The sources' chunk indices are in the cache under keys of their own.
    const std::uint64_t bytes = 512 * map->mappings_.size() + 1024 * map->sources_.size();
    engine().cache().keep(
        key, map, {.bytes = bytes, .files = map->found_.versionsWith(*dataset.file), .isMetadata = true});
    return map;
}

VirtualMap::VirtualMap(const Located& located) {
    const Extents& extents = located.space.extents;
    found_ = visitSources(located, [&](const MappedSource& mapped) { addMapping(located, mapped); });
    for (const auto& source : sources_) {
        if (!source || source->index() == nullptr) continue;
        chunks_ += source->index()->size();
        storedBytes_ += source->index()->storedBytes();
    }
    needsLibrary_ = std::ranges::count(mappings_, nullptr, &Mapping::storage) != 0;
    indexMappings(extents);
    chooseChunk(extents, located.type->size);
}

void VirtualMap::addMapping(const Located& located, const MappedSource& mapped) {
    canGrow_ |= mapped.isPattern;
    if (mapped.isPattern && !mapped.number) return;
    if (mapped.source != nullptr) sources_.push_back(storageOf(*mapped.source, *located.type));

    const Extents& extents = located.space.extents;
    const auto region = latticesOf(mapped.region, extents);
    mappings_.push_back({region ? *region : boundsOf(mapped.region, extents)});
    mappings_.back().hasGap = mapped.hasGap;
    if (mapped.hasGap) return;

    const Storage* const storage = mapped.number ? sources_.at(*mapped.number).get() : nullptr;
    const auto taken = storage != nullptr ? latticesOf(mapped.taken, storage->extents()) : std::nullopt;
    if (!region || !taken) return;
    Mapping regular{*region, *taken, {}, storage, *mapped.number};
    if (H5Sget_select_type(mapped.taken) == H5S_SEL_ALL && !regular.taken.empty())
        regular.taken.front().size = rowsTaken(mapped.region, storage->extents()).value_or(0);
    if (!fitToSource(regular.region, regular.taken, storage->extents())) return;
    if (pairAxes(regular)) mappings_.back() = std::move(regular);
}

/// Both sides of a mapping list their elements in row-major order.
bool VirtualMap::pairAxes(Mapping& mapping) {
    mapping.walks.resize(mapping.region.size());
    std::size_t sourceAxis = mapping.taken.size();
    std::uint64_t step = 1;
    std::uint64_t size = 1;
    const auto nextSourceAxis = [&] {
        while (step == size && sourceAxis > 0) {
            size = mapping.taken[--sourceAxis].size;
            step = 1;
        }
    };
    for (std::size_t axis = mapping.region.size(); axis-- > 0;) {
        const std::uint64_t count = mapping.region[axis].size;
        if (count == 1) continue;
        nextSourceAxis();
        if (count == 0 || size / step % count != 0) return false;
        mapping.walks[axis] = {sourceAxis, step};
        step *= count;
    }
    nextSourceAxis();
    return step == size &&
           std::ranges::none_of(mapping.taken, [](const Lattice& each) { return each.block > 1; });
}

void VirtualMap::indexMappings(const Extents& extents) {
    std::size_t mostStarts = 0;
    for (std::size_t axis = 0; axis < extents.size(); ++axis) {
        std::set<std::uint64_t> starts;
        for (const Mapping& mapping : mappings_) starts.insert(mapping.region[axis].start);
        if (starts.size() > mostStarts) std::tie(mostStarts, indexedAxis_) = std::pair(starts.size(), axis);
    }
    for (std::size_t number = 0; number < mappings_.size(); ++number) {
        if (extents.empty()) {
            reaches_.push_back({0, 1, number});
            continue;
        }
        const Lattice& lattice = mappings_[number].region[indexedAxis_];
        if (const std::uint64_t count = lattice.countBelow(extents[indexedAxis_]); count != 0)
            reaches_.push_back({lattice.start, lattice.at(count - 1) + 1, number});
    }
    std::ranges::sort(reaches_, {}, &Reach::first);
    for (std::size_t i = 1; i < reaches_.size(); ++i)
        reaches_[i].end = std::max(reaches_[i].end, reaches_[i - 1].end);
}

void VirtualMap::chooseChunk(const Extents& extents, std::uint64_t elementBytes) {
    constexpr std::uint64_t kMostBytes = 64U << 20;
    // With this many chunks to a cell, only one in eight is decoded twice.
    constexpr std::uint64_t kLooseCells = 8;
    std::vector<bool> inStep(extents.size(), true);
    for (const Mapping& mapping : mappings_) {
        if (mapping.storage == nullptr || mapping.storage->chunk().empty()) continue;
        if (pipeline_.empty()) pipeline_ = mapping.storage->pipeline();
        largestChunkBytes_ = std::max(largestChunkBytes_, mapping.storage->chunkBytes());
        chunk_.resize(extents.size());
        for (std::size_t axis = 0; axis < extents.size(); ++axis) {
            const auto [sourceAxis, step] = mapping.walks[axis];
            const Lattice& region = mapping.region[axis];
            const std::uint64_t chunk = step != 0 ? mapping.storage->chunk()[sourceAxis] : 1;
            const std::uint64_t positions =
                step != 0
                    ? std::min(divideUp(divideUp(chunk, mapping.taken[sourceAxis].stride), step), region.size)
                    : 1;
            const std::uint64_t cell =
                positions == 1 ? 1 : positions * (region.block == 1 ? region.stride : 1);
            if (chunk_[axis] == 0) chunk_[axis] = std::min(cell, extents[axis]);
            const bool fits = cell == 1 || (region.start % cell < region.stride &&
                                            mapping.taken[sourceAxis].start % chunk == 0);
            inStep[axis] = inStep[axis] && fits && chunk_[axis] == std::min(cell, extents[axis]);
        }
    }
    for (std::uint64_t& cell : chunk_) cell = std::max<std::uint64_t>(cell, 1);
    for (std::size_t axis = chunk_.size(); axis-- > 0 && !pipeline_.empty();) {
        for (std::uint64_t cells = 1; !inStep[axis] && cells < kLooseCells && chunk_[axis] < extents[axis] &&
                                      elementCount(chunk_) <= kMostBytes / 2 / elementBytes;
             cells *= 2)
            chunk_[axis] = std::min(2 * chunk_[axis], extents[axis]);
    }
}

std::vector<std::size_t> VirtualMap::mappingsMeeting(const Selection& selection) const {
    const bool isScalar = mappings_.empty() || mappings_[0].region.empty();
    const Range range = isScalar ? Range::index(0) : selection[indexedAxis_];
    const auto [low, high] = std::minmax({range.start, range.at(range.count - 1)});
    std::vector<std::size_t> found;
    for (auto reach = std::ranges::upper_bound(reaches_, low, {}, &Reach::end);
         reach != reaches_.end() && reach->first <= high; ++reach) {
        const std::vector<Lattice>& region = mappings_[reach->mapping].region;
        if (std::equal(region.begin(), region.end(), selection.begin(), std::mem_fn(&Lattice::meets)))
            found.push_back(reach->mapping);
    }
    std::ranges::sort(found);
    return found;
}

bool VirtualMap::mayOverlap() const {
    const auto mayMeet = [](const Lattice& a, const Lattice& b) {
        if (a.size == 0 || b.size == 0 || a.at(a.size - 1) < b.start || b.at(b.size - 1) < a.start)
            return false;
        if (a.stride != b.stride) return true;
        // Parallel writers take turns along an axis.
        const std::uint64_t lead = (b.start % a.stride + a.stride - a.start % a.stride) % a.stride;
        return lead < a.block || lead + b.block > a.stride;
    };
    std::uint64_t pairsLeft = 1U << 22;
    for (auto reach = reaches_.begin(); reach != reaches_.end(); ++reach) {
        const std::vector<Lattice>& region = mappings_[reach->mapping].region;
        for (auto later = reach + 1; later != reaches_.end() && later->first < reach->end; ++later) {
            if (--pairsLeft == 0 || std::ranges::equal(region, mappings_[later->mapping].region, mayMeet))
                return true;
        }
    }
    return false;
}

bool VirtualMap::mayMeetGap(const Selection& selection) const {
    return std::ranges::any_of(mappingsMeeting(selection),
                               [&](std::size_t number) { return mappings_[number].hasGap; });
}

VirtualMap::Cover VirtualMap::cover(const Selection& selection) const {
    const auto holds = [](const Lattice& lattice, const Range& range) {
        std::uint64_t count = 0;
        lattice.forEachOverlap(range, [&](const Lattice::Overlap& overlap) {
            count = overlap.onRange.count;
            return false;
        });
        return count == range.count;
    };
    Cover cover = Cover::None;
    for (const std::size_t number : mappingsMeeting(selection)) {
        const Mapping& mapping = mappings_[number];
        if (mapping.storage == nullptr) return Cover::Unknown;
        const bool whole = std::equal(mapping.region.begin(), mapping.region.end(), selection.begin(), holds);
        cover = std::max(cover, whole ? Cover::Whole : Cover::Partly);
    }
    return cover;
}

void VirtualMap::forEachSourceRead(const Selection& selection, const Strides& targetStrides,
                                   const std::function<void(SourceRead)>& visit) const {
    for (const std::size_t number : mappingsMeeting(selection)) {
        const Mapping& mapping = mappings_[number];
        SourceRead first{*mapping.storage, mapping.source, {}, 0, Strides(mapping.taken.size())};
        for (const Lattice& taken : mapping.taken) first.selection.push_back({taken.start, 1});
        extendRead(mapping, mapping.region.size(), selection, targetStrides, std::move(first), visit);
    }
}

void VirtualMap::extendRead(const Mapping& mapping, std::size_t axes, const Selection& selection,
                            const Strides& targetStrides, SourceRead inner,
                            const std::function<void(SourceRead)>& visit) {
    if (axes == 0) return visit(std::move(inner));
    /// Values along one axis of the source, and the step from each one's place in the target to the next.
    struct Line {
        std::uint64_t count;
        std::int64_t step;
        std::int64_t targetStep;
    };
    const std::size_t axis = axes - 1;
    const Walk walk = mapping.walks[axis];
    mapping.region[axis].forEachOverlap(selection[axis], [&](const Lattice::Overlap& overlap) {
        SourceRead read = inner;
        read.targetOffset += static_cast<std::int64_t>(overlap.onRange.start) * targetStrides[axis];
        Line looped{1, 0, 0};
        if (walk.step != 0) {
            const auto unit = static_cast<std::int64_t>(walk.step * mapping.taken[walk.sourceAxis].stride);
            Range& range = read.selection[walk.sourceAxis];
            range.start += overlap.onLattice.start * unit;
            // Several axes may fold into one axis of the source, but a read takes one range of it. So the two
            // lines are joined if they can be. Otherwise the read takes the longer, and the other is looped
            // over.
            Line line{range.count, range.step, read.targetStrides[walk.sourceAxis]};
            looped = {overlap.onLattice.count, overlap.onLattice.step * unit,
                      overlap.onRange.step * targetStrides[axis]};
            const auto count = static_cast<std::int64_t>(line.count);
            if (looped.step == count * line.step && looped.targetStep == count * line.targetStep)
                line.count *= std::exchange(looped.count, 1);
            else if (looped.count > line.count) std::swap(line, looped);
            range = {range.start, line.count, line.step};
            read.targetStrides[walk.sourceAxis] = line.targetStep;
        }
        for (; looped.count > 1; --looped.count) {
            extendRead(mapping, axis, selection, targetStrides, read, visit);
            read.selection[walk.sourceAxis].start += looped.step;
            read.targetOffset += looped.targetStep;
        }
        extendRead(mapping, axis, selection, targetStrides, std::move(read), visit);
        return true;
    });
}

} // namespace h5prism::hdf5
