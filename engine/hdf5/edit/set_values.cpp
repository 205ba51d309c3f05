#include "engine/core/progress_meter.hpp"
#include "engine/core/strided_copy.hpp"
#include "engine/core/tiling.hpp"
#include "engine/hdf5/conventions/conventions.hpp"
#include "engine/hdf5/conventions/readers.hpp"
#include "engine/hdf5/edit/edited_file.hpp"
#include "engine/hdf5/edit/filter_masks.hpp"
#include "engine/hdf5/edit/new_values.hpp"
#include "engine/hdf5/filters/pipeline.hpp"
#include "engine/hdf5/library/read_buffer.hpp"
#include "engine/hdf5/objects/layout.hpp"
#include "engine/hdf5/objects/resolve_below.hpp"
#include "engine/hdf5/values/values.hpp"
#include "engine/hdf5/write/new_types.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace h5prism::hdf5 {
namespace {

constexpr std::uint64_t kSlabBytes = 4 << 20;

[[noreturn]] void refuse(const Located& located, Status status, const std::string& reason) {
    throw Error(status, fmt::format("Cannot set {}: {}", located.name(), reason));
}

/// Whether encoding a chunk again with this filter could change the values that were not edited.
bool mayLoseBits(const FilterInfo& filter) {
    constexpr std::array kLossy{kZfpFilter, kBitGroomFilter, kGranularBitRoundFilter, kBitRoundFilter,
                                kEarlyBitGroomFilter};
    if (filter.id == kScaleOffsetFilter) {
        return filter.parameters.size() < 2 || filter.parameters[0] != H5Z_SO_INT ||
               filter.parameters[1] != H5Z_SO_INT_MINBITS_DEFAULT;
    }
    return std::ranges::count(kLossy, filter.id) != 0 || usualFilterName(filter.id) == nullptr;
}

/// Whether the filter keeps the size of a chunk. A chunk that was stored without such a filter would be
/// garbled when another program next writes it, since libhdf5 would keep its mask (filter_masks.hpp).
bool keepsSize(const FilterInfo& filter) {
    constexpr std::size_t kCodec = 4;
    return filter.id == kBitshuffleFilter &&
           (filter.parameters.size() <= kCodec || filter.parameters[kCodec] == 0);
}

void requireWritableStorage(const Located& located, std::vector<std::string>& notes) {
    const hid_t creation = located.dataset.creation();
    const Gate gate = located.dataset.enter();
    if (check(H5Pget_layout(creation)) == H5D_VIRTUAL)
        refuse(located, Status::NotAllowed, "it is virtual, so its values belong to its sources");
    if (check(H5Pget_external_count(creation)) > 0)
        refuse(located, Status::NotAllowed, "its values lie in other files");
    for (const FilterInfo& filter : listFilters(located.dataset)) {
        if (mayLoseBits(filter)) {
            refuse(located, Status::NotSupported,
                   fmt::format("its filter {} could change other values too; convert it first", filter.name));
        }
        if (filter.id < H5Z_FILTER_RESERVED) continue;
        // libhdf5 gets no encoders for these. It leaves out a filter that fails only if that is optional.
        unsigned flags = 0;
        check(H5Pget_filter_by_id2(creation, filter.id, &flags, nullptr, nullptr, 0, nullptr, nullptr));
        if ((flags & H5Z_FLAG_OPTIONAL) == 0 || keepsSize(filter)) {
            refuse(located, Status::NotSupported,
                   fmt::format("its chunks need the filter {}, which edits cannot apply; convert it first",
                               filter.name));
        }
        notes.push_back(fmt::format("The chunks that changed may be stored without {}.", filter.name));
    }
}

Packing packingFor(const Located& located, std::vector<std::string>& notes) {
    Packing packing = readPacking(located);
    if (!packing.channelScales.empty()) {
        const Range& channels = located.selection.at(1);
        if (channels.count != 1)
            refuse(located, Status::NotSupported, "each channel has its own scale, so set one at a time");
        packing.channelScales = {packing.channelScales.at(channels.start)};
    }
    if (!packing.masks.empty()) notes.emplace_back("Pixels that the detector's mask hides stay missing.");
    return packing;
}

/// The step in the new values along each of `located.extents`, as NumPy broadcasts them.
Strides broadcast(const Located& located, const Extents& given) {
    const Strides packed = packedStrides(given, located.leaf.type->size);
    Strides strides(located.selection.size());
    std::size_t left = given.size();
    bool fits = true;
    for (std::size_t axis = strides.size(); axis-- > 0 && left > 0;) {
        if (located.selection[axis].dropped || given[--left] == 1) continue;
        fits &= given[left] == located.selection[axis].count;
        strides[axis] = packed[left];
    }
    while (left > 0) fits &= given[--left] == 1;
    if (fits) return strides;
    refuse(located, Status::TensorMismatch,
           fmt::format("the value's shape is {}, which does not broadcast to {}", formatExtents(given),
                       formatExtents(selectedExtents(located.selection))));
}

/// Writes broadcast values into a selection, a slab of whole chunks at a time.
class SlabWriter {
public:
    SlabWriter(const Located& located, const NewValues& values)
        : located_(located),
          selection_(located.selection),
          from_(values.data()),
          fromStrides_(broadcast(located, values.extents())) {
        // libhdf5 takes its selections in rising order.
        for (std::size_t axis = 0; axis < selection_.size(); ++axis) {
            Range& range = selection_[axis];
            if (range.step > 0) continue;
            from_ += static_cast<std::int64_t>(range.count - 1) * fromStrides_[axis];
            fromStrides_[axis] *= -1;
            range = {range.at(range.count - 1), range.count, -range.step};
        }
    }

    void writeAll(const EditedFile& file) const {
        const Tiling slabs = cutSlabs();
        const std::uint64_t bytes = checkedProduct(elementCount(slabs.extents()), located_.type->size);
        if (listFilters(located_.dataset).empty()) file.driver.replacement.requireSpace(bytes);
        if (located_.padding) growToSelection();
        ProgressMeter meter(file.job, bytes);
        for (std::uint64_t index = 0; index < slabs.size(); ++index) {
            const Box slab = slabs[index];
            {
                const Gate gate = located_.dataset.enter();
                write(slab);
                file.driver.throwIfFailed();
            }
            meter.add(elementCount(slab.extents) * located_.type->size);
        }
    }

private:
    [[nodiscard]] std::size_t rank() const { return located_.space.extents.size(); }

    [[nodiscard]] Tiling cutSlabs() const {
        Extents counts(rank());
        Coordinates phase(rank());
        Extents cell = chunkExtents(located_.dataset);
        cell.resize(rank(), 1);
        for (std::size_t axis = 0; axis < rank(); ++axis) {
            const auto step = static_cast<std::uint64_t>(selection_[axis].step);
            counts[axis] = selection_[axis].count;
            phase[axis] = selection_[axis].start % cell[axis] / step;
            cell[axis] = divideUp(cell[axis], step);
        }
        return Tiling(counts, cell, phase).joinedInRows(kSlabBytes / located_.type->size);
    }

    /// A netCDF variable may be stored shorter than its unlimited dimension.
    void growToSelection() const {
        Extents extents = located_.padding->stored;
        for (std::size_t axis = 0; axis < extents.size(); ++axis)
            extents[axis] = std::max(extents[axis], selection_[axis].at(selection_[axis].count - 1) + 1);
        const Gate gate = located_.dataset.enter();
        checkWrite(H5Dset_extent(located_.dataset.id(), toSizes(extents).data()));
    }

    void write(const Box& slab) const {
        const hid_t dataset = located_.dataset.id();
        const Leaf& leaf = located_.leaf;
        Selection part = selection_;
        const std::byte* from = from_;
        for (std::size_t axis = 0; axis < rank(); ++axis) {
            part[axis] = {part[axis].at(slab.origin[axis]), slab.extents[axis], part[axis].step};
            from += static_cast<std::int64_t>(slab.origin[axis]) * fromStrides_[axis];
        }
        const Handle inFile = selectInFile(located_, part);
        const auto type = std::make_shared<Handle>(own(H5Dget_type(dataset)));
        Gate::expectBytes(elementCount(chunkExtents(located_.dataset)) * located_.type->size);

        // Whole elements are read and written back, so that their other fields and items stay as they are.
        ReadBuffer old(located_.type, type, slab.extents);
        if (leaf.type != located_.type.get() &&
            H5Dread(dataset, type->get(), old.space.get(), inFile.get(), H5P_DEFAULT, old.bytes.data()) < 0) {
            old.bytes = {};
            fail(Status::ReadFailed, "read");
        }
        // The old buffer frees its strings, so the pointers to the new ones go into a copy.
        std::vector<std::byte> elements(old.bytes.data(), old.bytes.data() + old.bytes.size());
        std::byte* to = elements.data() + leaf.offset;
        Strides toStrides = packedStrides(slab.extents, located_.type->size);
        Extents extents = slab.extents;
        for (std::size_t axis = 0; axis < leaf.extents.size(); ++axis) {
            const Range& range = selection_[rank() + axis];
            to += static_cast<std::int64_t>(range.start) * leaf.strides[axis];
            toStrides.push_back(range.step * leaf.strides[axis]);
            extents.push_back(range.count);
        }
        copyStrided(to, toStrides, from, fromStrides_, extents, leaf.type->size);
        const FilterMasks masks(located_.dataset, part);
        checkWrite(
            H5Dwrite(dataset, type->get(), old.space.get(), inFile.get(), H5P_DEFAULT, elements.data()));
        masks.mend();
    }

    const Located& located_;
    Selection selection_;
    const std::byte* from_;
    Strides fromStrides_;
};

} // namespace

Change setValues(const EditedFile& file, const Edit& edit) {
    const Object root = file.root();
    const Resolved resolved = resolveBelow(root, edit.path);
    requireOwn(root, resolved.object);
    const Located located = locate({root.file->path(), edit.path, edit.raw}, resolved);
    refuseMatlabObject(located);
    if (isScale(located.dataset) && isBareDimension(located.dataset))
        refuse(located, Status::NotAllowed, "it is a netCDF dimension that has no values");
    const Extents selected = selectedExtents(located.selection);
    if (elementCount(selected) == 0) refuse(located, Status::BadCoordinates, "that selects no element");
    if (located.type->size > kMaxValueBytes)
        refuse(located, Status::LimitExceeded, "one element is too large");

    Change change{.kind = EditKind::Set, .place = {located.dataset.path}, .selection = located.selection};
    for (const std::string& name : located.fields) change.field += '/' + name;
    requireWritableStorage(located, change.notes);
    const TypeNode& type = *located.leaf.type;
    const NewValues values(Literal::parseFor(type, edit.value, !selected.empty()), type,
                           {located.name(), located.dataset, packingFor(located, change.notes)});
    SlabWriter(located, values).writeAll(file);
    if (!values.rounding().empty()) change.notes.insert(change.notes.begin(), values.rounding());
    change.summary =
        "Set " + change.place.path + change.field + formatSlice(located.selection, located.extents);
    // Chunks wait in libhdf5's cache, and closing the dataset would not report that one failed.
    const Gate gate = located.dataset.enter();
    checkWrite(H5Dflush(located.dataset.id()));
    return change;
}

} // namespace h5prism::hdf5
