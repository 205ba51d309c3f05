// Some rows of a table, in any order.

#include "engine/core/current_job.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/datasets/tables/radix_sort.hpp"
#include "engine/datasets/tables/records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <memory_resource>

namespace h5prism::datasets {
namespace {

/// A gap of up to this many bytes between wanted rows is read too, because a separate read would cost more.
constexpr std::uint64_t kGapBytes = 128U << 10;
constexpr std::uint64_t kMostStretchBytes = 4U << 20;
/// The memory for each row that is needed to sort the rows by their place in the file.
constexpr std::uint64_t kBytesPerRow = sizeof(std::uint64_t) + 2 * sizeof(Keyed);

/// What one thread keeps of the variable-length parts of the values that it has gathered.
struct Heap {
    std::pmr::monotonic_buffer_resource memory;
    std::vector<std::shared_ptr<const void>> whole;

    /// Copies what a value points to, so that all the other values that were read with it can be freed.
    void adopt(const TypeNode& type, std::byte* value, const std::shared_ptr<const void>& storage) {
        if (type.kind == TypeClass::VariableString) {
            const std::byte* text = nullptr;
            std::memcpy(static_cast<void*>(&text), value, sizeof text);
            if (text != nullptr) repoint(value, text, hdf5::stringAt(type, value).size() + 1);
        } else if (type.isList() && (type.kind == TypeClass::Sequence || type.isIndirect())) {
            const hdf5::Values items = hdf5::itemsOf(type, value);
            const std::uint64_t bytes = items.size() * items.type->size;
            // A sequence is its length, and then the address of its items.
            if (type.kind == TypeClass::Sequence && bytes != 0)
                value = repoint(value + sizeof(std::size_t), items.first, bytes);
            for (std::uint64_t at = 0; items.type->isIndirect() && at < bytes; at += items.type->size)
                adopt(*items.type, value + at, storage);
        } else if (type.kind == TypeClass::Reference) {
            if (whole.empty() || whole.back() != storage)
                whole.push_back(storage); // Only libhdf5 can copy one.
        } else if (type.isStruct()) {
            for (const TypeNode& member : type.children) adopt(member, value + member.offset, storage);
        }
    }

    std::byte* repoint(std::byte* address, const std::byte* from, std::size_t bytes) {
        void* const copy = std::memcpy(memory.allocate(bytes, 1), from, bytes);
        std::memcpy(address, static_cast<const void*>(&copy), sizeof copy);
        return static_cast<std::byte*>(copy);
    }
};

struct Gathered {
    HostBytes values;
    std::vector<Heap> heaps;
};

/// Reads the listed rows, in that order. The box says what to take along the other axes.
hdf5::Values gather(const Records& all, const std::vector<std::uint64_t>& rows, Box box, const Job& job) {
    box.extents[0] = 1;
    const Extents rowExtents = box.extents;
    const std::uint64_t rowValues = elementCount(rowExtents);
    const std::uint64_t size = all.type->size;
    const std::uint64_t rowBytes = rowValues * size;

    // The rows are read in the order in which they are stored.
    const HostBytes room(2 * rows.size() * sizeof(Keyed));
    const std::span wanted(reinterpret_cast<Keyed*>(room.data()), rows.size());
    for (std::size_t at = 0; at < rows.size(); ++at) wanted[at] = {rows[at], at};
    radixSort(wanted, wanted.data() + rows.size(), job);
    const std::uint64_t rowCost = rowValues * all.bytesPerValue;
    const std::uint64_t longest =
        all.isScattered ? all.rowsPerRead
                        : std::clamp<std::uint64_t>(kMostStretchBytes / rowCost, 1, all.rowsPerRead);
    const std::uint64_t widestGap = kGapBytes / rowCost + 1;
    std::vector<std::size_t> starts;
    for (std::uint64_t at = 0, end = 0; at < wanted.size(); ++at) {
        if (wanted[at].key < end && wanted[at].key - wanted[at - 1].key <= widestGap) continue;
        starts.push_back(at);
        end = roundUp(wanted[at].key + 1, longest);
    }
    starts.push_back(wanted.size());

    const unsigned threads = all.isScattered ? 1 : availableThreads();
    const auto made =
        std::make_shared<Gathered>(Gathered{HostBytes(rows.size() * rowBytes), std::vector<Heap>(threads)});
    const Strides strides = hdf5::packedStrides(rowExtents, size);
    const bool isIndirect = all.type->isIndirect();
    parallelFor(starts.size() - 1, threads, [&](std::uint64_t stretch, unsigned worker) {
        job.throwIfStopped();
        const std::span<const Keyed> some =
            wanted.subspan(starts[stretch], starts[stretch + 1] - starts[stretch]);
        Box part = box;
        part.origin[0] = some.front().key;
        part.extents[0] = some.back().key - some.front().key + 1;
        const hdf5::Values values = all.read(part, job);
        const bool isPacked = std::equal(strides.begin() + 1, strides.end(), values.strides.begin() + 1);
        for (const auto& [row, place] : some) {
            std::byte* const to = made->values.data() + place * rowBytes;
            const std::byte* const from =
                values.first + static_cast<std::int64_t>(row - part.origin[0]) * values.strides[0];
            if (isPacked) std::memcpy(to, from, rowBytes);
            else copyStrided(to, strides, from, values.strides, rowExtents, size);
            for (std::uint64_t at = 0; isIndirect && at < rowBytes; at += size)
                made->heaps[worker].adopt(*all.type, to + at, values.storage);
        }
    });
    box.extents[0] = rows.size();
    return {all.owner, all.type.get(), box.extents, strides, made->values.data(), made};
}

class PickedRecords final : public Records {
public:
    PickedRecords(std::shared_ptr<const Records> all, PickedRows rows, Selection selection)
        : all_(std::move(all)), rows_(std::move(rows)), selection_(std::move(selection)) {
        Extents whole = all_->extents;
        if (rows_.list) whole[0] = rows_.list->size();
        const std::string slice = formatSlice(selection_, whole);
        name = (rows_.list ? rows_.name : all_->name) + slice;
        type = all_->type;
        extents = selectedExtents(selection_);
        mark = all_->mark;
        if (all_->numbers && !rows_.list) numbers = all_->numbers->sliced(selection_);
        owner = all_->owner;
        notes = all_->notes;
        inputs = all_->inputs;
        inputs.insert(inputs.end(), rows_.inputs.begin(), rows_.inputs.end());
        operation = fmt::format("({}) ({}) {}", all_->operation, rows_.operation, slice);
        bytesPerValue = all_->bytesPerValue + (rows_.list ? kBytesPerRow : 0);
        isScattered = all_->isScattered || rows_.isSorted;
        rowsPerRead = all_->rowsPerRead;
        if (!rows_.isSorted || extents.empty() || extents[0] == 0) return;
        // Each read may go through the whole table, so it takes as many rows as the memory allows.
        const std::uint64_t rowValues = std::max<std::uint64_t>(elementCount(extents) / extents[0], 1);
        rowsPerRead =
            std::max<std::uint64_t>(CurrentJob::get().hostBudget() / 8 / bytesPerValue / rowValues, 1);
    }

    [[nodiscard]] hdf5::Values read(const Box& box, const Job& job) const override {
        const Selection taken = compose(selection_, selectBox(box));
        Box bounds;
        for (const Range& range : taken) {
            const auto [low, high] = std::minmax({range.start, range.at(range.count - 1)});
            bounds.origin.push_back(low);
            bounds.extents.push_back(high - low + 1);
        }
        const bool gathers = !taken.empty() && (rows_.list || std::abs(taken[0].step) != 1);
        hdf5::Values values =
            gathers ? gather(*all_, rowsIn(taken[0]), bounds, job) : all_->read(bounds, job);
        const Strides strides = std::exchange(values.strides, {});
        values.extents = box.extents;
        for (std::size_t axis = 0; axis < taken.size(); ++axis) {
            const Range range = axis == 0 && gathers ? Range{bounds.origin[0], 1} : taken[axis];
            values.first += static_cast<std::int64_t>(range.start - bounds.origin[axis]) * strides[axis];
            if (!taken[axis].dropped) values.strides.push_back(range.step * strides[axis]);
        }
        return values;
    }

    [[nodiscard]] Cell cell(const hdf5::ValueText& text, const Column& column,
                            const std::byte* element) const override {
        return all_->cell(text, column, element);
    }

    [[nodiscard]] std::shared_ptr<const Records> codes() const override {
        std::shared_ptr<const Records> ofAll = all_->codes();
        return ofAll ? picked(std::move(ofAll), rows_, selection_) : nullptr;
    }

    [[nodiscard]] std::vector<std::uint64_t> indicesOf(std::uint64_t first,
                                                       std::uint64_t count) const override {
        if (selection_[0].dropped || count == 0) return {};
        const Range range = compose({selection_[0]}, {{first, count}})[0];
        if (rows_.list) return rowsIn(range);
        if (range.step == 1) return all_->indicesOf(range.start, count);
        std::vector<std::uint64_t> indices;
        for (std::uint64_t at = 0; at < count; ++at)
            std::ranges::copy(all_->indicesOf(range.at(at), 1), std::back_inserter(indices));
        return indices;
    }

private:
    [[nodiscard]] std::vector<std::uint64_t> rowsIn(const Range& range) const {
        if (rows_.list && range.step == 1) return rows_.list->read(range.start, range.count);
        std::vector<std::uint64_t> rows(range.count);
        for (std::uint64_t at = 0; at < range.count; ++at)
            rows[at] = rows_.list ? rows_.list->read(range.at(at), 1)[0] : range.at(at);
        return rows;
    }

    std::shared_ptr<const Records> all_;
    PickedRows rows_;
    Selection selection_;
};

} // namespace

std::shared_ptr<const Records> picked(std::shared_ptr<const Records> all, const PickedRows& rows,
                                      Selection selection) {
    if (!rows.list && selection == selectAll(all->extents)) return all;
    return std::make_shared<PickedRecords>(std::move(all), rows, std::move(selection));
}

} // namespace h5prism::datasets
