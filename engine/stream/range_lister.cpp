#include "engine/stream/range_lister.hpp"

#include "engine/stream/array.hpp"
#include "engine/stream/gpu_filters.hpp"

#include <algorithm>

namespace h5prism::stream {
namespace {

auto orderOf(const StoredRange& range) {
    return std::tuple(range.storage == nullptr, range.source, range.entry.offset, range.entry.bytes,
                      range.entry.number, range.fill);
}

/// Sorts them, and joins those of the same bytes, so that nothing is sent or decoded twice.
std::vector<StoredRange> joined(std::vector<StoredRange> ranges) {
    if (!std::ranges::is_sorted(ranges, {}, orderOf)) std::ranges::sort(ranges, {}, orderOf);
    std::vector<StoredRange> distinct;
    distinct.reserve(ranges.size());
    for (StoredRange& range : ranges) {
        if (distinct.empty() || orderOf(distinct.back()) != orderOf(range))
            distinct.push_back(std::move(range));
        else distinct.back().chunk.placements.push_back(std::move(range.chunk.placements.front()));
    }
    return distinct;
}

} // namespace

RangeLister::RangeLister(const Array& array, const Job& job) : ChunkWalk(array, job), array_(array) {}

std::optional<std::vector<StoredRange>> RangeLister::list(const Box& box, const Tensor& target) {
    ranges_.clear();
    placedValues_ = 0;
    needsCpu_ = false;
    const Selection selection = compose(array_.selection(), selectBox(box));
    walk(selection, static_cast<std::byte*>(target.data), stridesFor(selection, target.descriptor));
    if (needsCpu_) return std::nullopt;
    if (placedValues_ == elementCount(box.extents))
        std::erase_if(ranges_,
                      [](const StoredRange& range) { return range.chunk.placements.front().isBackground; });
    return joined(std::move(ranges_));
}

void RangeLister::takeChunk(const Part& part, const hdf5::ChunkIndex::Entry* entry) {
    const hdf5::Storage& stored = storage();
    if (needsCpu_ || entry == nullptr || !stored.index()->hasOffsets() ||
        entry->bytes > hdf5::maxEncodedBytes(stored.chunkBytes())) {
        needsCpu_ = true;
        return;
    }
    if (!stored.isFiltered() && entry->bytes == stored.chunkBytes())
        return takeUnfiltered(entry->offset, part.piece);

    if (!filters_.contains(&stored)) filters_[&stored] = gpuFilters(stored.pipeline());
    const std::optional<std::vector<decode::Filter>>& filters = filters_[&stored];
    if (filters) {
        const std::uint32_t skipped = stored.isStoredUnfiltered(part.cell) ? ~0U : entry->skippedFilters;
        ranges_.push_back({&stored,
                           source(),
                           *entry,
                           nullptr,
                           {nullptr, entry->bytes, stored.chunkBytes(), *filters, skipped}});
        ranges_.back().chunk.placements.push_back(place(part.piece));
    }
    needsCpu_ = !filters || !decode::canDecode(ranges_.back().chunk);
}

void RangeLister::takeContiguous(const Selection& /*selection*/, const Piece& piece) {
    takeUnfiltered(*storage().offset(), piece);
}

void RangeLister::takeUnfiltered(std::uint64_t offset, const Piece& piece) {
    const std::uint64_t size = type().size;
    std::int64_t first = piece.offset;
    std::uint64_t bytes = size;
    for (std::size_t axis = 0; axis < piece.extents.size(); ++axis) {
        const std::int64_t reach = static_cast<std::int64_t>(piece.extents[axis] - 1) * piece.strides[axis];
        first += std::min<std::int64_t>(reach, 0);
        bytes += std::abs(reach);
    }
    // The CPU can jump over what is not wanted.
    const bool isWasteful = bytes > 2 * elementCount(piece.extents) * size + kSmallestTileBytes;
    needsCpu_ |= isWasteful || bytes > decode::kMaxChunkBytes;
    if (needsCpu_) return;
    decode::Placement placement = place(piece);
    placement.offset -= first;
    ranges_.push_back({&storage(),
                       source(),
                       {.offset = offset + first, .bytes = bytes},
                       nullptr,
                       {nullptr, bytes, bytes, {}, 0, {std::move(placement)}}});
}

void RangeLister::takeFill(const std::byte* element, const Piece& piece, bool isBackground) {
    const std::uint64_t bytes = dataset().located.type->size;
    decode::Placement placement = place(piece);
    placement.isBackground = isBackground;
    if (isBackground) placedValues_ -= elementCount(piece.extents);
    ranges_.push_back(
        {nullptr, 0, {.bytes = bytes}, element, {nullptr, bytes, bytes, {}, 0, {std::move(placement)}}});
}

void RangeLister::takeThroughLibrary(const Selection& /*selection*/, std::byte* /*target*/,
                                     const Strides& /*targetStrides*/) {
    needsCpu_ = true;
}

decode::Placement RangeLister::place(const Piece& piece) {
    placedValues_ += elementCount(piece.extents);
    const auto numberBytes = static_cast<std::uint32_t>(byteSize(partType(*type().dtype)));
    decode::Placement placement{piece.offset,
                                piece.target,
                                {},
                                numberBytes,
                                numberBytes > 1 && type().number.order == ByteOrder::Big};
    placement.loops.reserve(piece.extents.size() + 1);
    for (std::size_t axis = 0; axis < piece.extents.size(); ++axis) {
        placement.loops.push_back(
            {static_cast<std::int64_t>(piece.extents[axis]), piece.strides[axis], piece.targetStrides[axis]});
    }
    if (const auto parts = complexParts(type())) {
        const auto real = static_cast<std::int64_t>(parts->first->offset);
        placement.offset += real;
        placement.loops.push_back({2, static_cast<std::int64_t>(parts->second->offset) - real, numberBytes});
    }
    return placement;
}

} // namespace h5prism::stream
