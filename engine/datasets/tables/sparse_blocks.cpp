#include "engine/datasets/tables/sparse_blocks.hpp"

#include "engine/datasets/tables/radix_sort.hpp"
#include "engine/stream/unpacking.hpp"

#include <algorithm>
#include <cstring>

namespace h5prism::datasets {

std::optional<SparseBlocks> SparseBlocks::of(const stream::Array& array) {
    constexpr std::uint64_t kEntriesPerBlock = 1U << 15;
    constexpr std::uint64_t kMostEntriesPerBlock = 1U << 20;
    const auto* const matrix = dynamic_cast<const SparseOrigin*>(&array.origin());
    if (matrix == nullptr || array.extents().size() != 2 || array.bytes() == 0 ||
        array.unpacking().changesBytes())
        return std::nullopt;
    const Range& lines = array.selection()[matrix->lineAxis];
    if (lines.step != 1 || array.selection()[1 - matrix->lineAxis].step < 0) return std::nullopt;
    const std::span starts = std::span(matrix->lineStarts()).subspan(lines.start, lines.count + 1);
    if (starts.front() == starts.back()) return std::nullopt;

    SparseBlocks blocks(array);
    blocks.firstLines_ = {lines.start};
    for (auto first = starts.begin(); first != starts.end() - 1;) {
        auto end = std::lower_bound(first, starts.end() - 1, *first + kEntriesPerBlock);
        if (*end == starts.back()) end = starts.end() - 1; // So no block is without entries.
        blocks.firstLines_.push_back(lines.start + (end - starts.begin()));
        blocks.mostEntries_ = std::max(blocks.mostEntries_, *end - *first);
        first = end;
    }
    return blocks.mostEntries_ <= kMostEntriesPerBlock ? std::optional(std::move(blocks)) : std::nullopt;
}

bool SparseBlocks::suit(const stream::Pass& pass) const {
    constexpr std::uint64_t kAlwaysAllowed = 2U << 20;
    return !pass.device().isGpu() && bytesPerBlock() <= std::max(pass.memory() / 16, kAlwaysAllowed);
}

stream::TilePlan SparseBlocks::plan() const {
    return {
        .inputs = {*matrix().places, *matrix().values},
        .tiles = Tiling({firstLines_.size() - 1}, {1}),
        .boxOfInput = [this](std::size_t /*input*/, const Box& tile) { return entriesOf(tile.origin[0]); },
        .fetch = stream::Fetch::ByWorker,
        // A job holds a block's entries, and sorts them with room for as many again.
        .scratchBytes = [this](const Extents& /*tile*/) { return 3 * bytesPerBlock(); }};
}

std::uint64_t SparseBlocks::bytesPerBlock() const {
    return mostEntries_ * (sizeof(SparseEntries::Line) + sizeof(std::uint64_t) + byteSize(array_.dtype()));
}

Box SparseBlocks::entriesOf(std::uint64_t block) const {
    const std::vector<std::uint64_t>& starts = matrix().lineStarts();
    const std::uint64_t first = starts[firstLines_[block]];
    return {{first}, {starts[firstLines_[block + 1]] - first}};
}

void SparseBlocks::read(stream::PassTile& tile, SparseEntries& entries) const {
    const std::uint64_t block = tile.box().origin[0];
    const std::vector<std::uint64_t>& starts = matrix().lineStarts();
    const std::uint64_t firstLine = firstLines_[block];
    const std::uint64_t offset = starts[firstLine];
    const std::uint64_t sliceStart = array_.selection()[lineAxis()].start;
    const Range across = array_.selection()[1 - lineAxis()];
    const std::size_t size = byteSize(array_.dtype());

    entries.box = wholeBox(array_.extents());
    entries.box.origin[lineAxis()] = firstLine - sliceStart;
    entries.box.extents[lineAxis()] = firstLines_[block + 1] - firstLine;
    entries.lines.clear();
    std::vector<std::uint64_t> stored;
    matrix().widenPlaces(tile.read(0), offset, stored);
    const auto* const values = static_cast<const std::byte*>(tile.read(1).data);
    entries.values.reserve(stored.size() * size);
    entries.places.clear();

    for (std::uint64_t line = firstLine; line < firstLines_[block + 1]; ++line) {
        const std::uint64_t first = entries.places.size();
        const std::uint64_t from = starts[line] - offset;
        const std::uint64_t to = starts[line + 1] - offset;
        if (across.count == matrix().extents[1 - lineAxis()]) {
            entries.places.insert(entries.places.end(), stored.data() + from, stored.data() + to);
            std::copy_n(values + from * size, (to - from) * size, entries.values.data() + first * size);
        } else {
            for (std::uint64_t entry = from; entry < to; ++entry) {
                // A place before the slice wraps around, and so is passed over too.
                const std::uint64_t distance = stored[entry] - across.start;
                if (distance > (across.count - 1) * across.step || distance % across.step != 0) continue;
                std::memcpy(entries.values.data() + entries.places.size() * size, values + entry * size,
                            size);
                entries.places.push_back(distance / across.step);
            }
        }
        const std::span places = std::span(entries.places).subspan(first);
        if (places.empty()) continue;
        if (std::ranges::adjacent_find(places, std::greater_equal()) != places.end())
            sortLine(entries, first);
        entries.lines.push_back({line - sliceStart, entries.places.size()});
    }
}

std::vector<std::uint64_t> SparseBlocks::sortInRows(SparseEntries& entries) const {
    const Strides strides = rowMajorStrides(entries.box.extents);
    std::vector<std::uint64_t> indices = std::move(entries.places);
    std::uint64_t entry = 0;
    for (const SparseEntries::Line& line : std::exchange(entries.lines, {})) {
        const std::uint64_t start = (line.index - entries.box.origin[lineAxis()]) * strides[lineAxis()];
        for (; entry < line.end; ++entry) indices[entry] = start + indices[entry] * strides[1 - lineAxis()];
    }
    if (lineAxis() == 0) return indices;

    std::vector<Keyed> order(2 * indices.size());
    for (std::uint64_t at = 0; at < indices.size(); ++at) order[at] = {indices[at], at};
    radixSort({order.data(), indices.size()}, order.data() + indices.size(), {});
    const std::size_t size = byteSize(array_.dtype());
    const HostBytes byLine = std::exchange(entries.values, HostBytes(indices.size() * size));
    for (std::uint64_t at = 0; at < indices.size(); ++at) {
        indices[at] = order[at].key;
        std::memcpy(entries.values.data() + at * size, byLine.data() + order[at].value * size, size);
    }
    return indices;
}

void SparseBlocks::sortLine(SparseEntries& entries, std::uint64_t first) const {
    const std::size_t size = byteSize(array_.dtype());
    std::vector<Keyed> order(entries.places.size() - first);
    for (std::uint64_t at = 0; at < order.size(); ++at) order[at] = {entries.places[first + at], at};
    // Values that share a place are added in the order in which they are stored, as when the matrix is read.
    std::ranges::sort(order, {}, [](const Keyed& entry) { return std::pair(entry.key, entry.value); });

    std::byte* const values = entries.values.data();
    const std::vector<std::byte> unsorted(values + first * size, values + entries.places.size() * size);
    entries.places.resize(first);
    for (const auto& [place, at] : order) {
        const std::uint64_t end = entries.places.size();
        if (end != first && entries.places.back() == place) {
            matrix().addTo(values + (end - 1) * size, &unsorted[at * size]);
        } else {
            std::memcpy(values + end * size, &unsorted[at * size], size);
            entries.places.push_back(place);
        }
    }
}

} // namespace h5prism::datasets
