#include "engine/hdf5/values/values.hpp"

#include "engine/core/error.hpp"
#include "engine/core/url.hpp"
#include "engine/hdf5/file/witness.hpp"
#include "engine/hdf5/filters/pipeline.hpp"
#include "engine/hdf5/library/compat.hpp"
#include "engine/hdf5/library/limits.hpp"
#include "engine/hdf5/library/network_wait.hpp"
#include "engine/hdf5/library/read_buffer.hpp"
#include "engine/hdf5/objects/layout.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

Error missingFilter(const Located& located) {
    std::string names;
    for (const FilterInfo& filter : listFilters(located.dataset)) {
        if (!filter.available) names += fmt::format(" {} ({})", filter.id, filter.name);
    }
    return {Status::MissingFilter,
            fmt::format("{} needs a filter{} that is neither built in nor found in HDF5_PLUGIN_PATH",
                        located.dataset.name(), names.empty() ? "" : "," + names + ",")};
}

/// False, with the cause on libhdf5's error stack, if it fails.
bool tryToRead(ReadBuffer& buffer, const Located& located, hid_t fileSpace, hid_t transfer) {
    if (H5Dread(located.dataset.id(), buffer.type->get(), buffer.space.get(), fileSpace, transfer,
                buffer.bytes.data()) >= 0)
        return true;
    buffer.bytes = {}; // It may hold anything now, and none of that may be freed.
    return false;
}

/// libhdf5 does not say which chunk failed, so this reads one element of each, and throws for the first.
void blameChunk(const Located& located, const Selection& selection, const Extents& chunk) {
    Selection probe;
    Extents positions(chunk.size());
    for (std::size_t axis = 0; axis < chunk.size(); ++axis)
        probe.push_back(Range::index(selection.at(axis).start));
    for (std::size_t axis = chunk.size(); axis > 0;) {
        Coordinates origin;
        for (std::size_t each = 0; each < chunk.size(); ++each)
            origin.push_back(probe[each].start - probe[each].start % chunk[each]);
        ReadBuffer buffer(located.type, located.memoryType, {});
        const Handle fileSpace = selectInFile(located, probe);
        if (!tryToRead(buffer, located, fileSpace.get(), H5P_DEFAULT)) {
            fail(Status::Damaged, fmt::format("read the chunk at {} of", formatCoordinates(origin)));
        }
        Gate::step();
        for (axis = chunk.size(); axis > 0; --axis) {
            const Range& range = selection[axis - 1];
            std::uint64_t& position = positions[axis - 1];
            while (position < range.count && range.at(position) - origin[axis - 1] < chunk[axis - 1])
                ++position;
            position %= range.count;
            probe[axis - 1].start = range.at(position);
            if (position != 0) break;
        }
    }
}

/// Limits the variable-length data of one read, and frees it if the read fails.
class Allocations {
public:
    Allocations() : transfer_(own(H5Pcreate(H5P_DATASET_XFER))) {
        check(H5Pset_vlen_mem_manager(transfer_.get(), allocate, this, deallocate, this));
    }
    Allocations(const Allocations&) = delete;
    Allocations& operator=(const Allocations&) = delete;
    ~Allocations() {
        for (void* const block : blocks_) std::free(block);
    }

    [[nodiscard]] hid_t transfer() const { return transfer_.get(); }
    [[nodiscard]] bool isPastLimit() const { return bytes_ > kMaxValueBytes; }
    void handOver() { blocks_.clear(); }

private:
    static void* allocate(std::size_t size, void* data) noexcept {
        Gate::step();
        auto& self = *static_cast<Allocations*>(data);
        self.bytes_ += std::min(size, kMaxValueBytes + 1);
        if (self.isPastLimit()) return nullptr;
        try {
            void*& block = self.blocks_.emplace_back();
            return block = std::malloc(size);
        } catch (...) {
            return nullptr;
        }
    }

    static void deallocate(void* block, void* data) noexcept {
        std::vector<void*>& blocks = static_cast<Allocations*>(data)->blocks_;
        if (const auto found = std::find(blocks.rbegin(), blocks.rend(), block); found != blocks.rend())
            *found = nullptr;
        std::free(block);
    }

    Handle transfer_;
    std::vector<void*> blocks_;
    std::uint64_t bytes_ = 0;
};

/// libhdf5 leaves the gaps of a virtual dataset unfilled where other mappings overlap.
void fillAhead(ReadBuffer& buffer, const Located& located) {
    const hid_t creation = located.dataset.creation();
    H5D_fill_value_t state{};
    check(H5Pfill_value_defined(creation, &state));
    if (H5Pget_layout(creation) != H5D_VIRTUAL || state != H5D_FILL_VALUE_USER_DEFINED ||
        located.type->isIndirect())
        return;
    const hid_t type = buffer.type->get();
    std::vector<std::byte> fill(H5Tget_size(type));
    check(H5Pget_fill_value(creation, type, fill.data()));
    check(H5Dfill(fill.data(), type, buffer.bytes.data(), type, buffer.space.get()));
}

void readInto(ReadBuffer& buffer, const Located& located, const Selection& selection) {
    // libhdf5 would open such files on this machine's disk.
    if (isUrl(located.dataset.file->path()) && check(H5Pget_external_count(located.dataset.creation())) > 0)
        throw Error(Status::NotAllowed, located.name() + " keeps its values in raw files");
    Allocations allocations;
    const Extents chunk = chunkExtents(located.dataset);
    const std::uint64_t chunkBytes = checkedProduct(elementCount(chunk), located.type->size);
    if (chunkBytes > kMaxChunkBytes) throw tooLarge("One chunk", kMaxChunkBytes);
    Gate::expectBytes(chunkBytes);
    // libhdf5 opens a virtual dataset's sources by itself, and they have no witness.
    if (const auto witness = located.dataset.file->witness();
        witness && H5Pget_layout(located.dataset.creation()) == H5D_VIRTUAL)
        witness->noteUnseenRead();
    fillAhead(buffer, located);
    const Handle fileSpace = selectInFile(located, selection);
    try {
        if (!tryToRead(buffer, located, fileSpace.get(), allocations.transfer()))
            fail(Status::ReadFailed, "read");
        allocations.handOver();
    } catch (const Error& error) {
        if (allocations.isPastLimit()) throw tooLarge("The variable-length data");
        located.dataset.file->requireUnchanged();
        if (error.status() == Status::MissingFilter) throw missingFilter(located);
        blameChunk(located, selection, chunk);
        throw;
    }
}

/// The buffer holds each axis in rising order, so the stored values come before the padding.
void readPadded(ReadBuffer& buffer, const Located& located, const Selection& selection) {
    const std::vector<std::byte>& fill = located.padding->fill;
    for (std::size_t at = 0; at < buffer.bytes.size(); at += fill.size())
        std::ranges::copy(fill, buffer.bytes.data() + at);
    const Selection stored = located.padding->storedPart(selection);
    if (std::ranges::count(stored, 0U, &Range::count) != 0) return;
    const std::vector<hsize_t> start(located.space.extents.size());
    std::vector<hsize_t> count(start.size());
    for (std::size_t axis = 0; axis < count.size(); ++axis) count[axis] = stored[axis].count;
    check(H5Sselect_hyperslab(buffer.space.get(), H5S_SELECT_SET, start.data(), nullptr, count.data(),
                              nullptr));
    readInto(buffer, located, stored);
}

} // namespace

Strides packedStrides(const Extents& extents, std::uint64_t itemBytes) {
    Strides strides = rowMajorStrides(extents);
    for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(itemBytes);
    return strides;
}

Handle selectInFile(const Located& located, const Selection& selection) {
    Handle space = own(H5Dget_space(located.dataset.id()), Status::DataspaceError);
    std::vector<hsize_t> start, step, count;
    for (std::size_t axis = 0; axis < located.space.extents.size(); ++axis) {
        const Range& range = selection[axis];
        start.push_back(std::min(range.start, range.at(range.count - 1)));
        step.push_back(static_cast<hsize_t>(std::abs(range.step)));
        count.push_back(range.count);
    }
    if (!start.empty()) {
        check(H5Sselect_hyperslab(space.get(), H5S_SELECT_SET, start.data(), step.data(), count.data(),
                                  nullptr),
              Status::DataspaceError, "select in");
    }
    return space;
}

const std::byte* Values::at(std::uint64_t index) const {
    const std::byte* value = first;
    for (std::size_t axis = extents.size(); axis-- > 0; index /= extents[axis]) {
        value += static_cast<std::int64_t>(index % extents[axis]) * strides[axis];
    }
    return value;
}

Values readValues(const Located& located, const Selection& selection) {
    return givingWay([&]() -> Values {
        checkSelection(selection, located.extents);
        Values values{located.dataset, located.leaf.type, selectedExtents(selection), {},
                      nullptr,         located.type};
        if (values.size() == 0) return values;

        // Whole leaves are read, in rising order. Strides then reverse axes and pick within the leaf.
        const std::size_t rank = located.space.extents.size();
        Extents read = located.extents;
        for (std::size_t axis = 0; axis < rank; ++axis) read[axis] = selection[axis].count;
        const Gate gate = located.dataset.enter();
        if (located.type->size > kMaxValueBytes) throw tooLarge("One element");
        const auto buffer = std::make_shared<ReadBuffer>(
            located.type, located.memoryType,
            Extents(read.begin(), read.begin() + static_cast<std::ptrdiff_t>(rank)));
        if (located.padding) readPadded(*buffer, located, selection);
        else readInto(*buffer, located, selection);

        values.first = buffer->bytes.data();
        values.storage = buffer;
        const Strides strides = packedStrides(read, values.type->size);
        for (std::size_t axis = 0; axis < read.size(); ++axis) {
            Range range = selection[axis];
            if (axis < rank) {
                range.start = range.step < 0 ? range.count - 1 : 0;
                range.step = range.step < 0 ? -1 : 1;
            }
            values.first += static_cast<std::int64_t>(range.start) * strides[axis];
            if (!range.dropped) values.strides.push_back(range.step * strides[axis]);
        }
        return values;
    });
}

Values itemsOf(const TypeNode& type, const std::byte* value) {
    Values items{.type = &type.children.front(), .extents = type.extents, .first = value};
    if (type.kind == TypeClass::Sequence) {
        hvl_t sequence{};
        std::memcpy(&sequence, value, sizeof sequence);
        items.extents = {sequence.p != nullptr ? sequence.len : 0};
        items.first = static_cast<const std::byte*>(sequence.p);
    }
    items.strides = packedStrides(items.extents, items.type->size);
    return items;
}

std::string_view stringAt(const TypeNode& type, const std::byte* value) {
    if (type.kind == TypeClass::VariableString) {
        const char* text = nullptr;
        std::memcpy(static_cast<void*>(&text), value, sizeof text);
        return text != nullptr ? text : "";
    }
    const std::string_view text(reinterpret_cast<const char*>(value), type.size);
    if (type.nullTerminated) return text.substr(0, text.find('\0'));
    return text.substr(0, text.find_last_not_of(std::string_view("\0 ", type.spacePadded ? 2 : 1)) + 1);
}

} // namespace h5prism::hdf5
